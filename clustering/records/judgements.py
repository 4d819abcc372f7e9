"""What people have said about pairs of records. It is about names, so it outlives the records.

"Same" is transitive, and makes *must-link groups*. "Different" is a cannot-link between two whole groups.
"""

from collections.abc import Iterator

from onefold.clustering.errors import JudgementError
from onefold.clustering.records.changes import Judge, Verdict
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

# A change to a judged record matches its whole group again, so these bound the work of one change.
MAX_GROUP = 200
MAX_FOR_A_RECORD = 1_000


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

    def must_link(self, record: str) -> list[str]:
        """The record and all that are judged the same as it."""
        found, seen = [record], {record}
        for member in found:
            fresh = {other for other, same in self._of(member).items() if same} - seen
            found += fresh
            seen |= fresh
        return sorted(found)

    def cannot_link(self, group: list[str]) -> set[str]:
        """All that may not be with a group."""
        apart: set[str] = set()
        for member in group:
            for other, same in self._of(member).items():
                if not same and other not in apart:
                    apart.update(self.must_link(other))
        return apart

    def verdict(self, a: str, b: str) -> Verdict | None:
        """What follows for a pair from all the judgements."""
        group = self.must_link(a)
        return "same" if b in group else "different" if b in self.cannot_link(group) else None

    def note(self, judge: Judge) -> bool:
        """Whether it changes what follows for any pair. One that is refused changes nothing."""
        a, b = judge.records
        before, stated = self.verdict(a, b), b in self._of(a)
        if judge.verdict != "clear" and before not in (None, judge.verdict):
            raise JudgementError(
                f"{a} and {b} are {'the same' if before == 'same' else before} by earlier judgements; "
                'send "clear" for those first'
            )
        if stated == (judge.verdict != "clear"):
            return False
        if judge.verdict == "same" and not before and len(self.must_link(a) + self.must_link(b)) > MAX_GROUP:
            raise JudgementError(f"at most {MAX_GROUP} records can be judged the same as each other")
        if not stated and max(len(self._of(a)), len(self._of(b))) >= MAX_FOR_A_RECORD:
            raise JudgementError(f"a record can have at most {MAX_FOR_A_RECORD:,} judgements")
        for near, far in ((a, b), (b, a)):
            others = {other: same for other, same in self._of(near).items() if other != far}
            if not stated:
                others[far] = judge.verdict == "same"
            if others:
                self._table.put(near, others)
            else:
                self._table.remove(near)
        self._store.add("judgements", -1 if stated else 1)
        return self.verdict(a, b) != before

    def _of(self, record: str) -> dict[str, bool]:
        return self._table.find(record) or {}
