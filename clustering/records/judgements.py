"""What people have said about pairs of records. It is about names, so it outlives the records.

"Same" is transitive, and makes *must-link groups*. "Different" is a cannot-link between two whole groups.
"""

from collections.abc import Container, Iterator
from typing import TypeAlias

from onefold.clustering.records.changes import Judge, Verdict
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

Pair: TypeAlias = tuple[str, str]


class Judgements:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.table(Tables.JUDGEMENTS, str, dict[str, bool])  # each is held at both its records

    @property
    def count(self) -> int:
        return self._store.count("judgements")

    def __contains__(self, record: str) -> bool:
        return bool(self.count and self._table.find(record))

    def prefetch(self, records: list[str]) -> None:
        if self.count:
            self._table.prefetch(records)

    def listed(self, after: tuple[str, str] = ("", "")) -> Iterator[Judge]:
        """In the order of their records' names."""
        for record, others in self._table.scan(start=after[0]):
            for other, same in sorted(others.items()):
                if record < other and (record, other) > after:
                    yield Judge((record, other), "same" if same else "different")

    def must_link(self, record: str, without: Container[Pair] = ()) -> list[str]:
        """The record and all that are judged the same as it, were it not for some pairs."""
        return sorted(self.chains_from(record, without))

    def chains_from(self, record: str, without: Container[Pair] = ()) -> dict[str, str]:
        """For each record of its group, the one before it on a shortest chain of "same" from it."""
        found, before = [record], {record: ""}
        for member in found:
            for other, same in self.of(member).items():
                if same and other not in before and ordered(member, other) not in without:
                    found.append(other)
                    before[other] = member
        return before

    def cannot_link(self, group: list[str]) -> set[str]:
        """All that may not be with a group."""
        apart: set[str] = set()
        for member in group:
            for other, same in self.of(member).items():
                if not same and other not in apart:
                    apart.update(self.must_link(other))
        return apart

    def verdict(self, a: str, b: str) -> Verdict | None:
        """What follows for a pair from all the judgements."""
        group = self.must_link(a)
        return "same" if b in group else "different" if b in self.cannot_link(group) else None

    def put(self, pair: Pair, same: bool | None) -> None:
        """For a pair that has no judgement; or with None, for one that has."""
        for near, far in (pair, pair[::-1]):
            others = {other: held for other, held in self.of(near).items() if other != far}
            if same is not None:
                others[far] = same
            if others:
                self._table.put(near, dict(sorted(others.items())))
            else:
                self._table.remove(near)
        self._store.add("judgements", -1 if same is None else 1)

    def of(self, record: str) -> dict[str, bool]:
        """Whether it is the same as each that it is judged with."""
        return self._table.find(record) or {}


def ordered(a: str, b: str) -> Pair:
    return (a, b) if a < b else (b, a)
