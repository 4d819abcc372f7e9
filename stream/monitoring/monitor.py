"""Follows a dataset's runs and its backlog, for `onefold_desired_workers` and the console."""

import time
from collections import deque
from collections.abc import Collection
from contextlib import ExitStack
from typing import Literal, TypeAlias

from confluent_kafka import KafkaException

from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.kafka.reader import Reader, log
from onefold.stream.monitoring.advisor import Advisor
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.monitoring.runs import Run, runs_in
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.entries import BATCH_ENTRIES

KEPT_RUNS = 500
SILENT_SECONDS = 10  # with no word from the broker, or no progress on what waits

State: TypeAlias = Literal["current", "behind", "stalled", "no-broker"]


class Monitor:
    """Every worker has one, and they all read the same, so any of them can be asked."""

    def __init__(self, context: Context, metrics: Metrics) -> None:
        self._context, self._metrics = context, metrics
        self._advise = Advisor(context.config)
        self.run_changes = context.config.sla.run_changes
        self._held = ExitStack()
        self._reader: Reader | None = None
        self.runs: list[Run] = []
        self.workers = self.desired = 1
        self.waiting = 0  # about so many changes
        self._looked_at = time.monotonic()
        self._stuck: dict[tuple[str, int], float] = {}  # since when a task with a backlog has had an offset

    @property
    def state(self) -> State:
        if time.monotonic() > self._looked_at + SILENT_SECONDS:
            return "no-broker"
        if not self.waiting:
            return "current"
        is_stuck = any(self._looked_at > since + SILENT_SECONDS for since in self._stuck.values())
        return "stalled" if is_stuck else "behind"

    def look(self, tasks: list[Task], own: Collection[str]) -> None:
        """It blocks. While the broker is away the figures stay as they were."""
        context = self._context
        try:
            self.workers = max(1, context.topics.workers())
            carrying = [task for task in tasks if task.is_internal or task.takes_changes]
            offsets = context.topics.progress([(task.inbox, task.partition) for task in carrying])
            self._read_runs()
        except (KafkaException, ServiceError) as error:
            log.warning("the runs cannot be read: %s", error)
            self.close()
            return
        arrived, unread, batches = 0, 0, dict[str, int]()
        for task, (done, end) in zip(carrying, offsets, strict=True):
            behind = max(0, end - done - 1)  # the last offset may be a transaction's marker
            if task.takes_changes:
                arrived, unread = arrived + end, unread + behind
            else:  # the shards of a stage have the same batches, and the route stage one from each
                share = context.config.service.shards + 1 if task.stage == "route" else 1
                batches[task.stage] = max(batches.get(task.stage, 0), behind // share)
        # A step under way has a few batches in hand, which at a low rate are nearly empty.
        self.waiting = unread + BATCH_ENTRIES * sum(max(0, count - 2) for count in batches.values())
        self._note_progress(carrying, offsets)
        self.desired = self._advise(time.monotonic(), arrived, self.waiting, self.runs, self.workers)
        self._metrics.desired_workers.set(self.desired)
        if all(task.name in own for task in tasks if task.stage in ("resolve", "sequence", "repair")):
            records, entities, _ = self._metrics.sizes
        else:
            records, entities = (self.runs[-1].records, self.runs[-1].entities) if self.runs else (0, 0)
        self._metrics.duplicate_share.set(max(0, 1 - entities / records) if records else 0)

    def _note_progress(self, tasks: list[Task], offsets: list[tuple[int, int]]) -> None:
        self._looked_at = time.monotonic()
        behind = [
            (task.name, done) for task, (done, end) in zip(tasks, offsets, strict=True) if end - done > 1
        ]
        self._stuck = {where: self._stuck.get(where, self._looked_at) for where in behind if self.waiting}

    def _read_runs(self) -> None:
        dataset, runs = self._context.dataset, deque(self.runs, KEPT_RUNS)
        if self._reader is None:
            first, end = self._context.topics.extent(dataset.topic("runs"))
            start = max(first, end - 2 * KEPT_RUNS)
            self._reader = self._held.enter_context(Reader(dataset, dataset.topic("runs"), 0, start))
            runs.clear()
        while messages := self._reader.read(KEPT_RUNS, 0.1):
            runs.extend(runs_in(messages))
            if self._reader.at_end:
                break
        self.runs = list(runs)

    def close(self) -> None:
        self._held.close()
        self._reader = None
