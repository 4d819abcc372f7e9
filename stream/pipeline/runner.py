"""Runs one task, on its own thread, exactly once.

starting --fence--> restoring --> running --stop--> stopped
   ^                    |            |
   +---- any doubt -----+------------+      anything else is fatal to the worker
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import KafkaError, KafkaException
from kafka.errors import KafkaError as AdminError

from clustering.config.schema import Config
from clustering.errors import StoreBusyError
from clustering.storage.store import Store
from stream.broker.dataset import Dataset, ServiceError
from stream.broker.reader import Message, Reader
from stream.broker.topics import Topics
from stream.pipeline.plan import Task
from stream.pipeline.restore import open_store, restore
from stream.pipeline.stage import Stage
from stream.pipeline.transaction import Transactions
from stream.web.metrics import Metrics

POLL_SECONDS = 0.2
TRIM_SECONDS = 30

_HOPELESS = (
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
)
_MAX_FAILURES = 20  # in a row, with no commit between them

log = logging.getLogger("onefold")


@dataclass(frozen=True)
class Site:
    """What all of a worker's tasks share."""

    dataset: Dataset
    config: Config
    state: Path
    topics: Topics
    metrics: Metrics
    fail: Callable[[BaseException], None]


class _StoppedError(Exception):
    pass


class Runner(threading.Thread):
    def __init__(self, site: Site, task: Task, make_stage: Callable[[Store], Stage]) -> None:
        super().__init__(name=task.name, daemon=True)
        self.task = task
        self.lock = threading.Lock()  # held while the store has uncommitted changes
        self.stage: Stage | None = None  # set while its store may be read, under the lock
        self.ready = False
        self._site = site
        self._make_stage = make_stage
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._failures = 0
        self._oldest = time.time()  # when the next message to process was produced, or near it

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def reassigned(self) -> None:
        """The group has confirmed that the task is this worker's."""
        self._woken.set()

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._woken.clear()
                try:
                    self._own()
                except (KafkaException, AdminError, StoreBusyError) as error:
                    pause = self._pause_after(error)
                    log.warning("%s: %s; starting again within %d s", self.name, error, pause)
                    self._woken.wait(pause)
        except _StoppedError:
            pass
        except BaseException as error:
            self._site.fail(error)

    def _pause_after(self, error: Exception) -> float:
        """Nothing is ever sent again after a doubt: the changelog says what happened."""
        self._failures += 1
        cause = error.args[0] if isinstance(error, KafkaException) else None
        if self._failures >= _MAX_FAILURES or (cause and cause.code() in _HOPELESS):
            raise ServiceError(f"{self.name} cannot go on: {cause.str() if cause else error}")
        if cause and cause.fatal():
            # Fenced. Starting at once would fence the rightful owner in turn. If the group has not taken
            # the task away after two sessions, it is still ours, and the other owner was the stale one.
            return 2 * self._site.config.service.session_seconds
        return min(self._failures, 5)

    def _check(self) -> None:
        if self._stopping.is_set():
            raise _StoppedError

    def _own(self) -> None:
        site, task = self._site, self.task
        with ExitStack() as held:
            # The store comes first: a predecessor that still holds it is not fenced for nothing.
            path = site.state / site.dataset.name / task.name
            store = self._store = held.enter_context(
                open_store(site.dataset, task, site.topics, path, self._check)
            )
            self._transactions = held.enter_context(closing(Transactions(site.dataset, task)))
            self._transactions.fence(self._check)
            stage = self._make_stage(store)
            self._bookmark = restore(site.dataset, task, site.topics, store, stage, self._check)
            # A user's topic is first read from wherever it begins; the log has lost data if that is not 0.
            offset = store.counts.find("input")
            offset = 0 if offset is None and task.role == "log" else offset
            self._inbox = held.enter_context(Reader(site.dataset, task.inbox, task.partition, offset))
            held.callback(self._retire, stage)
            stage.start()
            self.stage, self.ready = stage, True
            self._consume(stage)

    def _retire(self, stage: Stage) -> None:
        with self.lock:
            self.stage, self.ready = None, False
        stage.stop()
        self._site.metrics.forget_task(self.name)

    def _consume(self, stage: Stage) -> None:
        backlog: list[Message] = []
        trim_at = time.monotonic() + TRIM_SECONDS
        while True:
            self._check()
            backlog = backlog or self._inbox.read(20 if self.task.role == "log" else 2_000, POLL_SECONDS)
            with self.lock:
                self.stage = None  # until the commit is known to be whole
                backlog = backlog[self._commit(stage, backlog) :]
                self.stage = stage
            now = time.time()
            stage.committed(now)
            offset = self._store.count("input")
            behind = 0 if self._inbox.at_end and not backlog else max(0, self._inbox.end() - offset)
            self._site.metrics.lag(self.name, behind, now - self._oldest if behind else 0)
            if self.task.role == "log" and time.monotonic() > trim_at:
                trim_at = time.monotonic() + TRIM_SECONDS
                with suppress(AdminError):  # the next trim covers it
                    self._site.topics.trim(self.task.inbox, self.task.partition, offset)

    def _commit(self, stage: Stage, messages: Sequence[Message]) -> int:
        """The order of a commit. A crash at any point leaves either all of the step or none of it."""
        store, transactions = self._store, self._transactions
        taken, outputs = stage.step(messages, time.time())
        if not taken and not outputs:
            return 0
        offset = messages[taken - 1].offset + 1 if taken else store.count("input")
        store.counts.put("input", offset)
        writes = store.pending(derived=False)

        transactions.send(outputs, writes)
        transactions.send_offset(offset, self._inbox.group)
        position = transactions.commit()

        self._bookmark.move(position, time.time())
        store.commit(writes)
        self._failures = 0
        if taken:
            self._oldest = messages[min(taken, len(messages) - 1)].time
        return taken
