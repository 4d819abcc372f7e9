"""`onefold plan` and `report`."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, TypeAlias

import msgspec
import typer
from rich.console import Console
from rich.table import Table

from clustering.config.load import load_config
from clustering.errors import InputError
from stream.broker.dataset import DEFAULT_NAME, ServiceError
from stream.broker.topics import Topics
from stream.cli.init import learned_from
from stream.cli.options import Brokers, ConfigFile, IdColumn, Name, Overrides, base_config, dataset_of, stderr
from stream.formats.files import Inputs
from stream.sla import experiments, sizing
from stream.sla.runs import Run, all_runs

Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]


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
    if simulate == bool(files):
        raise InputError("give either a sample of your records, or --simulate")
    if simulate:
        chosen = experiments.first(seed) if experiment == 1 else experiments.second(seed, learners)
        with stderr.status("Simulating"):
            scores = experiments.simulate(chosen, seed)
        if as_json:
            return _json({"tasks": len(chosen.jobs), "policies": scores})
        return _ranking(scores)
    inputs = Inputs(files or (), id_column, settings := base_config(config, overrides))
    total = inputs.survey().changes
    settings = (
        load_config(settings) if config and settings.fields else learned_from(inputs, settings, None).config
    )
    with stderr.status("Measuring"):
        measured = sizing.measure(settings, list(islice(inputs, sizing.SAMPLE)))
    found = sizing.plan(measured, records or total, rate, settings.sla)
    return _json(found) if as_json else typer.echo(_advice(found, settings.sla.worker_hour_cost))


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def _advice(plan: sizing.Plan, price: float) -> str:
    workers = "1 worker" if plan.workers == 1 else f"{plan.workers} workers"
    lines = [
        f"Measured on {plan.measured_records:,} records: "
        f"one worker takes {plan.measured_rate:,.0f} changes a second.",
        f"Projected for {plan.records:,}: it takes {plan.worker_rate:,.0f} a second, "
        f"loads them all in {_duration(plan.load_seconds)}, and stores {plan.store_bytes / 1e6:,.0f} MB.",
        "",
        f"For {plan.rate:,.0f} changes a second, run {workers} of one core, "
        f"for {plan.monthly_cost:,.2f} a month at {price:g} an hour, with:",
        "",
        "[service]",
        *(f"{key} = {getattr(plan, key)}" for key in ("shards", "repair_shards", "partitions")),
    ]
    if plan.repair_shards > 1:
        lines += [
            "",
            "Repair shards share the work only if weak matches do not link most records into one group.",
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
    _table(("Policy", "Cost", "Of Over75's", "Violations", "Mean cores"), rows)


def report(
    last: Annotated[int, typer.Option(min=0, help="How many of the latest runs to list.")] = 20,
    as_json: Json = False,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Say whether the service has kept its agreement, and at what cost."""
    dataset = dataset_of(brokers, name, base_config(config, overrides))
    with Topics(dataset) as topics, dataset.explaining():
        if not topics.partitions(dataset.topic("runs")):
            raise ServiceError(f"there is no dataset {name} at {dataset.brokers}")
    latest: deque[Run] = deque(maxlen=last)
    count, violations, cost, penalty = 0, 0, 0.0, 0.0
    for run in all_runs(dataset):
        latest.append(run)
        count, violations = count + 1, violations + run.violation
        cost, penalty = cost + run.cost, penalty + run.penalty
    if as_json:
        return _json(
            {"count": count, "violations": violations, "cost": cost, "penalty": penalty, "runs": list(latest)}
        )
    if not count:
        return typer.echo("No run has ended yet. One ends after every sla.run_changes changes.")
    typer.echo(f"{count:,} runs, {violations:,} over the limit")
    typer.echo(f"They cost {cost:,.4f}, with {penalty:,.4f} in penalties\n")
    rows = [
        (
            f"{run.ended:%Y-%m-%d %H:%M:%S}",
            f"{run.changes:,}",
            f"{run.comparisons:,}",
            "" if run.seconds_per_comparison is None else f"{run.seconds_per_comparison * 1e6:,.0f}",
            str(run.workers),
            f"{run.seconds:,.2f}",
            f"{run.cost:,.4f}",
            "late" * run.violation,
        )
        for run in latest
    ]
    return _table(("Ended (UTC)", "Changes", "Compared", "µs each", "Workers", "Seconds", "Cost", ""), rows)


def _json(value: object) -> None:
    typer.echo(msgspec.json.encode(value).decode())


def _table(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*row)
    Console(highlight=False, width=120).print(table)
