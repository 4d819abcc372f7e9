"""The route stage: joins the match shards' answers to a batch, and shares it out among the repair shards."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.queries.locate import Locate
from onefold.clustering.queries.search import Search
from onefold.clustering.steps import Found, Step, Tally
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.queries import Answer, answer_with
from onefold.stream.stages.faults import answered
from onefold.stream.stages.groups import Groups
from onefold.stream.stages.messages import (
    Batch,
    Increment,
    Lookup,
    LowerPrior,
    MatchResult,
    PartialAnswer,
    RepairRequest,
)
from onefold.stream.stages.pending import Pending
from onefold.stream.stages.rejections import unmatched
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.stage import Emitted, Send, Setup, Stage

_FAULT_IN_A_SHARD = {"error": "the query met a fault in Onefold, which the log of a worker shows"}


class OpenQuery(Struct, array_like=True):
    """A question that is out with every repair shard."""

    lookup: Lookup
    parts: list[bytes] = []


class Routing(Stage):
    takes = Batch | MatchResult | PartialAnswer

    def __init__(self, setup: Setup, store: Store) -> None:
        self._setup, self._store = setup, store
        self.tally = Tally()
        self._shards = setup.config.service.repair_shards
        self._groups = Groups(store, self._shards)
        self._open = store.table(Tables.OPEN_QUERIES, int, OpenQuery)
        self._replies = Replies(setup)

    def start(self) -> None:
        self._pending = Pending(self._store, self.takes)

    def take(
        self, payload: Batch | MatchResult | PartialAnswer, sent: float, now: float
    ) -> Iterator[Emitted]:
        match payload:
            case Batch(serial):
                self._pending.put(f"{serial}", payload)
            case MatchResult(serial, shard):
                self._pending.put(f"{serial} {shard}", payload)
            case PartialAnswer():
                yield from self._gather(payload, now)
        while keys := self._next_batch():
            self._store.add("routed", 1)
            batch, *results = map(self._pending.take, keys)
            yield from self._fill_in(batch, results)
            yield from self._share_out(batch, now)

    def finish(self, now: float) -> Iterator[Emitted]:
        self._pending.keep()
        yield from ()

    def _next_batch(self) -> list[str]:
        """The keys of the next batch and its results, once every match shard has answered."""
        serial = self._store.count("routed") + 1
        if f"{serial}" not in self._pending:
            return []
        results = [f"{serial} {shard}" for shard in range(self._pending.peek(f"{serial}").shards)]
        return [f"{serial}", *results] if all(key in self._pending for key in results) else []

    def _fill_in(self, batch: Batch, results: list[MatchResult]) -> Iterator[Emitted]:
        """Gives its changes their edges, and its searches their scores. Yields word of any faults."""
        faults = {number: cause for result in results for number, cause in result.faults.items()}
        entries, batch.entries = batch.entries, []
        for place, entry in enumerate(entries):
            if isinstance(entry, Increment):
                entry.found = [_joined(step, results) for step in entry.steps]
                for step in entry.steps:
                    if cause := faults.get(step.number):
                        yield unmatched(self._setup.dataset, entry.origin, step.record, cause)
            elif isinstance(entry, Lookup) and isinstance(entry.question, Search):
                if not all(place in result.searched for result in results):
                    yield self._replies(entry.query, _FAULT_IN_A_SHARD)
                    continue
                for result in results:
                    entry.question.hear(result.searched[place])
            batch.entries.append(entry)

    def _share_out(self, batch: Batch, now: float) -> Iterator[Send]:
        increments = [entry for entry in batch.entries if isinstance(entry, Increment)]
        requests = self._new_requests()
        moves = self._groups.connect(
            [list(zip(entry.steps, entry.found, strict=True)) for entry in increments]
        )
        for (source, target), vertices in moves.items():
            requests[source].exports[target] = vertices
            requests[target].imports.append(source)
            self.tally.transferred += len(vertices)
        for entry in batch.entries:
            if isinstance(entry, Increment):
                step = entry.steps[0]
                home = requests[self._groups.shard(step.new or step.old or 0)]
                home.entries.append(entry)
                for request in requests if step.doublings else ():
                    if request is not home:
                        request.entries.append(LowerPrior(step.doublings, entry.steps[-1].number))
            elif isinstance(entry, Lookup):
                self._ask(entry, requests)
            else:
                for request in requests:
                    request.entries.append(entry)
        return _sends(requests, min((entry.produced for entry in increments), default=now))

    def _ask(self, lookup: Lookup, requests: list[RepairRequest]) -> None:
        """Even "not found" comes from every shard, so that it never precedes the record's tombstone."""
        vertex = lookup.question.vertex if isinstance(lookup.question, Locate) else None
        if vertex or self._shards == 1:
            requests[self._groups.shard(vertex or 0)].entries.append(lookup)
            return
        lookup = replace(lookup, ticket=self._store.add("tickets", 1))
        self._open.put(lookup.ticket, OpenQuery(lookup))
        for request in requests:
            request.entries.append(lookup)

    def _gather(self, answer: PartialAnswer, now: float) -> Iterator[Emitted]:
        asked = self._open[answer.ticket]
        asked.parts.append(answer.part)
        self._open.touch(answer.ticket)
        if len(asked.parts) < self._shards:
            return
        self._open.remove(answer.ticket)
        query, question = asked.lookup.query, asked.lookup.question

        def conclude() -> Answer | Locate:
            parts: list[Any] = [msgspec.msgpack.decode(part, type=question.PART) for part in asked.parts]
            found = question.conclude(parts)
            return found if isinstance(found, Locate) else answer_with(found)

        found = answered(conclude) if all(asked.parts) else _FAULT_IN_A_SHARD
        if isinstance(found, Locate):  # the id redirects, perhaps to another shard
            self._ask(Lookup(query, found), requests := self._new_requests())
            yield from _sends(requests, now)
        else:
            yield self._replies(query, found)

    def _new_requests(self) -> list[RepairRequest]:
        serial = self._store.add("orders", 1)
        return [RepairRequest(serial, {}, [], []) for _ in range(self._shards)]


def _sends(requests: list[RepairRequest], oldest: float) -> Iterator[Send]:
    for shard, request in enumerate(requests):
        if request.exports or request.imports or request.entries:
            yield Send("repair", shard, request, oldest)


def _joined(step: Step, results: list[MatchResult]) -> Found:
    if step.profile is None:
        return Found()
    parts = [result.found[step.number] for result in results if step.number in result.found]
    if len(parts) == 1:
        return parts[0]
    edges = b"".join([part.edges or b"" for part in parts])
    return Found(edges, [group for part in parts for group in part.revised])
