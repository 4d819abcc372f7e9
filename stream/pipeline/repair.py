"""The repair stage: one shard's groups of the graph, and their entities."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from clustering.inquiry.asker import answer_alone
from clustering.inquiry.view import View
from clustering.matching.scorers import make_scorer
from clustering.repair.repairer import Repairer
from clustering.repair.transfer import ClusterRow, Row, put_in, take_out
from clustering.steps import Found, Tally
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import answer_with
from stream.pipeline.faults import answered
from stream.pipeline.idle import IdleSettle
from stream.pipeline.messages import EndRun, Heard, Lookup, LowerPrior, Order, Parcel, SettleAt, Stepped
from stream.pipeline.meters import Stopwatch
from stream.pipeline.plan import Task
from stream.pipeline.publisher import Publisher
from stream.pipeline.rejections import unmatched
from stream.pipeline.replica import Held, Replica
from stream.pipeline.replies import Replies
from stream.pipeline.republisher import Republisher
from stream.pipeline.stage import Inflow, Output, Site, Stage
from stream.pipeline.stash import Stash

PARCEL_BYTES = 512 << 10

_encode = msgspec.msgpack.encode
_decode = msgspec.msgpack.Decoder(Order | Parcel).decode
_decode_order = msgspec.msgpack.Decoder(Order).decode
_decode_parcel = msgspec.msgpack.Decoder(Parcel).decode
_decode_row = msgspec.msgpack.Decoder(Row | Held).decode


class Repairing(Stage):
    """It carries out orders in turn. Each shard sends before it waits, so none waits for ever."""

    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._task, self._store = site, task, store
        self._tally = Tally()
        scorer = make_scorer(site.config)
        self._repairer = Repairer(site.config.repair, scorer.affinity, store, self._tally)
        self._replica = Replica(store)
        self._view = View(site.config, scorer, self._repairer, self._replica.written)
        self._publisher = Publisher(site.dataset, self._view)
        self._idle_settle = IdleSettle(site, self._repairer.directory)
        self._replies = Replies(site)
        self._stopwatch = Stopwatch(store)
        self._produced: list[float] = []

    def start(self) -> None:
        site, self._stash = self._site, Stash(self._store)
        self._republisher = Republisher(site.dataset, site.topics, self._repairer.directory, self._publisher)

    @property
    def is_ready(self) -> bool:
        return not self._republisher.is_behind

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        if self._republisher.is_behind:
            return 0, self._republisher.page()
        began = time.perf_counter()
        outputs: list[Output] = []
        inflow = Inflow(messages, _decode)
        for message, payload in inflow:
            raw = message.value or b""
            match payload:
                case Parcel(serial, sender, index):
                    self._stash.put(f"parcel {serial} {sender} {index}", raw)
                case order:
                    self._stash.put(f"order {order.serial:016}", raw)
            outputs += self._carry_out_orders()
        self._stash.keep()
        outputs += self._publisher.flush()
        outputs += map(self._to_route, self._stopwatch.laps())
        self._tally.repair_seconds += time.perf_counter() - began
        return inflow.taken, outputs + self._idle_settle(bool(self._produced), now)

    def committed(self, now: float) -> None:
        self._site.metrics.count(self._tally)
        self._site.metrics.hold(self._task.name, entities=self._repairer.directory)
        self._site.metrics.observe(self._produced, now)

    def _carry_out_orders(self) -> Iterator[Output]:
        stash = self._stash
        while key := stash.first("order"):
            order = _decode_order(stash.peek(key))
            if order.exports and self._store.count("exported") != order.serial:
                self._store.counts.put("exported", order.serial)
                yield from self._publisher.flush()
                self._view.goldens.forget()
                for target, vertices in order.exports.items():
                    yield from self._export(order.serial, target, vertices)
            parcels = [key for sender in order.imports for key in self._parcels(order.serial, sender)]
            if not all(parcel in stash for parcel in parcels):
                return
            stash.take(key)
            yield from self._import([_decode_parcel(stash.take(parcel)) for parcel in parcels])
            for entry in order.entries:
                yield from self._apply(entry)

    def _parcels(self, serial: int, sender: int) -> list[str]:
        """The keys of those that are awaited, as far as is known."""
        first = f"parcel {serial} {sender} 0"
        count = _decode_parcel(self._stash.peek(first)).count if first in self._stash else 1
        return [f"parcel {serial} {sender} {index}" for index in range(count)]

    def _import(self, parcels: list[Parcel]) -> Iterator[Output]:
        arrived = []
        for parcel in parcels:
            rows = list(map(_decode_row, parcel.rows))
            put_in(self._repairer, [row for row in rows if not isinstance(row, Held)])
            self._replica.put(*(row for row in rows if isinstance(row, Held)))
            arrived.append(([row.id for row in rows if isinstance(row, ClusterRow)], parcel.published_to))
        for ids, published_to in arrived:
            yield from self._republisher.arrived(ids, published_to)

    def _export(self, serial: int, target: int, vertices: list[int]) -> Iterator[Output]:
        chunks: list[list[Raw]] = [[]]
        size = 0
        graph = take_out(self._repairer, vertices)
        for row in map(_encode, [*graph, *self._replica.take_out(graph)]):
            if size + len(row) > PARCEL_BYTES and size:
                chunks.append([])
                size = 0
            chunks[-1].append(Raw(row))
            size += len(row)
        for index, rows in enumerate(chunks):
            parcel = Parcel(
                serial, self._task.partition, index, len(chunks), rows, self._republisher.identities
            )
            yield Output(self._task.inbox, None, _encode(parcel), target)

    def _apply(self, entry: Stepped | SettleAt | LowerPrior | Lookup | EndRun) -> list[Output]:
        repairer, faults = self._repairer, self._site.faults
        match entry:
            case Stepped(steps, _, produced):
                began, culprit = time.thread_time(), (self._task.name, steps[0].number)
                outputs = faults.attempt(
                    culprit, partial(self._repair, entry), partial(self._set_apart, entry)
                )
                self._produced.append(produced)
                self._stopwatch.note(produced, time.thread_time() - began)
                return outputs
            case EndRun(run):
                self._stopwatch.end(run, repairer.directory.count)
                return []
            case SettleAt(number):
                settle = partial(self._publisher.publish, repairer.settle(number))
                return faults.attempt((self._task.name, "settle", number), settle, lambda _: [])
            case LowerPrior(doublings):
                repairer.lower_prior(doublings)
                return []
            case Lookup(query, question, ticket):
                if not ticket:
                    body = answered(lambda: answer_with(answer_alone(question, self._view)))
                    return [self._replies(query, body)]
                part = answered(lambda: _encode(question.look(self._view)))
                return [self._to_route(Heard(ticket, part if isinstance(part, bytes) else b""))]

    def _repair(self, entry: Stepped) -> list[Output]:
        if entry.held:
            self._replica.put(entry.held)
        increment = list(zip(entry.steps, entry.found, strict=True))
        return self._publisher.publish([self._repairer.repair(increment)])

    def _set_apart(self, entry: Stepped, cause: str) -> list[Output]:
        """After a fault, the record is placed with no edges and no values."""
        held = entry.held and replace(entry.held, written=entry.held.written and (entry.held.written[0], {}))
        found = [Found({} if step.profile else None) for step in entry.steps]
        told = unmatched(self._site.dataset, entry.origin, entry.steps[0].record, cause)
        return [*self._repair(replace(entry, held=held, found=found)), told]

    def _to_route(self, message: object) -> Output:
        return Output(self._site.dataset.topic("route"), None, _encode(message), 0)
