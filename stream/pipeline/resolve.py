"""The resolve stage: the embedded engine, fed from the log."""

import time
from collections.abc import Sequence

import msgspec

from clustering.config.schema import Config
from clustering.matching.matcher import Matcher
from clustering.matching.scorers import make_scorer
from clustering.records.changes import Settle
from clustering.resolver import Resolver
from clustering.steps import Tally
from clustering.storage.store import Store, Write
from stream.broker.dataset import Dataset
from stream.broker.reader import Message
from stream.broker.topics import Topics
from stream.formats.native import encode_change
from stream.formats.queries import Answer, Query, answer
from stream.pipeline.parking import Parking
from stream.pipeline.publisher import Publisher
from stream.pipeline.stage import Asked, LogBatch, Output
from stream.web.metrics import Metrics

STEP_SECONDS = 0.25

_decode_batch = msgspec.msgpack.Decoder(LogBatch).decode


class Resolve:
    def __init__(
        self, dataset: Dataset, config: Config, metrics: Metrics, topics: Topics, store: Store
    ) -> None:
        self._dataset = dataset
        self._config = config
        self._metrics = metrics
        self._topics = topics
        self._store = store
        self._replaying = Matcher(config, make_scorer(config), store, Tally())
        self._reply_topics = {dataset.topic("answers")}
        self._produced: list[float] = []
        self._busy_at = time.time()

    def replay(self, writes: Sequence[Write]) -> None:
        self._replaying.reindex(writes)

    def start(self) -> None:
        self.resolver = Resolver(self._config, self._store, clock=time.perf_counter)
        self._parking = Parking(self._store, self._config.service.query_wait_seconds)
        self._publisher = Publisher(self._dataset, self.resolver.repairer.directory)
        self._metrics.hold(self.resolver)

    def stop(self) -> None:
        self._metrics.hold(None)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        deadline = time.perf_counter() + STEP_SECONDS
        outputs: list[Output] = []
        taken = 0
        for message in messages:
            outputs += self._apply(_decode_batch(message.value or b""), now)
            taken += 1
            if time.perf_counter() > deadline:
                break
        outputs += self._publisher.flush()
        outputs += map(self._reply, self._parking.release(now))
        return taken, outputs + self._idle_settle(now)

    def committed(self, now: float) -> None:
        self._metrics.count(self.resolver.tally)
        self._metrics.hold(self.resolver)
        for produced in self._produced:
            self._metrics.latency.observe(max(0.0, now - produced))
        self._produced.clear()

    def _apply(self, batch: LogBatch, now: float) -> list[Output]:
        outputs: list[Output] = []
        self.resolver.prefetch([entry for entry in batch.entries if not isinstance(entry, Asked)])
        for entry, produced in zip(batch.entries, batch.times, strict=True):
            if not isinstance(entry, Asked):
                for outcome in self.resolver.advance(entry):
                    outputs += self._publisher.publish(outcome)
                if not isinstance(entry, Settle):
                    self._produced.append(produced)
                    self._busy_at = now
            elif self._parking.is_ready(entry.query) or not self._parking.park(entry.query, now):
                outputs.append(self._reply(entry.query))
        self._parking.advance(batch.topic, batch.partition, batch.end)
        return outputs

    def _reply(self, query: Query) -> Output:
        topic = query.reply_to or self._dataset.topic("answers")
        body: Answer
        if topic not in self._reply_topics and not self._topics.partitions(topic):
            topic, body = self._dataset.topic("answers"), {"error": 'the topic in "reply_to" does not exist'}
        elif self._parking.is_ready(query):
            self._reply_topics.add(topic)
            body = answer(self.resolver, query)
        else:
            body = {"error": 'the change in "after" has not been applied, and the query can wait no longer'}
        return Output(
            topic, query.query_id.encode(), msgspec.json.encode({"query_id": query.query_id, **body})
        )

    def _idle_settle(self, now: float) -> list[Output]:
        """Ask for a settle as a user would, so that the changes topic alone decides the result."""
        quiet = self._config.service.idle_settle_seconds
        if not (quiet and now - self._busy_at > quiet and self.resolver.repairer.directory.deferred_count):
            return []
        self._busy_at = now
        return [Output(self._dataset.topic("changes"), b"settle", encode_change(Settle())[1], 0)]
