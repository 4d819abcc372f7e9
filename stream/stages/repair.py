"""The repair stage: one shard's groups of the graph, and their entities."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.naming import Naming
from onefold.clustering.entities.transfer import ClusterRow, Row, VertexRow, put_in, take_out
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.questions import answer_alone
from onefold.clustering.queries.view import View
from onefold.clustering.repair.repairer import Repairer
from onefold.clustering.steps import Found, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.events.queries import answer_with
from onefold.stream.kafka.transactions import Output
from onefold.stream.stages.faults import InShard, answered
from onefold.stream.stages.idle import IdleSettle
from onefold.stream.stages.messages import (
    Barrier,
    BatchEntry,
    Increment,
    Lookup,
    LowerPrior,
    PartialAnswer,
    RepairRequest,
    SettleAt,
    Transfer,
)
from onefold.stream.stages.pending import Pending
from onefold.stream.stages.publisher import Publisher
from onefold.stream.stages.rejections import unmatched
from onefold.stream.stages.replica import RecordCopy, Replica
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.republisher import Republisher
from onefold.stream.stages.stage import Applied, Emitted, Send, Setup, Stage

TRANSFER_BYTES = 512 << 10  # in one part

_encode = msgspec.msgpack.encode
_decode_row = msgspec.msgpack.Decoder(Row | RecordCopy).decode


class Repairing(Stage):
    """It carries out requests in turn. Each shard sends before it waits, so none waits for ever."""

    takes = RepairRequest | Transfer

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

    def start(self) -> None:
        setup = self._setup
        self._pending = Pending(self._store, self.takes)
        self._republisher = Republisher(setup.dataset, setup.published_to(), self._directory, self._publisher)

    @property
    def is_ready(self) -> bool:
        return not self._republisher.is_behind

    def take(self, payload: RepairRequest | Transfer, sent: float, now: float) -> Iterator[Emitted]:
        pending = self._pending
        if isinstance(payload, Transfer):
            pending.put(_transfer_key(payload.serial, payload.sender, payload.index), payload)
        else:
            pending.put(f"request {payload.serial:016}", payload)
        while key := pending.first("request"):
            request: RepairRequest = pending.peek(key)
            if request.exports and self._store.count("exported") != request.serial:
                self._store.counts.put("exported", request.serial)
                yield from self._export(request)
            awaited = [part for sender in request.imports for part in self._awaited(request.serial, sender)]
            if not all(part in pending for part in awaited):
                return
            pending.take(key)
            yield from self._import(list(map(pending.take, awaited)))
            for are_changes, entries in groupby(request.entries, lambda entry: isinstance(entry, Increment)):
                if are_changes:
                    yield from self._repair_all([e for e in entries if isinstance(e, Increment)], now)
                else:
                    yield from (emitted for entry in entries for emitted in self._apply(entry))

    def finish(self, now: float) -> Iterator[Emitted]:
        if self._republisher.is_behind:
            yield from self._republisher.page()
            return
        self._pending.keep()
        yield from self._publisher.flush()
        yield from self._idle_settle.request(now)

    def _apply(self, entry: BatchEntry | LowerPrior) -> Iterator[Emitted]:
        attempt = self._setup.faults.attempt
        match entry:
            case SettleAt(number):
                settle = partial(self._publisher.publish, self._repairer.settle(number))
                yield from attempt(InShard("settle", self._shard, number), settle, lambda _: [])
            case LowerPrior(doublings, number):
                self._repairer.lower_prior(doublings, number)
            case Lookup(query, question, 0):
                yield self._replies(query, answered(lambda: answer_with(answer_alone(question, self._view))))
            case Lookup(_, question, ticket):
                part = answered(lambda: _encode(question.look(self._view)))
                yield Send("route", 0, PartialAnswer(ticket, part if isinstance(part, bytes) else b""))
            case Barrier():
                yield entry

    def _repair_all(self, entries: list[Increment], now: float) -> Iterator[Emitted]:
        culprit = InShard("repair all", self._shard, entries[0].steps[0].number)
        yield from self._setup.faults.attempt(
            culprit,
            partial(self._repair, entries),
            lambda _: [o for e in entries for o in self._repair_one(e)],
        )
        self._idle_settle.note_change(now)
        yield from (Applied(entry.produced) for entry in entries)

    def _repair_one(self, entry: Increment) -> list[Output]:
        """After a fault in a batch, to find which increment has it."""
        culprit = InShard("repair", self._shard, entry.steps[0].number)
        return self._setup.faults.attempt(
            culprit, partial(self._repair, [entry]), partial(self._set_apart, entry)
        )

    def _repair(self, entries: list[Increment]) -> list[Output]:
        outcomes, outputs = self._repairer.repair([(e.steps, e.found) for e in entries]), list[Output]()
        for entry, outcome in zip(entries, outcomes, strict=True):
            if entry.copy:
                self._replica.put(entry.copy)
            outputs += self._publisher.publish([outcome])
        return outputs

    def _set_apart(self, entry: Increment, cause: str) -> list[Output]:
        """After a fault, the record is placed with no edges and no values."""
        copy = entry.copy
        if copy and copy.written:
            copy = replace(copy, written=copy.written._replace(fields={}))
        found = [Found(b"" if step.profile else None) for step in entry.steps]
        told = unmatched(self._setup.dataset, entry.origin, entry.steps[0].record, cause)
        return [*self._repair([replace(entry, copy=copy, found=found)]), told]

    def _export(self, request: RepairRequest) -> Iterator[Emitted]:
        yield from self._publisher.flush()
        self._view.goldens.forget()
        for target, vertices in request.exports.items():
            parts: list[list[Raw]] = [[]]
            self._repairer.topology.drop(vertices)
            size, rows = 0, take_out(self._directory, vertices)
            for row in map(_encode, [*rows, *self._replica.take_out(rows)]):
                if size + len(row) > TRANSFER_BYTES and size:
                    parts.append([])
                    size = 0
                parts[-1].append(Raw(row))
                size += len(row)
            topics = self._republisher.identities
            for index, part in enumerate(parts):
                yield Send(
                    "repair", target, Transfer(request.serial, self._shard, index, len(parts), part, topics)
                )

    def _awaited(self, serial: int, sender: int) -> list[str]:
        """The keys of a transfer's parts, as far as is known."""
        first = _transfer_key(serial, sender, 0)
        count = self._pending.peek(first).count if first in self._pending else 1
        return [_transfer_key(serial, sender, index) for index in range(count)]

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
        for own, part in zip(arrived, parts, strict=True):
            ids = [row.id for row in own if isinstance(row, ClusterRow)]
            yield from self._republisher.arrived(ids, part.published_to)


def _transfer_key(serial: int, sender: int, index: int) -> str:
    return f"transfer {serial} {sender} {index}"
