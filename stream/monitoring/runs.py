"""Runs: stretches of so many changes, each held to the agreement's limit."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from onefold.clustering.config.schema import Sla
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message, Reader, log
from onefold.stream.planning.model import cost


class RunTotals(Struct, array_like=True):
    """What a run has taken so far."""

    changes: int = 0
    comparisons: float = 0
    cpu_seconds: float = 0
    oldest: float = 0  # when its first change was produced
    newest: float = 0
    seconds: float = 0  # the longest that one of its changes took, from produce to publish
    records: int = 0  # as it ended
    entities: int = 0
    published: float = 0  # when its last result was
    readings: int = 0  # how many stages have reported


class Run(Struct, frozen=True):
    ended: datetime
    changes: int
    comparisons: int
    seconds_per_comparison: float | None
    cpu_seconds: float
    workers: int
    elapsed: float  # since the run before
    queued: bool  # all of its changes were waiting by then, so `elapsed` is what the work took
    seconds: float
    limit_seconds: float
    violation: bool
    cost: float  # of the workers, with the penalty
    penalty: float
    records: int
    entities: int
    exempt: bool = False  # the agreement did not apply to it


def conclude(totals: RunTotals, sla: Sla, workers: int, since: float, now: float, first_start: float) -> Run:
    ended = datetime.fromtimestamp(now, UTC)
    in_force = (sla.starts or ended) <= ended <= (sla.ends or ended)
    binding = in_force and (sla.initial_load or totals.oldest >= first_start)
    machines, penalty = cost(sla, workers, now - since, totals.seconds if binding else 0)
    return Run(
        ended=ended,
        changes=totals.changes,
        comparisons=round(totals.comparisons),
        seconds_per_comparison=round(totals.cpu_seconds / totals.comparisons, 9)
        if totals.comparisons >= 1
        else None,
        cpu_seconds=round(totals.cpu_seconds, 4),
        workers=workers,
        elapsed=round(now - since, 3),
        queued=totals.newest <= since,
        seconds=round(totals.seconds, 3),
        limit_seconds=sla.limit_seconds,
        violation=binding and totals.seconds > sla.limit_seconds,
        cost=round(machines + penalty, 8),
        penalty=round(penalty, 8),
        records=totals.records,
        entities=totals.entities,
        exempt=not binding,
    )


def runs_in(messages: Iterable[Message]) -> Iterator[Run]:
    for message in messages:
        try:
            yield msgspec.json.decode(message.value or b"", type=Run)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            log.warning("passing over a stray message at offset %d of the runs topic", message.offset)


def all_runs(dataset: Dataset) -> Iterator[Run]:
    with Reader(dataset, dataset.topic("runs"), 0, None) as reader:
        for messages in reader.until_end():
            yield from runs_in(messages)
