"""What the default filter saves and costs on a stream, for each budget, with the thesis's settings."""

import time
from pathlib import Path

from benchmarks.labelled import load, table
from onefold import Resolver, load_config, measure

BUDGETS = (0, 20, 100, 500, 10**9)


def trial(name, budget, upserts, truth):
    settings = [
        "repair.filter=max-degree",
        "repair.share=0.5",
        "repair.max_work=20000",
        f"repair.budget={budget}",
    ]
    config = load_config(Path(__file__).parents[2] / f"examples/thesis/{name}.toml", settings)
    with Resolver(config, clock=time.process_time) as resolver:
        resolver.apply(upserts)
        before, began = measure(dict(resolver.memberships()), truth).f1, time.process_time()
        resolver.settle()
        tally, settling = resolver.tally, time.process_time() - began
        after = measure(dict(resolver.memberships()), truth).f1
    return [
        name,
        budget if budget < 10**9 else "no filter",
        f"{tally.repair_seconds:.2f}",
        f"{settling:.2f}",
        before,
        after,
    ]


def report():
    sets = {name: load(name) for name in ("cora", "dblpm4")}
    rows = [trial(name, budget, *data) for name, data in sets.items() for budget in BUDGETS]
    return table(
        ["Set", "Budget", "Seconds of repair", "Of the settle", "F1 before the settle", "After"], rows
    )
