"""The repair stage: one shard's groups of the graph, and their entities."""

import time
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Raw

from clustering.inquiry.asker import answer_alone
from clustering.inquiry.view import View
from clustering.matching.scorers import make_scorer
from clustering.repair.repairer import Repairer
from clustering.repair.transfer import Row, put_in, take_out
from clustering.steps import Tally
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import answer_with
from stream.pipeline.idle import IdleSettle
from stream.pipeline.messages import EndRun, Heard, Lookup, LowerPrior, Order, Parcel, SettleAt, Stepped
from stream.pipeline.meters import Stopwatch
from stream.pipeline.plan import Task
from stream.pipeline.publisher import Publisher
from stream.pipeline.replica import Held, Replica
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Output, Site, Stage, for_one_step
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
        self._stash = Stash(self._store)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        began = time.perf_counter()
        outputs: list[Output] = []
        taken = 0
        for taken, message in for_one_step(messages):  # noqa: B007
            match _decode(raw := message.value or b""):
                case Parcel(serial, sender, index):
                    self._stash.put(f"parcel {serial} {sender} {index}", raw)
                case order:
                    self._stash.put(f"order {order.serial:016}", raw)
            outputs += self._carry_out_orders()
        self._stash.keep()
        outputs += self._publisher.flush()
        outputs += map(self._to_route, self._stopwatch.laps())
        self._tally.repair_seconds += time.perf_counter() - began
        return taken, outputs + self._idle_settle(bool(self._produced), now)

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
            for parcel in parcels:
                rows = list(map(_decode_row, _decode_parcel(stash.take(parcel)).rows))
                put_in(self._repairer, [row for row in rows if not isinstance(row, Held)])
                self._replica.put(*(row for row in rows if isinstance(row, Held)))
            for entry in order.entries:
                yield from self._apply(entry)

    def _parcels(self, serial: int, sender: int) -> list[str]:
        """The keys of those that are awaited, as far as is known."""
        first = f"parcel {serial} {sender} 0"
        count = _decode_parcel(self._stash.peek(first)).count if first in self._stash else 1
        return [f"parcel {serial} {sender} {index}" for index in range(count)]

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
            parcel = Parcel(serial, self._task.partition, index, len(chunks), rows)
            yield Output(self._task.inbox, None, _encode(parcel), target)

    def _apply(self, entry: Stepped | SettleAt | LowerPrior | Lookup | EndRun) -> list[Output]:
        repairer = self._repairer
        match entry:
            case Stepped(steps, held, produced, _, found):
                began = time.thread_time()
                if held:
                    self._replica.put(held)
                outputs = self._publisher.publish([repairer.repair(list(zip(steps, found, strict=True)))])
                self._produced.append(produced)
                self._stopwatch.note(produced, time.thread_time() - began)
                return outputs
            case EndRun(run):
                self._stopwatch.end(run, repairer.directory.count)
                return []
            case SettleAt(number):
                return self._publisher.publish(repairer.settle(number))
            case LowerPrior(doublings):
                repairer.lower_prior(doublings)
                return []
            case Lookup(query, question, ticket):
                if not ticket:
                    return [self._replies(query, answer_with(answer_alone(question, self._view)))]
                return [self._to_route(Heard(ticket, _encode(question.look(self._view))))]

    def _to_route(self, message: object) -> Output:
        return Output(self._site.dataset.topic("route"), None, _encode(message), 0)
