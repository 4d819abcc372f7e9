"""The resolve stage, for a dataset of one shard: the embedded engine, fed from the log."""

import time
from collections.abc import Sequence

import msgspec

from clustering.errors import JudgementError
from clustering.matching.matcher import Matcher
from clustering.matching.scorers import make_scorer
from clustering.resolver import Resolver
from clustering.steps import Prepared, Tally
from clustering.storage.store import Store, Write
from stream.broker.reader import Message
from stream.formats.queries import TOO_LATE, Query, answer
from stream.pipeline.idle import IdleSettle
from stream.pipeline.messages import Asked, Judged, LogBatch
from stream.pipeline.meters import Stopwatch, Tallier
from stream.pipeline.parking import Parking
from stream.pipeline.plan import Task
from stream.pipeline.publisher import Publisher
from stream.pipeline.rejections import rejection
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Output, Site, Stage, for_one_step

_decode = msgspec.msgpack.Decoder(LogBatch).decode


class Resolve(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._task, self._store = site, task, store
        self._replaying = Matcher(site.config, make_scorer(site.config), store, Tally())
        self._replies = Replies(site)
        self._produced: list[float] = []

    def replay(self, writes: Sequence[Write]) -> None:
        self._replaying.reindex(writes)

    def start(self) -> None:
        site = self._site
        self.resolver = Resolver(site.config, self._store, clock=time.perf_counter)
        self._parking = Parking(self._store, site.config.service.query_wait_seconds)
        self._publisher = Publisher(site.dataset, self.resolver.view)
        self._tallier, self._stopwatch = Tallier(site, self._store), Stopwatch(self._store)
        self._idle_settle = IdleSettle(site, self.resolver.repairer.directory)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        outputs: list[Output] = []
        taken = 0
        for taken, message in for_one_step(messages):  # noqa: B007
            outputs += self._apply(_decode(message.value or b""), now)
        outputs += self._publisher.flush()
        outputs += [output for lap in self._stopwatch.laps() for output in self._tallier.hear(lap, 1)]
        outputs += map(self._reply, self._parking.release(now))
        return taken, outputs + self._idle_settle(bool(self._produced), now)

    def committed(self, now: float) -> None:
        resolver, metrics = self.resolver, self._site.metrics
        metrics.count(resolver.tally)
        metrics.hold(self._task.name, resolver.ledger, resolver.matcher.index, resolver.repairer.directory)
        metrics.observe(self._produced, now)
        self._tallier.committed()

    def _apply(self, batch: LogBatch, now: float) -> list[Output]:
        outputs: list[Output] = []
        resolver, began, effects = self.resolver, time.thread_time(), []
        resolver.prefetch([entry for entry in batch.entries if isinstance(entry, Prepared)])
        for entry, produced in zip(batch.entries, batch.times, strict=True):
            number, compared = resolver.ledger.number, resolver.tally.comparisons
            if isinstance(entry, Asked):
                outputs += [self._reply(entry.query)] if self._parking.admit(entry.query, now) else []
            elif isinstance(entry, Judged):
                outputs += self._judge(entry)
            else:
                outputs += self._publisher.publish(resolver.advance(entry))
            self._produced += [produced] * isinstance(entry, Prepared | Judged)
            if resolver.ledger.number > number:
                compared = resolver.tally.comparisons - compared
                effects.append((produced, compared, resolver.record_count, resolver.entity_count))
        self._parking.advance(batch.topic, batch.partition, batch.end)

        cpu_seconds = batch.cpu_seconds + time.thread_time() - began
        for produced, compared, records, entities in effects:
            self._stopwatch.note(produced, 0)
            if (
                run := self._tallier.count(produced, compared, cpu_seconds / len(effects), records)
            ) is not None:
                self._stopwatch.end(run, entities)
        return outputs

    def _judge(self, entry: Judged) -> list[Output]:
        try:
            return self._publisher.publish(self.resolver.advance(entry.judge))
        except JudgementError as error:
            return [rejection(self._site.dataset, entry.message, str(error))]

    def _reply(self, query: Query) -> Output:
        return self._replies(
            query, answer(self.resolver, query) if self._parking.is_ready(query) else TOO_LATE
        )
