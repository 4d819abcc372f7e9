"""Sizes a deployment from the stages' measured work on a sample."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import median

from msgspec import Struct

from onefold.clustering.config.schema import Config, Sla
from onefold.clustering.errors import InputError
from onefold.clustering.kernels.marking import compile_kernels
from onefold.clustering.records.changes import Change
from onefold.stream.planning.rehearsal import Assemble, Rehearsed, rehearse

SAMPLE, LEAST_SAMPLE = 20_000, 1_000
BUSY = 0.7  # the share of its time that a worker is planned to work
MOST_SHARDS = 256

# A sample is too short to show the least growth, which is about that in docs/performance.md.
_LEAST_GROWTH, _MOST_GROWTH = 0.1, 0.3
_STRETCHES = 10
_FEW, _MANY = (1, 2), (4, 4)  # match and repair shards


class Cost(Struct, frozen=True):
    """The CPU seconds that all of a stage's tasks spend on one change."""

    base: float
    per_shard: float = 0

    def total(self, shards: int) -> float:
        return self.base + self.per_shard * shards

    def each(self, shards: int) -> float:
        return self.total(shards) / shards


class Measured(Struct):
    """The costs are those in the second half of the sample."""

    records: int
    rate: float  # of one worker, over the whole sample
    growth: float  # the power of the records that a change's cost grows with
    bytes_each: float
    intake: float
    resolve: float  # with one shard; the rest are with more
    sequence: Cost  # by the match shards, as are the next two
    route: Cost
    match: Cost
    repair: Cost


class Plan(Struct):
    measured_records: int
    measured_rate: float
    records: int
    rate: float
    worker_rate: float  # one worker's, with `records` held
    most_rate: float  # that of any number of workers, each fully busy
    load_seconds: float  # for one worker
    workers: int
    shards: int
    repair_shards: int
    partitions: int
    monthly_cost: float
    store_bytes: int


def measure(config: Config, changes: Sequence[Change], assemble: Assemble) -> Measured:
    """It runs the sample with one shard, with few and with many, to find what does not divide."""
    if len(changes) < LEAST_SAMPLE:
        raise InputError(f"a plan needs a sample of at least {LEAST_SAMPLE:,} records")
    compile_kernels()
    one, few, many = (
        rehearse(config, changes, *shape, assemble, _STRETCHES) for shape in ((1, 1), _FEW, _MANY)
    )

    def lately(run: Rehearsed, stage: str) -> float:
        return median(part[stage] for part in run.seconds[_STRETCHES // 2 :]) * _STRETCHES / len(changes)

    def cost(stage: str, by: int) -> Cost:
        less, more = lately(few, stage), lately(many, stage)
        per_shard = min(max(0, more - less) / (_MANY[by] - _FEW[by]), less / _FEW[by])
        return Cost(less - per_shard * _FEW[by], per_shard)

    totals = [sum(part.values()) for part in one.seconds]
    # The median slope, which one slow stretch does not move. The first stretch fills the caches.
    pairs = combinations(range(1, len(totals)), 2)
    growth = median(math.log(totals[b] / totals[a]) / math.log((b + 0.5) / (a + 0.5)) for a, b in pairs)
    return Measured(
        records=one.records,
        rate=len(changes) / sum(totals),
        growth=min(max(growth, _LEAST_GROWTH), _MOST_GROWTH),
        bytes_each=one.stored_bytes / max(one.records, 1),
        intake=lately(one, "intake"),
        resolve=lately(one, "resolve"),
        sequence=cost("sequence", 0),
        route=cost("route", 0),
        match=cost("match", 0),
        repair=cost("repair", 1),
    )


def plan(measured: Measured, records: int, rate: float, sla: Sla) -> Plan:
    """A projection, beyond the size of the sample. Every cost is taken to grow alike."""
    grown = max(1, records / max(measured.records, 1)) ** measured.growth
    alone = (measured.intake + measured.resolve) * grown
    least = (
        min(measured.resolve, *(_slowest(measured, n, MOST_SHARDS) for n in range(1, MOST_SHARDS))) * grown
    )
    if rate * least > BUSY:
        raise InputError(
            f"one dataset can take about {BUSY / least:,.0f} of these changes a second, with any number "
            "of workers; part the records among several datasets"
        )
    load = rate * grown / BUSY  # times a cost, it is the share of a worker
    partitions = max(1, math.ceil(load * measured.intake))
    shards, repair_shards, costs = _tasks(measured, load)
    beyond = (records * alone - measured.records * alone / grown) / (1 + measured.growth)
    workers = _workers_for([load * cost for cost in costs + [measured.intake / partitions] * partitions])
    return Plan(
        measured_records=measured.records,
        measured_rate=round(measured.rate),
        records=records,
        rate=rate,
        worker_rate=round(1 / alone),
        most_rate=round(1 / least),
        load_seconds=round(min(records, measured.records) / measured.rate + max(0, beyond), 1),
        workers=workers,
        shards=shards,
        repair_shards=repair_shards,
        partitions=partitions,
        monthly_cost=round(workers * 730 * sla.worker_hour_cost, 2),
        store_bytes=round(measured.bytes_each * records),
    )


def _slowest(measured: Measured, shards: int, repair_shards: int) -> float:
    serial = max(measured.sequence.total(shards), measured.route.total(shards))
    return max(serial, measured.match.each(shards), measured.repair.each(repair_shards))


def _tasks(measured: Measured, load: float) -> tuple[int, int, list[float]]:
    """The fewest shards of each kind that keep up, and the cost of each task but intake's."""
    if load * measured.resolve <= 1:
        return 1, 1, [measured.resolve]
    shards, repairing = (
        next((n for n in range(first, MOST_SHARDS) if load * cost.each(n) <= 1), MOST_SHARDS)
        for cost, first in ((measured.match, 1), (measured.repair, 2))
    )
    serial = [measured.sequence.total(shards), measured.route.total(shards)]
    return (
        shards,
        repairing,
        serial + [measured.match.each(shards)] * shards + [measured.repair.each(repairing)] * repairing,
    )


def _workers_for(shares: list[float]) -> int:
    """Each task, the largest first, goes to the first worker that has room."""
    workers: list[float] = []
    for share in sorted(shares, reverse=True):
        if (at := next((at for at, used in enumerate(workers) if used + share <= 1), None)) is None:
            workers.append(share)
        else:
            workers[at] += share
    return len(workers)
