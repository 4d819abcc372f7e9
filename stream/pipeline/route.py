"""The route stage: joins the match shards' answers to a batch, and shares it out among the repair shards."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from clustering.inquiry.locate import Locate
from clustering.inquiry.search import Search
from clustering.steps import Found, Step, add_edges
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import Answer, answer_with
from stream.pipeline.faults import answered
from stream.pipeline.groups import Groups
from stream.pipeline.messages import EndRun, Heard, Lap, Lookup, LowerPrior, Matched, Order, Outline, Stepped
from stream.pipeline.meters import Tallier
from stream.pipeline.plan import Task
from stream.pipeline.rejections import unmatched
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Inflow, Output, Site, Stage
from stream.pipeline.stash import Stash

_decode = msgspec.msgpack.Decoder(Outline | Matched | Heard | Lap).decode
_decode_outline = msgspec.msgpack.Decoder(Outline).decode
_decode_matched = msgspec.msgpack.Decoder(Matched).decode

_FAULT_IN_A_SHARD = {"error": "the query met a fault in Onefold, which the log of a worker shows"}


class Poll(Struct, array_like=True):
    """A question that is out with every repair shard."""

    lookup: Lookup
    parts: list[bytes] = []


class Routing(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._store = site, store
        self._shards = site.config.service.repair_shards
        self._groups = Groups(store, self._shards)
        self._polls = store.table(b"f", int, Poll)
        self._replies = Replies(site)
        self._moved = 0

    def start(self) -> None:
        self._stash = Stash(self._store)
        self._tallier = Tallier(self._site, self._store)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        outputs: list[Output] = []
        inflow = Inflow(messages, _decode)
        for message, payload in inflow:
            raw = message.value or b""
            match payload:
                case Outline(serial):
                    self._stash.put(f"{serial}", raw)
                case Matched(serial, shard):
                    self._stash.put(f"{serial} {shard}", raw)
                case Lap() as lap:
                    outputs += self._tallier.hear(lap, self._shards)
                case heard:
                    outputs += self._hear(heard, now)
            while outline := self._next_batch(outputs):
                outputs += self._share_out(outline, now)
        self._stash.keep()
        return inflow.taken, outputs

    def committed(self, now: float) -> None:
        self._tallier.committed()
        self._site.metrics.moved.inc(self._moved)
        self._moved = 0

    def _next_batch(self, outputs: list[Output]) -> Outline | None:
        """The next in order, with its edges, once every match shard has answered.

        What met a fault there is told in `outputs`.
        """
        serial, stash = self._store.count("routed") + 1, self._stash
        if f"{serial}" not in stash:
            return None
        outline = _decode_outline(stash.peek(f"{serial}"))
        keys = [f"{serial} {shard}" for shard in range(outline.shards)]
        if not all(key in stash for key in keys):
            return None
        self._store.add("routed", 1)
        stash.take(f"{serial}")
        answers = [_decode_matched(stash.take(key)) for key in keys]
        outline.comparisons = sum(answer.comparisons for answer in answers)
        outline.cpu_seconds += sum(answer.cpu_seconds for answer in answers)
        faults = {number: cause for answer in answers for number, cause in answer.faults.items()}
        entries, outline.entries = outline.entries, []
        for place, entry in enumerate(entries):
            if isinstance(entry, Stepped):
                entry.found = [_joined(step, answers) for step in entry.steps]
                for step in entry.steps:
                    if cause := faults.get(step.number):
                        outputs.append(unmatched(self._site.dataset, entry.origin, step.record, cause))
            elif isinstance(entry, Lookup) and isinstance(entry.question, Search):
                if not all(place in answer.searched for answer in answers):
                    outputs.append(self._replies(entry.query, _FAULT_IN_A_SHARD))
                    continue
                for answer in answers:
                    entry.question.hear(answer.searched[place])
            outline.entries.append(entry)
        return outline

    def _share_out(self, outline: Outline, now: float) -> list[Output]:
        stepped = [entry for entry in outline.entries if isinstance(entry, Stepped)]
        orders = self._orders()
        increments = [list(zip(entry.steps, entry.found, strict=True)) for entry in stepped]
        for (source, target), vertices in self._groups.connect(increments).items():
            orders[source].exports[target] = vertices
            orders[target].imports.append(source)
            self._moved += len(vertices)
        for entry in outline.entries:
            if isinstance(entry, Stepped):
                step = entry.steps[0]
                home = orders[self._groups.shard(step.new or step.old or 0)]
                for order in orders if step.doublings else ():
                    order.entries.extend([LowerPrior(step.doublings)] * (order is not home))
                home.entries.append(entry)
                share = (outline.comparisons / len(stepped), outline.cpu_seconds / len(stepped))
                if (run := self._tallier.count(entry.produced, *share, entry.records)) is not None:
                    for order in orders:
                        order.entries.append(EndRun(run))
            elif isinstance(entry, Lookup):
                self._ask(entry, orders)
            else:
                for order in orders:
                    order.entries.append(entry)
        return self._send(orders, min((entry.produced for entry in stepped), default=now))

    def _ask(self, lookup: Lookup, orders: list[Order]) -> None:
        """Even "not found" comes from every shard, so that it never precedes the record's tombstone."""
        vertex = lookup.question.vertex if isinstance(lookup.question, Locate) else None
        if vertex or self._shards == 1:
            orders[self._groups.shard(vertex or 0)].entries.append(lookup)
            return
        lookup = replace(lookup, ticket=self._store.add("tickets", 1))
        self._polls.put(lookup.ticket, Poll(lookup))
        for order in orders:
            order.entries.append(lookup)

    def _hear(self, heard: Heard, now: float) -> list[Output]:
        poll = self._polls[heard.ticket]
        poll.parts.append(heard.part)
        self._polls.touch(heard.ticket)
        if len(poll.parts) < self._shards:
            return []
        self._polls.remove(heard.ticket)
        query, question = poll.lookup.query, poll.lookup.question

        def conclude() -> Answer | Locate:
            parts: list[Any] = [msgspec.msgpack.decode(part, type=question.PART) for part in poll.parts]
            found = question.conclude(parts)
            return found if isinstance(found, Locate) else answer_with(found)

        found = answered(conclude) if all(poll.parts) else _FAULT_IN_A_SHARD
        if not isinstance(found, Locate):
            return [self._replies(query, found)]
        self._ask(Lookup(query, found), orders := self._orders())
        return self._send(orders, now)

    def _orders(self) -> list[Order]:
        serial = self._store.add("orders", 1)
        return [Order(serial, {}, [], []) for _ in range(self._shards)]

    def _send(self, orders: list[Order], oldest: float) -> list[Output]:
        return [
            Output(self._site.dataset.topic("repair"), None, msgspec.msgpack.encode(order), shard, oldest)
            for shard, order in enumerate(orders)
            if order.exports or order.imports or order.entries
        ]


def _joined(step: Step, answers: list[Matched]) -> Found:
    if step.profile is None:
        return Found()
    parts = [answer.found[step.number] for answer in answers if step.number in answer.found]
    edges = add_edges({}, (edge for part in parts for edge in (part.edges or {}).items()))
    return Found(edges, [group for part in parts for group in part.revised])
