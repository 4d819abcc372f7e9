"""What stands behind the HTTP endpoints: a worker's dataset, or an embedded store."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import JudgementError
from onefold.clustering.records.changes import Judge
from onefold.clustering.resolver import Resolver
from onefold.stream.events.queries import Answer, Position, Query, answer, checked
from onefold.stream.kafka.client import Client
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.monitoring.monitor import Monitor
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.runner import Runner
from onefold.stream.stages.inbox import StageProcessor
from onefold.stream.stages.renewing import Renewable
from onefold.stream.stages.shortcut import answer_at_once
from onefold.stream.stages.single_shard import SingleShard

TIMEOUT_SECONDS = 10


class Backend(Protocol):
    """Its methods block, so call them off the event loop."""

    name: str

    def ask(self, query: Query, seconds: float) -> Answer:
        """It raises `NoAnswerError` after about so long."""

    def send(self, judge: Judge) -> Position | None:
        """None if it has had its turn already."""

    @property
    def monitor(self) -> Monitor | None: ...


class StoreBackend:
    monitor = None

    def __init__(self, resolver: Resolver, changed: Callable[[], None]) -> None:
        self.name = resolver.engine.store.path.resolve().name
        self._resolver, self._changed = resolver, changed
        self._lock = threading.Lock()

    def ask(self, query: Query, seconds: float) -> Answer:
        with self._lock:
            return checked(answer(self._resolver.engine, query))

    def send(self, judge: Judge) -> None:
        with self._lock, suppress(JudgementError):  # its ruling says why
            self._resolver.apply([judge])
            self._changed()


class Serving(Protocol):
    """A worker's part in the current generation."""

    context: Context
    monitor: Monitor
    runners: dict[str, Runner]


class WorkerBackend:
    """Answers from this worker's own store if it can, and else through the query topic."""

    def __init__(self, current: Callable[[], Serving]) -> None:
        self._current, self.name = current, current().context.dataset.name
        self._client: Client | None = None
        self._connecting = threading.Lock()

    @property
    def monitor(self) -> Monitor:
        return self._current().monitor

    def ask(self, query: Query, seconds: float) -> Answer:
        serving = self._current()
        if found := answer_at_once(serving.context.committed, query):
            return found
        for runner in list(serving.runners.values()):
            is_here = runner.task.stage == "resolve" and runner.ready and not query.after
            if is_here and runner.lock.acquire(timeout=seconds):
                try:
                    around = runner.processor.stage if isinstance(runner.processor, StageProcessor) else None
                    if isinstance(around, Renewable) and isinstance(around.stage, SingleShard):
                        return checked(answer(around.stage.engine, query))
                finally:
                    runner.lock.release()
        answered = self._connected().ask(query, seconds)
        return {key: value for key, value in answered.items() if key != "query_id"}

    def send(self, judge: Judge) -> Position:
        return self._connected().send([judge])[0]

    def _connected(self) -> Client:
        if self.monitor.state == "no-broker":
            raise ServiceError("the broker cannot be reached")
        dataset = self._current().context.dataset
        with self._connecting:
            self._client = self._client or Client(
                dataset.brokers, dataset.name, TIMEOUT_SECONDS, Config(kafka=dataset.kafka)
            )
            return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()
