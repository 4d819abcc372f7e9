"""The repair stage: one shard's groups of the graph, and their entities."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeAlias

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from onefold.clustering.edges import Edges
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.naming import Naming
from onefold.clustering.entities.transfer import ClusterRow, Row, VertexRow, placed_in, put_in, take_out
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.locate import Locate
from onefold.clustering.queries.questions import Question, answer_alone
from onefold.clustering.queries.view import View
from onefold.clustering.repair.repairer import Increment, Repairer
from onefold.clustering.steps import Found, Outcome, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.events.queries import answer_with
from onefold.stream.kafka.transactions import Output
from onefold.stream.stages.faults import InShard, answered
from onefold.stream.stages.idle import IdleSettle
from onefold.stream.stages.messages import (
    Changes,
    Lookup,
    PartialAnswer,
    RepairRequest,
    SettleAt,
    Transfer,
)
from onefold.stream.stages.publisher import Publisher
from onefold.stream.stages.rejections import unmatched
from onefold.stream.stages.replica import RecordCopy, Replica
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.republisher import Republisher
from onefold.stream.stages.stage import Applied, Emitted, NotYet, Send, Setup, Stage

Copy: TypeAlias = RecordCopy | None
Request: TypeAlias = RepairRequest[Copy]

TRANSFER_BYTES = 512 << 10  # in one part
INDEX_PAGES = 8  # for each step, while the text index is made again

_NONE: list[dict[int, Edges]] = []
_encode = msgspec.msgpack.encode
_decode_row = msgspec.msgpack.Decoder(Row | RecordCopy).decode


class Repairing(Stage):
    """It carries out requests in turn. Each shard sends before it waits, so none waits for ever."""

    takes = Request | Transfer | Lookup

    def __init__(self, setup: Setup, store: Store, shard: int, replica: Replica) -> None:
        self._setup, self._store, self._shard, self._replica = setup, store, shard, replica
        self.tally = Tally()
        config, scorer = setup.config, make_scorer(setup.config)
        self._directory = directory = Directory(store)
        self._repairer = Repairer(
            config.repair,
            scorer.affinities,
            directory.graph,
            directory.clustering,
            Naming(directory),
            self.tally,
        )
        self._view = View(config, scorer, directory, self._repairer, replica.written)
        self._publisher = Publisher(setup.dataset, self._view)
        self._idle_settle = IdleSettle(setup, self._repairer)
        self._replies = Replies(setup)
        self._transfers: dict[tuple[int, int], dict[int, Transfer]] = {}  # by serial and sender, and index

    def start(self) -> None:
        setup, _ = self._setup, self._repairer.topology.net  # makes the derived files now
        self._view.text.keep_up(INDEX_PAGES)
        self._republisher = Republisher(setup.dataset, setup.published_to(), self._directory, self._publisher)

    @property
    def is_ready(self) -> bool:
        return not self._republisher.is_behind

    def take(self, payload: Request | Transfer | Lookup, sent: float, now: float) -> Iterator[Emitted]:
        if isinstance(payload, Transfer):  # it always comes after its request, which has had it
            self._transfers.pop((payload.serial, payload.sender), None)
        elif isinstance(payload, Lookup):
            yield self._look_up(payload)
        else:
            yield from self._carry_out(payload, now)

    def take_early(self, payload: Transfer | Lookup, now: float) -> list[Emitted] | None:
        if isinstance(payload, Transfer):
            self._transfers.setdefault((payload.serial, payload.sender), {})[payload.index] = payload
            return None
        is_due = payload.needs <= self._store.count("repaired")
        # What is not here may be on its way, so "not found" must wait its turn.
        is_sure = self._setup.config.service.repair_shards == 1 or self._holds(payload.question)
        return [self._look_up(payload)] if is_due and is_sure else None

    def finish(self, now: float) -> Iterator[Emitted]:
        self._view.text.keep_up(INDEX_PAGES)
        self._view.text.erase(before=now - self._setup.config.service.compact_seconds / 2)
        if self._republisher.is_behind:
            yield self._republisher.page()
        else:
            yield self._publisher.flush() + self._idle_settle.request(now)

    def _carry_out(self, request: Request, now: float) -> Iterator[Emitted]:
        if request.exports and self._store.count("exported") != request.serial:
            self._store.counts.put("exported", request.serial)
            yield from self._export(request)
        arrived = [self._transfers.get((request.serial, sender), {}) for sender in request.imports]
        if not all(0 in parts and len(parts) == parts[0].count for parts in arrived):
            yield NotYet()
            return
        yield from self._import([part for parts in arrived for part in parts.values()])
        for entry in request.entries:
            if isinstance(entry, Changes):
                yield from self._repair_all(entry, now)
            elif isinstance(entry, SettleAt):
                settle = partial(self._publisher.publish, self._repairer.settle(entry.number, entry.time))
                yield self._setup.faults.attempt(
                    InShard("settle", self._shard, entry.number), settle, lambda _: []
                )
            else:
                yield self._look_up(entry) if isinstance(entry, Lookup) else entry

    def _holds(self, question: Question) -> bool:
        if not isinstance(question, Locate):
            return False
        if question.vertex:
            return self._view.vertices.find(question.vertex) is not None
        return self._view.clusters.find(self._directory.follow(question.id)) is not None

    def _look_up(self, lookup: Lookup) -> Emitted:
        question = lookup.question
        if not lookup.ticket:
            return self._replies(
                lookup.query, answered(lambda: answer_with(answer_alone(question, self._view)))
            )
        part = answered(lambda: _encode(question.look(self._view)))
        answer = PartialAnswer(lookup.ticket, part if isinstance(part, bytes) else b"", self._holds(question))
        return Send("route", 0, answer, is_urgent=True)

    def _repair_all(self, changes: Changes[Copy], now: float) -> Iterator[Emitted]:
        steps, spans = changes.steps, changes.spans()
        found = [
            Found(edges, changes.revised.get(s.number, _NONE) if s.record else _NONE)
            for s, edges in zip(steps, changes.edges, strict=True)
        ]
        increments = [(steps[span], found[span]) for span in spans]
        yield self._setup.faults.attempt(
            InShard("repair all", self._shard, steps[0].number),
            partial(self._repair, increments, changes.copies),
            lambda _: [o for at, each in enumerate(increments) for o in self._repair_one(each, changes, at)],
        )
        self._view.text.follow(steps)
        self._store.counts.put("repaired", steps[-1].number)
        self._idle_settle.note_change(now)
        yield Applied(
            [time for time, span in zip(changes.produced, spans, strict=True) if steps[span.start].record]
        )

    def _repair_one(self, increment: Increment, changes: Changes[Copy], at: int) -> list[Output]:
        """After a fault in a batch, to find which increment has it. That one gets no edges or fields."""
        steps, copy = increment[0], changes.copies[at]

        def set_apart(cause: str) -> list[Output]:
            blank = replace(copy, written=replace(copy.written, fields={})) if copy and copy.written else copy
            told = unmatched(self._setup.dataset, changes.origin(at), steps[0].record, cause)
            return [*self._repair([(steps, [Found(b"")] * len(steps))], [blank]), told]

        culprit = InShard("repair", self._shard, steps[0].number)
        return self._setup.faults.attempt(culprit, partial(self._repair, [increment], [copy]), set_apart)

    def _repair(self, increments: Sequence[Increment], copies: list[Copy]) -> list[Output]:
        def outcomes() -> Iterator[Outcome]:
            for copy, outcome in zip(copies, self._repairer.repair(increments), strict=True):
                if copy:
                    self._replica.put(copy)
                yield outcome

        return self._publisher.publish(outcomes())

    def _export(self, request: Request) -> Iterator[Emitted]:
        yield self._publisher.flush()
        for target, vertices in request.exports.items():
            parts: list[list[Raw]] = [[]]
            self._repairer.topology.drop(vertices)
            size, rows = 0, take_out(self._directory, vertices)
            self._view.goldens.forget(row.id for row in rows if isinstance(row, ClusterRow))
            self._view.text.update(set(placed_in(rows)), {})
            for row in map(_encode, [*rows, *self._replica.take_out(rows)]):
                if size + len(row) > TRANSFER_BYTES and size:
                    parts.append([])
                    size = 0
                parts[-1].append(Raw(row))
                size += len(row)
            topics = self._republisher.identities
            for index, part in enumerate(parts):
                transfer = Transfer(request.serial, self._shard, index, len(parts), part, topics)
                yield Send("repair", target, transfer, is_urgent=True)

    def _import(self, parts: list[Transfer]) -> Iterator[Output]:
        if not parts:
            return
        topology, arrived = self._repairer.topology, [list(map(_decode_row, part.rows)) for part in parts]
        rows = [row for own in arrived for row in own]
        topology.changing()
        put_in(self._directory, [row for row in rows if not isinstance(row, RecordCopy)])
        topology.add(
            [(row.id, row.row) for row in rows if isinstance(row, ClusterRow)],
            [(row.vertex, row.row) for row in rows if isinstance(row, VertexRow)],
        )
        for row in rows:
            if isinstance(row, RecordCopy):
                self._replica.put(row)
        self._view.text.update(set(), placed_in(rows))
        for own, part in zip(arrived, parts, strict=True):
            ids = [row.id for row in own if isinstance(row, ClusterRow)]
            yield from self._republisher.arrived(ids, part.published_to)
