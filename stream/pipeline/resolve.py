"""The resolve stage, for a dataset of one shard: the embedded engine, fed from the log."""

import time
from collections.abc import Sequence

import msgspec

from clustering.matching.matcher import Matcher
from clustering.matching.scorers import make_scorer
from clustering.records.prepare import Ready
from clustering.resolver import Resolver
from clustering.steps import Prepared, Tally
from clustering.storage.store import Store, Write
from stream.broker.reader import Message
from stream.formats.queries import TOO_LATE, Query, answer
from stream.pipeline.admission import admit
from stream.pipeline.faults import answered
from stream.pipeline.idle import IdleSettle
from stream.pipeline.messages import Asked, Judged, LogBatch
from stream.pipeline.meters import Stopwatch, Tallier
from stream.pipeline.parking import Parking
from stream.pipeline.plan import Task
from stream.pipeline.publisher import Publisher
from stream.pipeline.replies import Replies
from stream.pipeline.republisher import Republisher
from stream.pipeline.stage import Inflow, Output, Site, Stage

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
        self._republisher = Republisher(
            site.dataset, site.topics, self.resolver.view.directory, self._publisher
        )
        self._tallier, self._stopwatch = Tallier(site, self._store), Stopwatch(self._store)
        self._idle_settle = IdleSettle(site, self.resolver.repairer.directory)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        if self._republisher.is_behind:
            return 0, self._republisher.page()
        inflow = Inflow(messages, _decode)
        outputs = [output for _, batch in inflow for output in self._apply(batch, now)]
        outputs += self._publisher.flush()
        outputs += [output for lap in self._stopwatch.laps() for output in self._tallier.hear(lap, 1)]
        outputs += map(self._reply, self._parking.release(now))
        return inflow.taken, outputs + self._idle_settle(bool(self._produced), now)

    @property
    def is_ready(self) -> bool:
        return not self._republisher.is_behind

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
        for place, (entry, produced) in enumerate(zip(batch.entries, batch.times, strict=True)):
            number, compared = resolver.ledger.number, resolver.tally.comparisons
            if isinstance(entry, Asked):
                outputs += [self._reply(entry.query)] if self._parking.admit(entry.query, now) else []
            else:
                outputs += admit(self._site, entry, batch.origin(place), self._advance, outputs)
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

    def _advance(self, change: Ready) -> list[Output]:
        return self._publisher.publish(self.resolver.advance(change))

    def _reply(self, query: Query) -> Output:
        is_ready = self._parking.is_ready(query)
        return self._replies(query, answered(lambda: answer(self.resolver, query)) if is_ready else TOO_LATE)
