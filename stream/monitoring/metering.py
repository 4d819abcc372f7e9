"""Measures stages from outside, and cuts the changes into runs.

The meter around the sequence stage counts the changes, and at the end of a run sends a barrier after them. As
that passes a shard, the meter there sends back a reading. All of it is stored, so a restart loses nothing.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.queries import OPEN_RUN
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.monitoring.metrics import TaskMeter
from onefold.stream.monitoring.runs import RunTotals, conclude
from onefold.stream.runtime.processor import Processor, StepResult
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import Barrier, Batch, Changes, LogBatch
from onefold.stream.stages.stage import Applied, Emitted, Send, Setup, Stage

INTAKE_REPORT_SECONDS = 5


class Reading(Struct, array_like=True, tag="reading"):
    """What one stage has spent on a run."""

    run: int = 0
    cpu_seconds: float = 0
    comparisons: int = 0
    seconds: float = 0  # the longest that one of its changes took, from produce to publish
    published: float = 0
    entities: int = 0


class IntakeCost(Struct, array_like=True, frozen=True, tag="intake"):
    cpu_seconds: float  # for one message


class MeteredIntake(Processor):
    def __init__(self, intake: Processor, meter: TaskMeter, dataset: Dataset, takes_changes: bool) -> None:
        self._intake, self._meter, self._dataset = intake, meter, dataset
        self._report_at = 0.0 if takes_changes else float("inf")

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        began, cpu = time.perf_counter(), time.thread_time()
        result = self._intake.step(messages, now)
        self._meter.spend("prepare", time.perf_counter() - began)
        if result.taken and now >= self._report_at:
            self._report_at, cost = now + INTAKE_REPORT_SECONDS, (time.thread_time() - cpu) / result.taken
            result.outputs.insert(0, as_message(self._dataset, Send("log", 0, IntakeCost(cost))))
        return result


class Metered(Stage):
    def __init__(self, name: str, stage: Stage, store: Store, meter: TaskMeter) -> None:
        self._name, self._stage, self._store, self._meter = name, stage, store, meter
        self.takes, self.tally = stage.takes, stage.tally
        self._open = store.table(Tables.SPENT, str, Reading)  # by stage, of the run that has not ended
        self._ended: list[tuple[Reading, float | None]] = []  # in this step, each with its oldest change
        self._oldest: float | None = None
        meter.tallies.append(stage.tally)

    def start(self) -> None:
        self._stage.start()

    @property
    def is_ready(self) -> bool:
        return self._stage.is_ready

    def take(self, payload: Any, sent: float, now: float) -> Iterator[Emitted]:
        began, cpu, compared = time.perf_counter(), time.thread_time(), self.tally.comparisons
        emitted: list[Emitted] = []
        for item in self._stage.take(payload, sent, now):
            if isinstance(item, Applied):
                self._meter.produced += item.produced
                if self._name == "repair" and item.produced:
                    self._oldest = min(self._oldest or item.produced[0], *item.produced)
            elif isinstance(item, Barrier):
                self._end_run(item.number, self._spent_since(cpu, compared))
                cpu, compared = time.thread_time(), self.tally.comparisons
            else:
                emitted.append(item)
        if self._name != "route":
            self._spent_since(cpu, compared)
            self._meter.spend(self._name, time.perf_counter() - began)
        return iter(emitted)

    def take_early(self, payload: Any, now: float) -> list[Emitted] | None:
        return self._stage.take_early(payload, now)

    def finish(self, now: float) -> Iterator[Emitted]:
        yield from self._stage.finish(now)
        ended, self._ended, published = self._ended, [], time.time()
        for reading, oldest in ended:
            reading.seconds = max(reading.seconds, published - (oldest or published))
            yield Send("log", 0, replace(reading, published=published))
        if self._oldest is not None:
            reading = self._reading()
            reading.seconds, self._oldest = max(reading.seconds, published - self._oldest), None

    def _reading(self) -> Reading:
        """That of the open run, to be changed."""
        self._open.put(self._name, reading := self._open.find(self._name) or Reading())
        return reading

    def _spent_since(self, cpu: float, compared: int) -> Reading:
        reading = self._reading()
        reading.cpu_seconds += time.thread_time() - cpu
        reading.comparisons += self.tally.comparisons - compared
        return reading

    def _end_run(self, run: int, reading: Reading) -> None:
        entities = self._store.count("entities") if self._name == "repair" else 0
        self._ended.append((replace(reading, run=run, entities=entities), self._oldest))
        self._open.remove(self._name)
        self._oldest = None


class RunCounter(Metered):
    """Around the sequence stage, which sees all changes in order."""

    def __init__(
        self, stage: Stage, store: Store, meter: TaskMeter, setup: Setup, workers: Callable[[], int]
    ) -> None:
        super().__init__("sequence", stage, store, meter)
        self.takes = stage.takes | Reading | IntakeCost
        self._setup, self._workers = setup, workers
        self._totals = store.table(Tables.OPEN_RUNS, int, RunTotals)  # until all their readings are in
        self._since, self._intake_cost = time.time(), 0.0

    def take(self, payload: Any, sent: float, now: float) -> Iterator[Emitted]:
        if isinstance(payload, Reading):
            yield from self._add(payload)
        elif isinstance(payload, IntakeCost):
            self._intake_cost = payload.cpu_seconds
        elif isinstance(payload, LogBatch) and payload.topic != self._setup.dataset.topic("queries"):
            yield from self._count(payload, sent, now)
        else:
            yield from super().take(payload, sent, now)

    def finish(self, now: float) -> Iterator[Emitted]:
        for item in super().finish(now):
            if isinstance(item, Send) and isinstance(item.payload, Reading):  # its own need not travel
                yield from self._add(item.payload)
            else:
                yield item

    def _count(self, batch: LogBatch, sent: float, now: float) -> Iterator[Emitted]:
        """The stage is given the batch in parts, each of which the open run has room for."""
        store, size, start = self._store, self._setup.config.sla.run_changes, 0
        while start == 0 or start < len(batch.entries):
            run = store.count("runs")
            totals = self._totals.find(run) or RunTotals()
            part = slice(start, start := start + max(1, size - totals.changes))
            taken = replace(
                batch, entries=batch.entries[part], times=batch.times[part], offsets=batch.offsets[part]
            )
            for item in super().take(taken, sent, now):
                if isinstance(item, Send) and isinstance(item.payload, Batch):
                    self._note(
                        totals,
                        [t for e in item.payload.entries if isinstance(e, Changes) for t in e.produced],
                    )
                    self._totals.put(run, totals)
                yield item
            if totals.changes >= size:
                totals.records = store.count("records")
                store.add("runs", 1)
                yield from super().take(Barrier(run), sent, now)
            store.counts.put(OPEN_RUN, totals.changes if totals.changes < size else 0)

    def _note(self, totals: RunTotals, produced: list[float]) -> None:
        if produced:
            totals.changes += len(produced)
            totals.cpu_seconds += self._intake_cost * len(produced)
            totals.oldest = min(totals.oldest or produced[0], *produced)
            totals.newest = max(totals.newest, *produced)
            if not self._store.count("first start"):
                self._store.counts.put("first start", int(self._since))

    def _add(self, reading: Reading) -> Iterator[Output]:
        """With a run's last reading, it yields the run's message."""
        totals, config = self._totals[reading.run], self._setup.config
        totals.readings += 1
        totals.cpu_seconds += reading.cpu_seconds
        totals.comparisons += reading.comparisons
        totals.entities += reading.entities
        totals.seconds = max(totals.seconds, reading.seconds)
        totals.published = max(totals.published, reading.published)
        self._totals.touch(reading.run)
        if totals.readings == 1 + config.service.shards + config.service.repair_shards:
            self._totals.remove(reading.run)
            now, first_start = max(totals.published, self._since), self._store.count("first start")
            run = conclude(totals, config.sla, self._workers(), self._since, now, first_start)
            self._since = now
            if config.sla.live:
                self._meter.runs.append(run)
            yield Output(self._setup.dataset.topic("runs"), None, msgspec.json.encode(run), 0)
