"""Answers a query from this worker's own store if it can, and else through the query topic."""

import threading
from collections.abc import Callable

from clustering.config.schema import Config
from stream.broker.client import Client
from stream.broker.dataset import Dataset
from stream.formats.queries import Answer, Query, answer
from stream.pipeline.resolve import Resolve
from stream.pipeline.runner import Runner

TIMEOUT_SECONDS = 10


class Lookups:
    def __init__(self, dataset: Dataset, runners: Callable[[], list[Runner]]) -> None:
        self._dataset = dataset
        self._runners = runners
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def ask(self, query: Query) -> Answer:
        """It blocks, so call it off the event loop."""
        for runner in self._runners():
            if (
                runner.task.stage == "resolve"
                and runner.ready
                and runner.lock.acquire(timeout=TIMEOUT_SECONDS)
            ):
                try:
                    if isinstance(runner.stage, Resolve):
                        return answer(runner.stage.resolver, query)
                finally:
                    runner.lock.release()
        dataset = self._dataset
        with self._connecting:
            client = self._client or Client(
                dataset.brokers, dataset.name, TIMEOUT_SECONDS, Config(kafka=dataset.kafka)
            )
            self._client = client
        return {key: value for key, value in client.ask(query).items() if key != "query_id"}

    def close(self) -> None:
        if self._client:
            self._client.close()
