"""What stands behind the HTTP endpoints: a worker's dataset, or an embedded store."""

import threading
from collections.abc import Callable
from typing import Protocol

from onefold.clustering.config.schema import Config
from onefold.clustering.records.changes import Judge
from onefold.clustering.resolver import Resolver
from onefold.stream.events.queries import Answer, Query, answer, checked
from onefold.stream.kafka.client import Client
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

    def ask(self, query: Query) -> Answer: ...

    def judge(self, judge: Judge) -> None:
        """Returns once it is applied."""

    @property
    def monitor(self) -> Monitor | None: ...


class StoreBackend:
    monitor = None

    def __init__(self, resolver: Resolver, changed: Callable[[], None]) -> None:
        self.name = resolver.engine.store.path.resolve().name
        self._resolver, self._changed = resolver, changed
        self._lock = threading.Lock()

    def ask(self, query: Query) -> Answer:
        with self._lock:
            return checked(answer(self._resolver.engine, query))

    def judge(self, judge: Judge) -> None:
        with self._lock:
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

    def ask(self, query: Query) -> Answer:
        serving = self._current()
        if found := answer_at_once(serving.context.committed, query):
            return found
        for runner in list(serving.runners.values()):
            if (
                runner.task.stage == "resolve"
                and runner.ready
                and runner.lock.acquire(timeout=TIMEOUT_SECONDS)
            ):
                try:
                    around = runner.processor.stage if isinstance(runner.processor, StageProcessor) else None
                    if isinstance(around, Renewable) and isinstance(around.stage, SingleShard):
                        return checked(answer(around.stage.engine, query))
                finally:
                    runner.lock.release()
        return {key: value for key, value in self._connected().ask(query).items() if key != "query_id"}

    def judge(self, judge: Judge) -> None:
        self._connected().judge(*judge.records, judge.verdict)

    def _connected(self) -> Client:
        dataset = self._current().context.dataset
        with self._connecting:
            self._client = self._client or Client(
                dataset.brokers, dataset.name, TIMEOUT_SECONDS, Config(kafka=dataset.kafka)
            )
            return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()
