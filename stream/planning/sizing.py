"""Sizes a deployment from a short measurement: the stages' work on a sample, with no broker."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

import msgspec
from msgspec import Struct

from onefold.clustering.config.schema import Config, Sla
from onefold.clustering.engine import Engine
from onefold.clustering.errors import InputError
from onefold.clustering.kernels.marking import compile_kernels
from onefold.clustering.records.changes import Change
from onefold.clustering.resolver import Resolver
from onefold.clustering.steps import Prepared
from onefold.stream.events.native import decode_change, encode_change
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.stages.intake import BATCH_ENTRIES
from onefold.stream.stages.publisher import Publisher

SAMPLE = 20_000
BUSY = 0.7  # the share of its time that a worker is planned to work

# From docs/performance.md: what Kafka's client and the commits add, and how fast costs grow with the records.
_OVERHEAD = 1.2
_LEAST_GROWTH, _MOST_GROWTH = 0.25, 0.45


class Costs(Struct):
    """CPU seconds for one change, when so many records are held."""

    records: float
    intake: float
    sequence: float
    every_shard: float  # what each match shard spends, however many there are
    match: float
    repair: float

    @property
    def total(self) -> float:
        return self.intake + self.sequence + self.every_shard + self.match + self.repair


class Measured(Struct):
    records: int
    rate: float  # of one worker, over the whole sample
    latest: Costs
    growth: float  # the power of the records that a change's cost grows with
    bytes_each: float


class Plan(Struct):
    measured_records: int
    measured_rate: float
    records: int
    rate: float
    worker_rate: float  # one worker's, with `records` held
    load_seconds: float  # for one worker
    workers: int
    shards: int
    repair_shards: int
    partitions: int
    monthly_cost: float
    store_bytes: int


def measure(config: Config, changes: Sequence[Change]) -> Measured:
    if len(changes) < 4 * BATCH_ENTRIES:
        raise InputError(f"a plan needs a sample of at least {4 * BATCH_ENTRIES:,} records")
    compile_kernels()
    with Resolver(config, clock=time.thread_time) as resolver:
        publisher = Publisher(Dataset(), resolver.engine.view)
        batches = [changes[at : at + BATCH_ENTRIES] for at in range(0, len(changes), BATCH_ENTRIES)]
        costs = [_costs(resolver.engine, publisher, batch) for batch in batches]
        resolver.compact()
        size, records = (
            sum(f.stat().st_size for f in resolver.engine.store.path.glob("*.sst")),
            resolver.record_count,
        )
    quarter = len(costs) // 4
    early, late = (
        Costs(*map(fmean, zip(*map(msgspec.structs.astuple, part), strict=True)))
        for part in (costs[quarter : 2 * quarter], costs[-quarter:])
    )
    growth = math.log(late.total / early.total) / math.log(max(late.records / early.records, 2))
    rate = 1 / fmean(batch.total for batch in costs)
    return Measured(
        records, rate, late, min(max(growth, _LEAST_GROWTH), _MOST_GROWTH), size / max(records, 1)
    )


def _costs(engine: Engine, publisher: Publisher, changes: Sequence[Change]) -> Costs:
    spent, tally = Counter[str](), engine.tally
    messages = [encode_change(change) for change in changes]

    @contextmanager
    def timing(name: str) -> Iterator[None]:
        began = time.thread_time()
        yield
        spent[name] += time.thread_time() - began  # type: ignore[assignment]

    with timing("intake"):
        prepared = [
            c for c in engine.prepare.many(decode_change(*m) for m in messages) if isinstance(c, Prepared)
        ]
        batch = msgspec.msgpack.encode(prepared)
    with timing("read"):
        prepared = msgspec.msgpack.decode(batch, type=list[Prepared])
    tally.sequence_seconds = tally.match_seconds = 0
    with timing("resolve"):
        publisher.publish(engine.advance(prepared))
    with timing("write"):
        engine.store.commit()
    stages = (
        spent["intake"],
        tally.sequence_seconds + spent["write"] / 4,
        spent["read"],
        tally.match_seconds + spent["write"] / 2,
        spent["resolve"] - tally.sequence_seconds - tally.match_seconds + spent["write"] / 4,
    )
    return Costs(max(engine.ledger.count, 1), *(_OVERHEAD * stage / len(changes) for stage in stages))


def plan(measured: Measured, records: int, rate: float, sla: Sla) -> Plan:
    """A projection, beyond the size of the sample. The whole growth falls on matching and repair."""
    costs = measured.latest
    total = costs.total * max(1, records / costs.records) ** measured.growth
    grown = 1 + (total - costs.total) / (costs.match + costs.repair)
    workers = shards = repair_shards = partitions = 1
    if rate * total > BUSY:
        if rate * (serial := max(costs.sequence, 2 * costs.every_shard)) > BUSY:
            raise InputError(
                f"one dataset can take about {BUSY / serial:,.0f} of these changes a second, with any number "
                "of workers; part the records among several datasets"
            )
        shards = max(2, math.ceil(rate * costs.match * grown / (BUSY - rate * costs.every_shard)))
        repair_shards = math.ceil(rate * costs.repair * grown / BUSY)
        partitions = math.ceil(rate * costs.intake / BUSY)
        workers = math.ceil(rate * (total + shards * costs.every_shard + 2 * costs.sequence) / BUSY)
        shards = max(shards, workers - repair_shards)  # so that each of them gets a shard
    beyond = (records * total - measured.records * costs.total) / (1 + measured.growth)
    return Plan(
        measured_records=measured.records,
        measured_rate=round(measured.rate),
        records=records,
        rate=rate,
        worker_rate=round(1 / total),
        load_seconds=round(
            min(records, measured.records) / measured.rate + (beyond if records > measured.records else 0), 1
        ),
        workers=workers,
        shards=shards,
        repair_shards=repair_shards,
        partitions=partitions,
        monthly_cost=round(workers * 730 * sla.worker_hour_cost, 2),
        store_bytes=round(measured.bytes_each * records),
    )
