"""The sequence stage: numbers the changes, and sends each batch to every match shard."""

import time
from collections.abc import Sequence

import msgspec

from clustering.matching.scorers import make_scorer
from clustering.records.changes import Settle, split_name
from clustering.records.ledger import Ledger
from clustering.records.prepare import Preparer
from clustering.steps import Prepared, Profile, Step, Tally
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import TOO_LATE, Query
from stream.pipeline.messages import Asked, LogBatch, Lookup, Outline, SettleAt, Stepped, Work
from stream.pipeline.parking import Parking
from stream.pipeline.plan import Task
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Output, Site, Stage, for_one_step

_decode = msgspec.msgpack.Decoder(LogBatch).decode


class Sequencing(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._task, self._store = site, task, store
        self._tally = Tally()
        self._ledger = Ledger(
            site.config, Preparer(site.config, make_scorer(site.config)), store, self._tally
        )
        self._replies = Replies(site)

    def start(self) -> None:
        self._parking = Parking(self._store, self._site.config.service.query_wait_seconds)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        began = time.perf_counter()
        outputs: list[Output] = []
        taken = 0
        for taken, message in for_one_step(messages):  # noqa: B007
            outputs += self._sequence(_decode(message.value or b""), message.time, now)
        lookups = [lookup for query in self._parking.release(now) for lookup in self._lookup(query, outputs)]
        outputs += self._send([], [*lookups], now)
        self._tally.sequence_seconds += time.perf_counter() - began
        return taken, outputs

    def committed(self, now: float) -> None:
        self._site.metrics.count(self._tally)
        self._site.metrics.hold(self._task.name, ledger=self._ledger)

    def _sequence(self, batch: LogBatch, oldest: float, now: float) -> list[Output]:
        outputs: list[Output] = []
        steps: list[Step] = []
        entries: list[Stepped | SettleAt | Lookup] = []
        self._ledger.prefetch(entry for entry in batch.entries if isinstance(entry, Prepared))
        for entry, produced in zip(batch.entries, batch.times, strict=True):
            if isinstance(entry, Asked):
                entries += self._lookup(entry.query, outputs) if self._parking.admit(entry.query, now) else []
            elif isinstance(entry, Settle):
                entries.append(SettleAt(self._ledger.number))
            elif step := self._ledger.sequence(entry):
                if step.profile or step.vacated:
                    steps.append(step)
                bare = step.profile and Profile((), step.profile.clean_source)
                entries.append(Stepped(msgspec.structs.replace(step, profile=bare, keys=[]), produced))
                if step.number % self._site.config.repair.settle_every == 0:
                    entries.append(SettleAt(step.number))
        self._parking.advance(batch.topic, batch.partition, batch.end)
        return outputs + self._send(steps, entries, oldest)

    def _lookup(self, query: Query, outputs: list[Output]) -> list[Lookup]:
        if not self._parking.is_ready(query):
            outputs.append(self._replies(query, TOO_LATE))
            return []
        entry = self._ledger.find(":".join(split_name(query.record))) if query.record else None
        return [Lookup(query, entry.vertex if entry else None)]

    def _send(
        self, steps: list[Step], entries: list[Stepped | SettleAt | Lookup], oldest: float
    ) -> list[Output]:
        """A batch that needs no matching, such as one of queries, does not go through the match shards."""
        if not entries:
            return []
        dataset, serial = self._site.dataset, self._store.add("serial", 1)
        shards = self._site.config.service.shards if steps else 0
        work, outline = map(msgspec.msgpack.encode, (Work(serial, steps), Outline(serial, shards, entries)))
        to_match = [Output(dataset.topic("match"), None, work, shard, oldest) for shard in range(shards)]
        return [*to_match, Output(dataset.topic("route"), None, outline, 0, oldest)]
