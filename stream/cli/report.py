"""`onefold report`."""

from collections import deque
from typing import Annotated

import typer

from onefold.stream.cli.options import (
    Brokers,
    ConfigFile,
    Name,
    Overrides,
    base_config,
    dataset_of,
)
from onefold.stream.cli.printing import Json, counted, print_json, print_table
from onefold.stream.kafka.dataset import DEFAULT_NAME, ServiceError
from onefold.stream.monitoring.runs import Run, all_runs


def report(
    last: Annotated[int, typer.Option(min=0, help="How many of the latest runs to list.")] = 20,
    as_json: Json = False,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Say whether the service has kept its agreement, and at what cost."""
    from onefold.stream.kafka.topics import Topics

    dataset = dataset_of(brokers, name, base_config(config, overrides))
    with Topics(dataset) as topics, dataset.explaining():
        if not topics.partitions(dataset.topic("runs")):
            raise ServiceError(f"there is no dataset {name} at {dataset.brokers}")
    latest: deque[Run] = deque(maxlen=last)
    count, violations, cost, penalty = 0, 0, 0.0, 0.0
    for run in all_runs(dataset):
        latest.append(run)
        count += 1
        if run.violation:
            violations += 1
        cost, penalty = cost + run.cost, penalty + run.penalty
    if as_json:
        return print_json(
            {"count": count, "violations": violations, "cost": cost, "penalty": penalty, "runs": list(latest)}
        )
    if not count:
        return typer.echo("No run has ended yet. One ends after every sla.run_changes changes.")
    typer.echo(f"{counted(count, 'run')}, {violations:,} over the limit")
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
            "late" if run.violation else "exempt" if run.exempt else "",
        )
        for run in latest
    ]
    return print_table(
        ("Ended (UTC)", "Changes", "Compared", "µs each", "Workers", "Seconds", "Cost", ""), rows
    )
