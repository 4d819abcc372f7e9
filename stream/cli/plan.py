"""`onefold plan`."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from onefold.clustering.errors import InputError
from onefold.clustering.settings.load import load_config
from onefold.stream.cli.init import learned_from
from onefold.stream.cli.options import (
    ConfigFile,
    IdColumn,
    Overrides,
    base_config,
    stderr,
)
from onefold.stream.cli.printing import Json, print_json, print_table
from onefold.stream.files.inputs import Inputs
from onefold.stream.planning import experiments

if TYPE_CHECKING:
    from onefold.stream.planning.sizing import Plan


def plan(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="A sample, as for `run`.")
    ] = None,
    records: Annotated[
        int | None, typer.Option(min=1, help="How many there will be; else the sample's.")
    ] = None,
    rate: Annotated[float, typer.Option(min=0, help="Changes a second to keep up with.")] = 100,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Compare provisioning policies on the thesis's workload.")
    ] = False,
    experiment: Annotated[int, typer.Option(min=1, max=2, help="1 has tasks that recur, 2 new ones.")] = 2,
    learners: Annotated[bool, typer.Option("--learners", help="Also random forests and SVM.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the simulation.")] = 0,
    as_json: Json = False,
    config: ConfigFile = None,
    overrides: Overrides = None,
    id_column: IdColumn = None,
) -> None:
    """Say how many shards and workers a load needs, and what they cost."""
    from onefold.stream.assembly import unobserved
    from onefold.stream.planning import sizing

    if simulate == bool(files):
        raise InputError("give either a sample of your records, or --simulate")
    if simulate:
        chosen = experiments.first(seed) if experiment == 1 else experiments.second(seed, learners)
        with stderr.status("Simulating"):
            scores = experiments.simulate(chosen, seed)
        if as_json:
            return print_json({"tasks": len(chosen.jobs), "policies": scores})
        return _ranking(scores)
    inputs = Inputs(files or (), id_column, settings := base_config(config, overrides))
    total = inputs.survey().changes
    settings = (
        load_config(settings) if config and settings.fields else learned_from(inputs, settings, None).config
    )
    with stderr.status("Measuring"):
        measured = sizing.measure(settings, list(islice(inputs, sizing.SAMPLE)), unobserved)
    found = sizing.plan(measured, records or total, rate, settings.sla)
    return print_json(found) if as_json else typer.echo(_advice(found, settings.sla.worker_hour_cost))


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def _advice(plan: "Plan", price: float) -> str:
    workers = "1 worker" if plan.workers == 1 else f"{plan.workers} workers"
    lines = [
        f"Measured on {plan.measured_records:,} records: "
        f"one worker takes {plan.measured_rate:,.0f} changes a second.",
        f"Projected for {plan.records:,}: it takes {plan.worker_rate:,.0f} a second, "
        f"loads them all in {_duration(plan.load_seconds)}, and stores {plan.store_bytes / 1e6:,.0f} MB.",
        f"Any number of workers can take at most {plan.most_rate:,.0f} a second.",
        "",
        f"For {plan.rate:,.0f} changes a second, run {workers} of one core, "
        f"for {plan.monthly_cost:,.2f} a month at {price:g} an hour, with:",
        "",
        "[service]",
        *(f"{key} = {getattr(plan, key)}" for key in ("shards", "repair_shards", "partitions")),
    ]
    return "\n".join(lines)


def _ranking(scores: dict[str, experiments.Score]) -> None:
    rows = [
        (
            name,
            f"{s.cost:,.0f}",
            f"{s.cost / scores['over75'].cost:.3f}",
            f"{s.violations:,}",
            f"{s.mean_cores:.0f}",
        )
        for name, s in sorted(scores.items(), key=lambda item: item[1].cost)
    ]
    print_table(("Policy", "Cost", "Of Over75's", "Violations", "Mean cores"), rows)
