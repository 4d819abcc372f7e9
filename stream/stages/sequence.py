"""The sequence stage: numbers the changes, and sends each batch to every match shard."""

import math
from collections.abc import Iterator

from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.questions import Questions
from onefold.clustering.records.changes import Settle, full_name
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.steps import Prepared, Profile, Step, Tally, is_settle_due
from onefold.clustering.storage.store import Store
from onefold.stream.events.queries import TOO_LATE, Query, answer_with, question_of
from onefold.stream.events.values import time_at
from onefold.stream.stages.faults import answered
from onefold.stream.stages.messages import (
    Barrier,
    Batch,
    BatchEntry,
    Changes,
    Dismiss,
    LogBatch,
    LoggedJudgement,
    LoggedQuery,
    Lookup,
    MatchRequest,
    SettleAt,
)
from onefold.stream.stages.rejections import Original, rejection, restated
from onefold.stream.stages.replica import RecordCopy
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.stage import Applied, Emitted, Send, Setup, Stage
from onefold.stream.stages.waiting import WaitingQueries


class Sequencing(Stage):
    takes = LogBatch | Barrier | Dismiss

    def __init__(self, setup: Setup, store: Store) -> None:
        self._setup, self._store, config = setup, store, setup.config
        self.tally = Tally()
        scorer = make_scorer(config)
        prepare = Preparer(config, scorer)
        self.ledger = Ledger(config, prepare, store, self.tally)
        self._questions = Questions(config, scorer, prepare, self.ledger)
        self._replies = Replies(setup)
        # The batch that is being put together.
        self._entries: list[BatchEntry[RecordCopy | None]] = []
        self._to_match: list[Step] = []

    def start(self) -> None:
        self._waiting = WaitingQueries(self._store, self._setup.config.service.query_wait_seconds)

    def take(self, payload: LogBatch | Barrier | Dismiss, sent: float, now: float) -> Iterator[Emitted]:
        if isinstance(payload, Dismiss):
            yield from self.finish(now, math.inf)
            return
        if isinstance(payload, Barrier):
            self._entries.append(payload)
            yield from self._send(sent, payload)
            yield payload
            return
        self.ledger.prefetch(entry for entry in payload.entries if isinstance(entry, Prepared))
        for entry, produced, offset in zip(payload.entries, payload.times, payload.offsets, strict=True):
            if isinstance(entry, LoggedQuery):
                if self._waiting.admit(entry.query, now):
                    yield from self._look_up(entry.query)
            elif isinstance(entry, Settle):
                self._entries.append(SettleAt(self.ledger.number, time_at(1000 * produced)))
            elif isinstance(
                steps := self._steps(entry, (payload.topic, payload.partition, offset), produced), str
            ):
                origin = Original(payload.topic, payload.partition, offset)
                quoted = entry.message if isinstance(entry, LoggedJudgement) else restated(origin, entry)
                yield from (rejection(self._setup.dataset, quoted, steps), Applied([produced]))
            elif steps:
                self._changes_of(payload).add(map(_bare, steps), self._copy(entry), produced, offset)
                self._to_match += steps
                if isinstance(entry, LoggedJudgement):
                    self._store.counts.put("judged", steps[-1].number)
                if is_settle_due(steps, self._setup.config.repair.settle_every):
                    self._entries.append(SettleAt(steps[-1].number, steps[0].time))
            else:
                yield Applied([produced])
        self._waiting.advance(payload.topic, payload.partition, payload.end)
        yield from self._send(sent)

    def take_early(self, payload: LogBatch, now: float) -> list[Emitted]:
        return list(self.take(payload, now, now))

    def finish(self, now: float, hurry: float = 0) -> Iterator[Emitted]:
        """With `hurry`, the queries wait so many seconds less."""
        for query in self._waiting.release(now + hurry):
            yield from self._look_up(query)
        yield from self._send(now)

    def _steps(
        self, entry: Prepared | LoggedJudgement, origin: tuple[str, int, int], produced: float
    ) -> list[Step] | str:
        """Or why it is rejected, which then has changed nothing."""
        if cause := self._setup.faults.cause_of(origin):
            return f"the change met {cause}"
        try:
            return self.ledger.sequence(
                entry.judge if isinstance(entry, LoggedJudgement) else entry, time_at(1000 * produced)
            )
        except InputError as error:
            return str(error)
        except Exception as error:
            self._setup.faults.blame(origin, error)

    def _changes_of(self, batch: LogBatch) -> Changes[RecordCopy | None]:
        """Those to add to."""
        if self._entries and isinstance(last := self._entries[-1], Changes):
            return last
        changes: Changes[RecordCopy | None] = Changes(batch.topic, batch.partition)
        self._entries.append(changes)
        return changes

    def _copy(self, entry: Prepared | LoggedJudgement) -> RecordCopy | None:
        if isinstance(entry, LoggedJudgement):
            return None
        return RecordCopy(entry.record, self.ledger.written(entry.record) if entry.content else None)

    def _look_up(self, query: Query) -> Iterator[Emitted]:
        is_ready = self._waiting.is_ready(query)
        question = answered(lambda: question_of(query, self._questions)) if is_ready else TOO_LATE
        if isinstance(question, dict):  # the ledger alone had the answer
            yield self._replies(query, question)
        elif not query.is_urgent:
            self._entries.append(Lookup(query, question))
        elif not query.record:
            yield Send("route", 0, Lookup(query, question), is_urgent=True)
        elif entry := self.ledger.find(full_name(query.record)):
            # Its last change, or a later one: clearing a judgement can move it to an old vertex.
            needs = max(entry.number, entry.vertex or 0, self._store.count("judged"))
            yield Send("route", 0, Lookup(query, question, needs), is_urgent=True)
        else:
            yield self._replies(query, answer_with(None))

    def _send(self, oldest: float, barrier: Barrier | None = None) -> Iterator[Send]:
        """A batch that needs no matching, such as one of lookups, does not go through the match shards."""
        entries, steps, self._entries, self._to_match = self._entries, self._to_match, [], []
        if not entries:
            return
        serial = self._store.add("serial", 1)
        is_matched = barrier or any(step.profile or step.retired for step in steps)
        shards = self._setup.config.service.shards if is_matched else 0
        for shard in range(shards):
            yield Send("match", shard, MatchRequest(serial, steps, barrier), oldest)
        yield Send("route", 0, Batch(serial, shards, entries), oldest)


def _bare(step: Step) -> Step:
    if (full := step.profile) is None:
        return step
    profile = Profile((), full.clean_sources, full.stands_for, full.marks)
    return Step(
        step.number,
        step.record,
        step.old,
        step.new,
        step.retired,
        profile,
        b"",
        step.barred,
        step.cause,
        step.doublings,
        step.time,
        step.claim,
    )
