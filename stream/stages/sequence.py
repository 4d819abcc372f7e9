"""The sequence stage: numbers the changes, and sends each batch to every match shard."""

from collections.abc import Iterator

from msgspec.structs import replace

from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.questions import Questions
from onefold.clustering.queries.search import Search
from onefold.clustering.records.changes import Settle
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.steps import Prepared, Step, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.events.queries import TOO_LATE, Query, question_of
from onefold.stream.stages.faults import answered
from onefold.stream.stages.messages import (
    Barrier,
    Batch,
    BatchEntry,
    Increment,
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
    takes = LogBatch | Barrier

    def __init__(self, setup: Setup, store: Store) -> None:
        self._setup, self._store, config = setup, store, setup.config
        self.tally = Tally()
        scorer = make_scorer(config)
        prepare = Preparer(config, scorer)
        self.ledger = Ledger(config, prepare, store, self.tally)
        self._questions = Questions(config, scorer, prepare, self.ledger)
        self._replies = Replies(setup)
        # The batch that is being put together.
        self._entries: list[BatchEntry] = []
        self._to_match: list[Step] = []

    def start(self) -> None:
        self._waiting = WaitingQueries(self._store, self._setup.config.service.query_wait_seconds)

    def take(self, payload: LogBatch | Barrier, sent: float, now: float) -> Iterator[Emitted]:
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
                self._entries.append(SettleAt(self.ledger.number))
            else:
                yield from self._number(entry, produced, Original(payload.topic, payload.partition, offset))
        self._waiting.advance(payload.topic, payload.partition, payload.end)
        yield from self._send(sent)

    def finish(self, now: float) -> Iterator[Emitted]:
        for query in self._waiting.release(now):
            yield from self._look_up(query)
        yield from self._send(now)

    def _number(
        self, entry: Prepared | LoggedJudgement, produced: float, origin: Original
    ) -> Iterator[Emitted]:
        steps = self._setup.faults.attempt(
            origin, lambda: self._steps(entry), lambda cause: f"the change met {cause}"
        )
        if isinstance(steps, str):
            quoted = entry.message if isinstance(entry, LoggedJudgement) else restated(origin, entry)
            yield rejection(self._setup.dataset, quoted, steps)
        if isinstance(steps, str) or not steps:
            yield Applied(produced)
            return
        self._to_match += [step for step in steps if step.profile or step.retired]
        self._entries.append(Increment(list(map(_bare, steps)), self._copy(entry), produced, origin))
        if any(step.number % self._setup.config.repair.settle_every == 0 for step in steps):
            self._entries.append(SettleAt(steps[-1].number))

    def _steps(self, entry: Prepared | LoggedJudgement) -> list[Step] | str:
        """Or why the ledger refuses it, which then has changed nothing."""
        try:
            return self.ledger.sequence(entry.judge if isinstance(entry, LoggedJudgement) else entry)
        except InputError as error:
            return str(error)

    def _copy(self, entry: Prepared | LoggedJudgement) -> RecordCopy | None:
        if isinstance(entry, LoggedJudgement):
            return None
        return RecordCopy(entry.record, self.ledger.written(entry.record) if entry.content else None)

    def _look_up(self, query: Query) -> Iterator[Emitted]:
        is_ready = self._waiting.is_ready(query)
        question = answered(lambda: question_of(query, self._questions)) if is_ready else TOO_LATE
        if isinstance(question, dict):  # the ledger alone had the answer
            yield self._replies(query, question)
        else:
            self._entries.append(Lookup(query, question))

    def _send(self, oldest: float, barrier: Barrier | None = None) -> Iterator[Send]:
        """A batch that needs no matching, such as one of lookups, does not go through the match shards."""
        entries, steps, self._entries, self._to_match = self._entries, self._to_match, [], []
        if not entries:
            return
        serial = self._store.add("serial", 1)
        searches = {
            place: entry.question.profile
            for place, entry in enumerate(entries)
            if isinstance(entry, Lookup) and isinstance(entry.question, Search)
        }
        shards = self._setup.config.service.shards if steps or searches or barrier else 0
        for shard in range(shards):
            yield Send("match", shard, MatchRequest(serial, steps, searches, barrier), oldest)
        yield Send("route", 0, Batch(serial, shards, entries), oldest)


def _bare(step: Step) -> Step:
    return replace(step, profile=replace(step.profile, values=()), packed=b"") if step.profile else step
