"""Onefold beside Splink on historical_50k: one change, batches, and a whole load."""

import random
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.labelled import folder, load, table
from benchmarks.speed.clock import timed
from benchmarks.speed.splink_loop import Splink
from onefold import Delete, Resolver, Upsert, learn, measure
from onefold.stream.cli.run import run

SET = "historical_50k"
LOADED, SINGLES, BATCH = 47_000, 578, 1_000


def incremental(upserts, truth):
    rng = random.Random(0)
    with TemporaryDirectory() as state, Resolver(learn(upserts[:LOADED]).config, state) as resolver:
        resolver.load(upserts[:LOADED])
        singles = {"Insert": [timed(resolver.apply, [u]) for u in upserts[LOADED : LOADED + SINGLES]]}
        starts = range(LOADED + SINGLES, len(upserts), BATCH)
        batches = [timed(resolver.apply, upserts[at : at + BATCH]) for at in starts]
        f1 = measure(dict(resolver.memberships()), truth).f1
        # An update gives one field the value of another record.
        updates = [
            Upsert(u.id, u.fields | dict([rng.choice(list(rng.choice(upserts).fields.items()))]))
            for u in rng.sample(upserts, SINGLES)
        ]
        singles["Update"] = [timed(resolver.apply, [update]) for update in updates]
        singles["Delete"] = [timed(resolver.apply, [Delete(u.id)]) for u in rng.sample(upserts, SINGLES)]
    return singles, BATCH / median(batches), f1


def report():
    path = folder(SET) / "records.csv"
    upserts, truth = load(SET)
    their_load = median(timed(lambda: Splink(path, len(upserts)).entities()) for _ in range(3))
    splink = Splink(path, LOADED)
    their_single = median(splink.add(1) for _ in range(15))
    splink.add(SINGLES - 15)
    their_rate = BATCH / median(splink.add(BATCH) for _ in range(3))
    their_f1 = measure(splink.entities(), truth).f1
    del splink
    with TemporaryDirectory() as scratch:
        whole = timed(run, [str(path)], out=Path(scratch, "out.csv"), state=Path(scratch, "state"))
    singles, rate, f1 = incremental(upserts, truth)
    rows = [
        [
            f"One {kind.lower()}: median, p99",
            f"{median(times) * 1e3:.2f} ms, {quantiles(times, n=100)[-1] * 1e3:.1f} ms",
            *(
                [f"{their_single * 1e3:.0f} ms", f"1/{their_single / median(times):.0f}"]
                if kind == "Insert"
                else ["", ""]
            ),
        ]
        for kind, times in singles.items()
    ]
    rows += [
        ["Batches of 1,000", f"{rate:,.0f}/s", f"{their_rate:,.0f}/s", f"{rate / their_rate:.2f}"],
        [
            "The whole file, learning included",
            f"{whole:.1f} s",
            f"{their_load:.1f} s",
            f"{whole / their_load:.1f}",
        ],
        ["F1 after the increments", f1, their_f1, ""],
    ]
    return table(["", "Onefold", "Splink", "Ratio"], rows)
