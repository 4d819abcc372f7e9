"""The sequence stage: numbers the changes, and sends each batch to every match shard."""

import time
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from clustering.inquiry.asker import Asker
from clustering.inquiry.search import Search
from clustering.matching.scorers import make_scorer
from clustering.records.changes import Settle
from clustering.records.ledger import Ledger
from clustering.records.prepare import Preparer, Ready
from clustering.steps import Prepared, Step, Tally
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import TOO_LATE, Query, question_of
from stream.pipeline.admission import admit
from stream.pipeline.faults import answered
from stream.pipeline.messages import Asked, Judged, LogBatch, Lookup, Outline, SettleAt, Stepped, Work
from stream.pipeline.parking import Parking
from stream.pipeline.plan import Task
from stream.pipeline.replica import Held
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Inflow, Output, Site, Stage

_decode = msgspec.msgpack.Decoder(LogBatch).decode


class Sequencing(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._task, self._store = site, task, store
        self._tally = Tally()
        scorer = make_scorer(site.config)
        prepare = Preparer(site.config, scorer)
        self._ledger = Ledger(site.config, prepare, store, self._tally)
        self._asker = Asker(site.config, scorer, prepare, self._ledger)
        self._replies = Replies(site)

    def start(self) -> None:
        self._parking = Parking(self._store, self._site.config.service.query_wait_seconds)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        began = time.perf_counter()
        inflow = Inflow(messages, _decode)
        outputs = [output for message, batch in inflow for output in self._sequence(batch, message.time, now)]
        lookups = [lookup for query in self._parking.release(now) for lookup in self._lookup(query, outputs)]
        outputs += self._send([], [*lookups], now, 0)
        self._tally.sequence_seconds += time.perf_counter() - began
        return inflow.taken, outputs

    def committed(self, now: float) -> None:
        self._site.metrics.count(self._tally)
        self._site.metrics.hold(self._task.name, ledger=self._ledger)

    def _sequence(self, batch: LogBatch, oldest: float, now: float) -> list[Output]:
        outputs: list[Output] = []
        began = time.thread_time()
        steps: list[Step] = []
        entries: list[Stepped | SettleAt | Lookup] = []
        self._ledger.prefetch(entry for entry in batch.entries if isinstance(entry, Prepared))
        for place, (entry, produced) in enumerate(zip(batch.entries, batch.times, strict=True)):
            origin = batch.origin(place)
            if isinstance(entry, Asked):
                entries += self._lookup(entry.query, outputs) if self._parking.admit(entry.query, now) else []
            elif isinstance(entry, Settle):
                entries.append(SettleAt(self._ledger.number))
            elif taken := admit(self._site, entry, origin, self._steps, outputs):
                steps += [step for step in taken if step.profile or step.retired]
                held, count = self._held(entry), self._ledger.count
                entries.append(Stepped(list(map(_bare, taken)), held, produced, count, origin=origin))
                if any(step.number % self._site.config.repair.settle_every == 0 for step in taken):
                    entries.append(SettleAt(taken[-1].number))
        self._parking.advance(batch.topic, batch.partition, batch.end)
        return outputs + self._send(steps, entries, oldest, batch.cpu_seconds + time.thread_time() - began)

    def _steps(self, change: Ready) -> list[Step]:
        return [] if isinstance(change, Settle) else self._ledger.sequence(change)

    def _held(self, entry: Prepared | Judged) -> Held | None:
        if isinstance(entry, Judged):
            return None
        return Held(entry.record, self._ledger.written(entry.record) if entry.content else None)

    def _lookup(self, query: Query, outputs: list[Output]) -> list[Lookup]:
        is_ready = self._parking.is_ready(query)
        question = answered(lambda: question_of(query, self._asker)) if is_ready else TOO_LATE
        if isinstance(question, dict):
            outputs.append(self._replies(query, question))
            return []
        return [Lookup(query, question)]

    def _send(
        self, steps: list[Step], entries: list[Stepped | SettleAt | Lookup], oldest: float, cpu_seconds: float
    ) -> list[Output]:
        """A batch that needs no matching, such as one of lookups, does not go through the match shards."""
        if not entries:
            return []
        dataset, serial = self._site.dataset, self._store.add("serial", 1)
        searches = {
            place: entry.question.profile
            for place, entry in enumerate(entries)
            if isinstance(entry, Lookup) and isinstance(entry.question, Search)
        }
        shards = self._site.config.service.shards if steps or searches else 0
        work = msgspec.msgpack.encode(Work(serial, steps, searches))
        outline = msgspec.msgpack.encode(Outline(serial, shards, entries, cpu_seconds))
        to_match = [Output(dataset.topic("match"), None, work, shard, oldest) for shard in range(shards)]
        return [*to_match, Output(dataset.topic("route"), None, outline, 0, oldest)]


def _bare(step: Step) -> Step:
    return (
        replace(step, profile=replace(step.profile, values=(), vector=b""), keys=[]) if step.profile else step
    )
