"""Takes deleted values out of a task's files and the broker's, however quiet the dataset is."""

import logging
import threading
from contextlib import suppress

from kafka.errors import KafkaError

from onefold.clustering.errors import StoreError
from onefold.clustering.storage.store import Store
from onefold.stream.kafka.transactions import Transactions
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.tasks import Task

NUDGE_SECONDS = 600
FAILED_TRIMS = 30  # in a row, which no short outage explains

log = logging.getLogger("onefold")


class Eraser:
    def __init__(
        self, context: Context, task: Task, store: Store, transactions: Transactions, now: float
    ) -> None:
        self._context, self._task, self._store, self._transactions = context, task, store, transactions
        self._seconds = context.config.service.compact_seconds
        self._mark = store.path / "COMPACTED"  # touched each time, so that restarts do not put it off
        self._thread = threading.Thread(target=self._compact)
        self._period = self._period_of(now)
        self._failed_trims = 0
        self._read_before = 0  # at the last trim, which stays a turn behind: a rebuild may be reading along
        if not self._mark.exists():
            self._mark.touch()

    def tend(self, now: float) -> None:
        """Call it between commits."""
        if not self._thread.is_alive() and now - self._mark.stat().st_mtime > self._seconds:
            self._thread = threading.Thread(target=self._compact, daemon=True)
            self._thread.start()
        if self._period != self._period_of(now):
            self._period = self._period_of(now)
            self._nudge()
        self._trim()

    def _period_of(self, now: float) -> float:
        return now // min(self._seconds, NUDGE_SECONDS)

    def _compact(self) -> None:
        with suppress(StoreError):  # the task meets the same fault, and deals with it
            self._store.compact()
            self._mark.touch()

    def _nudge(self) -> None:
        """A broker cleans only closed segments, and closes one only when something more is written."""
        task, entities = self._task, self._context.dataset.topic("entities")
        partitions = [(task.inbox, task.partition), (task.changelog, task.partition)]
        if task.name in ("resolve", "repair-0"):
            partitions += [(entities, number) for number in range(self._context.topics.partitions(entities))]
        self._transactions.write_and_abort(partitions)

    def _trim(self) -> None:
        task, before, self._read_before = self._task, self._read_before, self._store.count("input")
        try:
            self._context.topics.trim(task.inbox, task.partition, before)
            self._failed_trims = 0
        except KafkaError as error:
            self._failed_trims += 1
            if self._failed_trims == FAILED_TRIMS:
                log.warning(
                    "%s cannot be trimmed, so it grows, and keeps deleted values: %s", task.inbox, error
                )

    def close(self) -> None:
        if self._thread.is_alive():
            self._store.interrupt()
            self._thread.join()
