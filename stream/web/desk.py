"""What stands behind the HTTP endpoints: a worker's dataset, or an embedded store."""

import threading
from collections.abc import Callable
from typing import Protocol

from clustering.config.schema import Config
from clustering.records.changes import Judge
from clustering.resolver import Resolver
from stream.broker.client import Client
from stream.formats.queries import Answer, Query, answer, checked
from stream.pipeline.monitor import Monitor
from stream.pipeline.resolve import Resolve
from stream.pipeline.runner import Runner
from stream.pipeline.stage import Site

TIMEOUT_SECONDS = 10


class Desk(Protocol):
    """Its methods block, so call them off the event loop."""

    name: str

    def ask(self, query: Query) -> Answer: ...

    def judge(self, judge: Judge) -> None:
        """Returns once it is applied."""

    @property
    def monitor(self) -> Monitor | None: ...


class StoreDesk:
    monitor = None

    def __init__(self, resolver: Resolver, changed: Callable[[], None]) -> None:
        self.name = resolver.store.path.resolve().name
        self._resolver, self._changed = resolver, changed
        self._lock = threading.Lock()

    def ask(self, query: Query) -> Answer:
        with self._lock:
            return checked(answer(self._resolver, query))

    def judge(self, judge: Judge) -> None:
        with self._lock:
            self._resolver.apply([judge])
            self._changed()


class WorkerDesk:
    """Answers from this worker's own store if it can, and else through the query topic."""

    def __init__(self, site: Site, monitor: Monitor, runners: Callable[[], list[Runner]]) -> None:
        self.name = site.dataset.name
        self._site, self.monitor, self._runners = site, monitor, runners
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def ask(self, query: Query) -> Answer:
        for runner in self._runners():
            if (
                runner.task.stage == "resolve"
                and runner.ready
                and runner.lock.acquire(timeout=TIMEOUT_SECONDS)
            ):
                try:
                    if isinstance(runner.stage, Resolve):
                        return checked(answer(runner.stage.resolver, query))
                finally:
                    runner.lock.release()
        return {key: value for key, value in self._connected().ask(query).items() if key != "query_id"}

    def judge(self, judge: Judge) -> None:
        self._connected().judge(*judge.records, judge.verdict)

    def _connected(self) -> Client:
        dataset = self._site.dataset
        with self._connecting:
            self._client = self._client or Client(
                dataset.brokers, dataset.name, TIMEOUT_SECONDS, Config(kafka=dataset.kafka)
            )
            return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()
