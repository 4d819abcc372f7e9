"""Holds the queries that wait for a change, until it is applied or their time is up."""

from collections.abc import Iterator
from typing import NamedTuple

from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.queries import Query

MAX_WAITING = 10_000


class Waiting(NamedTuple):
    deadline: float
    query: Query


class WaitingQueries:
    def __init__(self, store: Store, wait_seconds: float) -> None:
        self._store = store
        self._wait_seconds = wait_seconds
        self._table = store.table(Tables.WAITING_QUERIES, int, Waiting)
        self._waiting: dict[int, Waiting] = dict(self._table.scan())

    def advance(self, topic: str, partition: int, end: int) -> None:
        """Every change before this offset is applied."""
        self._store.counts.put(f"applied {topic} {partition}", end)

    def admit(self, query: Query, now: float) -> bool:
        """Whether the query is to be answered now; if not, it is held."""
        return self.is_ready(query) or not self._hold(query, now)

    def is_ready(self, query: Query) -> bool:
        after = query.after
        return after is None or after.offset < self._store.count(f"applied {after.topic} {after.partition}")

    def _hold(self, query: Query, now: float) -> bool:
        """False if there is no room."""
        if len(self._waiting) >= MAX_WAITING:
            return False
        ticket = next(reversed(self._waiting), 0) + 1
        self._waiting[ticket] = Waiting(now + self._wait_seconds, query)
        self._table.put(ticket, self._waiting[ticket])
        return True

    def release(self, now: float) -> Iterator[Query]:
        """The queries that are ready, or have waited too long."""
        for ticket, (deadline, query) in list(self._waiting.items()):
            if deadline <= now or self.is_ready(query):
                del self._waiting[ticket]
                self._table.remove(ticket)
                yield query
