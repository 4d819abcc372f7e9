"""Runs: stretches of so many changes, each held to the agreement's limit."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import msgspec
from msgspec import Struct

from clustering.config.schema import Sla
from stream.broker.dataset import Dataset
from stream.broker.reader import Message, Reader, log
from stream.sla.model import cost


class Work(Struct, array_like=True):
    """What a run has taken so far."""

    changes: int = 0
    comparisons: float = 0
    cpu_seconds: float = 0
    oldest: float = 0  # when its first change was produced
    newest: float = 0
    seconds: float = 0  # the longest that one of its changes took, from produce to publish
    records: int = 0  # as it ended
    entities: int = 0
    heard: int = 0  # publishers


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


def conclude(work: Work, sla: Sla, workers: int, since: float, now: float, first_start: float) -> Run:
    ended = datetime.fromtimestamp(now, UTC)
    in_force = (sla.starts or ended) <= ended <= (sla.ends or ended)
    binding = in_force and (sla.initial_load or work.oldest >= first_start)
    machines, penalty = cost(sla, workers, now - since, work.seconds * binding)
    return Run(
        ended=ended,
        changes=work.changes,
        comparisons=round(work.comparisons),
        seconds_per_comparison=round(work.cpu_seconds / work.comparisons, 9)
        if work.comparisons >= 1
        else None,
        cpu_seconds=round(work.cpu_seconds, 4),
        workers=workers,
        elapsed=round(now - since, 3),
        queued=work.newest <= since,
        seconds=round(work.seconds, 3),
        limit_seconds=sla.limit_seconds,
        violation=binding and work.seconds > sla.limit_seconds,
        cost=round(machines + penalty, 8),
        penalty=round(penalty, 8),
        records=work.records,
        entities=work.entities,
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
