"""The route stage: joins the match shards' answers to a batch, and shares it out among the repair shards."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from clustering.steps import Found
from clustering.storage.store import Store
from stream.broker.reader import Message
from stream.formats.queries import Query, answer_with
from stream.pipeline.groups import Groups
from stream.pipeline.messages import Heard, Lookup, LowerPrior, Matched, Order, Outline, Seek, Stepped
from stream.pipeline.plan import Task
from stream.pipeline.replies import Replies
from stream.pipeline.stage import Output, Site, Stage, for_one_step
from stream.pipeline.stash import Stash

_decode = msgspec.msgpack.Decoder(Outline | Matched | Heard).decode
_decode_outline = msgspec.msgpack.Decoder(Outline).decode
_decode_matched = msgspec.msgpack.Decoder(Matched).decode


class Search(Struct, array_like=True):
    """A query by entity id. Each shard knows only the merges that it made, so it may take several rounds."""

    query: Query
    id: str
    unheard: int
    best: Heard | None = None


class Routing(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._store = site, store
        self._shards = site.config.service.repair_shards
        self._groups = Groups(store, self._shards)
        self._searches = store.table(b"f", int, Search)
        self._replies = Replies(site)
        self._moved = 0

    def start(self) -> None:
        self._stash = Stash(self._store)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        outputs: list[Output] = []
        taken = 0
        for taken, message in for_one_step(messages):  # noqa: B007
            match _decode(raw := message.value or b""):
                case Outline(serial):
                    self._stash.put(f"{serial}", raw)
                case Matched(serial, shard):
                    self._stash.put(f"{serial} {shard}", raw)
                case heard:
                    outputs += self._hear(heard, now)
            while outline := self._next_batch():
                outputs += self._share_out(outline, now)
        self._stash.keep()
        return taken, outputs

    def committed(self, now: float) -> None:
        self._site.metrics.moved.inc(self._moved)
        self._moved = 0

    def _next_batch(self) -> Outline | None:
        """The next in order, with its edges, once every match shard has answered."""
        serial, stash = self._store.count("routed") + 1, self._stash
        if f"{serial}" not in stash:
            return None
        outline = _decode_outline(stash.peek(f"{serial}"))
        keys = [f"{serial} {shard}" for shard in range(outline.shards)]
        if not all(key in stash for key in keys):
            return None
        self._store.add("routed", 1)
        stash.take(f"{serial}")
        answers = [_decode_matched(stash.take(key)).found for key in keys]
        for entry in outline.entries:
            if isinstance(entry, Stepped) and entry.step.profile:
                parts = [found[entry.step.number] for found in answers if entry.step.number in found]
                edges = {other: score for part in parts for other, score in (part.edges or {}).items()}
                entry.found = Found(edges, [group for part in parts for group in part.revised])
        return outline

    def _share_out(self, outline: Outline, now: float) -> list[Output]:
        steps = [entry for entry in outline.entries if isinstance(entry, Stepped)]
        orders = self._orders()
        for (source, target), vertices in self._groups.connect([(s.step, s.found) for s in steps]).items():
            orders[source].exports[target] = vertices
            orders[target].imports.append(source)
            self._moved += len(vertices)
        for entry in outline.entries:
            if isinstance(entry, Stepped):
                home = orders[self._groups.shard(entry.step.new or entry.step.old or 0)]
                for order in orders if entry.step.doublings else ():
                    order.entries.extend([LowerPrior(entry.step.doublings)] * (order is not home))
                home.entries.append(entry)
            elif isinstance(entry, Lookup) and entry.vertex is not None:
                orders[self._groups.shard(entry.vertex)].entries.append(entry)
            else:
                # "Not found" also comes from every shard, so that it never precedes the record's tombstone.
                shared = (
                    self._seek(entry.query, entry.query.entity or "") if isinstance(entry, Lookup) else entry
                )
                for order in orders:
                    order.entries.append(shared)
        return self._send(orders, min((step.produced for step in steps), default=now))

    def _seek(self, query: Query, id: str) -> Seek:
        ticket = self._store.add("tickets", 1)
        self._searches.put(ticket, Search(query, id, self._shards))
        return Seek(ticket, id, query.cursor)

    def _hear(self, heard: Heard, now: float) -> list[Output]:
        search = self._searches[heard.ticket]
        search.unheard -= 1
        if heard.entity or heard.leads_to != search.id:  # at most one shard knows an id
            search.best = heard
        self._searches.touch(heard.ticket)
        if search.unheard:
            return []
        self._searches.remove(heard.ticket)
        if search.best is None or search.best.entity:
            return [self._replies(search.query, answer_with(search.best.entity if search.best else None))]
        orders, seek = self._orders(), self._seek(search.query, search.best.leads_to)
        for order in orders:
            order.entries.append(seek)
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
