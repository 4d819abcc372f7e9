"""Holds the queries that wait for a change, until it is applied or their time is up."""

from collections.abc import Iterator

from clustering.storage.store import Store
from stream.formats.queries import Query

MAX_PARKED = 10_000


class Parking:
    def __init__(self, store: Store, wait_seconds: float) -> None:
        self._store = store
        self._wait_seconds = wait_seconds
        self._table = store.table(b"w", int, tuple[float, Query])
        self._parked: dict[int, tuple[float, Query]] = dict(self._table.scan())

    def advance(self, topic: str, partition: int, end: int) -> None:
        """Every change before this offset is applied."""
        self._store.counts.put(f"applied {topic} {partition}", end)

    def admit(self, query: Query, now: float) -> bool:
        """Whether the query is to be answered now; if not, it is parked."""
        return self.is_ready(query) or not self._park(query, now)

    def is_ready(self, query: Query) -> bool:
        after = query.after
        return after is None or after.offset < self._store.count(f"applied {after.topic} {after.partition}")

    def _park(self, query: Query, now: float) -> bool:
        """False if there is no room."""
        if len(self._parked) >= MAX_PARKED:
            return False
        ticket = next(reversed(self._parked), 0) + 1
        self._parked[ticket] = (now + self._wait_seconds, query)
        self._table.put(ticket, self._parked[ticket])
        return True

    def release(self, now: float) -> Iterator[Query]:
        """The queries that are ready, or have waited too long."""
        for ticket, (deadline, query) in list(self._parked.items()):
            if deadline <= now or self.is_ready(query):
                del self._parked[ticket]
                self._table.remove(ticket)
                yield query
