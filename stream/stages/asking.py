"""The route stage's part in a query: it asks the repair shards, and joins what they say."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from onefold.clustering.queries.locate import Locate
from onefold.clustering.queries.questions import Question
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.queries import Answer, answer_with
from onefold.stream.stages.faults import answered
from onefold.stream.stages.groups import Groups
from onefold.stream.stages.messages import Lookup, PartialAnswer
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.stage import Emitted, Send

_FAULT_IN_A_SHARD = {"error": "the query met a fault in Onefold, which the log of a worker shows"}


class OpenQuery(Struct, array_like=True):
    """A question that is out with every repair shard."""

    lookup: Lookup
    parts: list[bytes] = []
    is_answered: bool = False


class Asking:
    def __init__(self, store: Store, groups: Groups, shards: int, replies: Replies) -> None:
        self._store, self._groups, self._shards, self._replies = store, groups, shards, replies
        self._open = store.table(Tables.OPEN_QUERIES, int, OpenQuery)

    def address(self, lookup: Lookup) -> dict[int, Lookup]:
        """By shard. Even "not found" comes from all, so that it never precedes the record's tombstone."""
        question = lookup.question
        vertex = question.vertex if isinstance(question, Locate) and not question.details else None
        if vertex and lookup.query.is_urgent and self._groups.may_be_moving(vertex):
            vertex = None  # its new shard could answer only after its backlog
        if vertex or self._shards == 1:
            return {self._groups.shard(vertex or 0): lookup}
        lookup = replace(lookup, ticket=self._store.add("tickets", 1))
        self._open.put(lookup.ticket, OpenQuery(lookup))
        return dict.fromkeys(range(self._shards), lookup)

    def send(self, lookup: Lookup) -> Iterator[Send]:
        """By itself, and not in a request."""
        for shard, own in self.address(lookup).items():
            yield Send("repair", shard, own, is_urgent=lookup.query.is_urgent)

    def hear(self, answer: PartialAnswer) -> Iterator[Emitted]:
        asked = self._open[answer.ticket]
        asked.parts.append(answer.part)
        self._open.touch(answer.ticket)
        if is_last := len(asked.parts) == self._shards:
            self._open.remove(answer.ticket)
        if asked.is_answered or not (is_last or answer.is_enough):
            return
        asked.is_answered, query, question = True, asked.lookup.query, asked.lookup.question

        def conclude() -> Answer | Question:
            parts: list[Any] = [msgpack.decode(part, type=question.PART) for part in asked.parts]
            found = question.conclude(parts)
            return found if isinstance(found, Question) else answer_with(found)

        found = answered(conclude) if all(asked.parts) else _FAULT_IN_A_SHARD
        if isinstance(found, dict):
            yield self._replies(query, found)
        else:
            yield from self.send(Lookup(query, found))
