"""The stored vertices: the records that each stands for, and its edges to older vertices."""

import heapq
from collections.abc import Iterable, Iterator

from msgspec import Struct

from onefold.clustering.marks import Marks, marks_of_sources
from onefold.clustering.repair.network import MAX_WEIGHT
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

_INLINE_RECORDS = 32  # further copies get rows of their own, so that adding one never rewrites them all


class Former(Struct, array_like=True, frozen=True, gc=False):
    """The ids that the judged records, and the vertices around them, had before the verdict on a pair."""

    pair: list[str]
    records: dict[str, str]
    vertices: dict[int, str]
    evidence: bytes  # a hash of all their edges after it
    own_evidence: bytes  # and of the judged records' before it


class Vertex(Struct, array_like=True, gc=False):
    cluster: str
    clean_sources: tuple[str, ...]
    size: int = 0  # in records
    records: list[str] = []
    edges: bytes = b""  # packed. Those to newer vertices are in their rows.
    judged: bool = False  # its records are together by judgement, and need not be copies
    marks: Marks = ()
    former: Former | None = None

    @property
    def weight(self) -> int:
        return min(self.size, MAX_WEIGHT)

    @property
    def all_marks(self) -> Marks:
        return marks_of_sources(self.clean_sources) + self.marks


class Graph:
    def __init__(self, store: Store) -> None:
        self.vertices = store.table(Tables.VERTICES, int, Vertex)
        self.copies = store.table(Tables.MORE_COPIES, str, bool)

    def add_record(self, vertex: int, record: str) -> None:
        row = self.vertices[vertex]
        row.size += 1
        if len(row.records) < _INLINE_RECORDS:
            row.records.append(record)
        else:
            self.copies.put(f"{vertex} {record}", True)
        self.vertices.touch(vertex)

    def remove_record(self, vertex: int, record: str) -> None:
        row = self.vertices[vertex]
        row.size -= 1
        if record in row.records:
            row.records.remove(record)
        else:
            self.copies.remove(f"{vertex} {record}")
        self.vertices.touch(vertex)

    def records(self, vertices: Iterable[int], after: str = "") -> Iterator[str]:
        """The vertices' records, in the order of their names."""
        rows = [(vertex, self.vertices[vertex]) for vertex in vertices]
        inline = sorted(record for _, row in rows for record in row.records if record > after)
        spilled = [self._spilled(vertex, after) for vertex, row in rows if row.size > len(row.records)]
        return heapq.merge(inline, *spilled) if spilled else iter(inline)

    def _spilled(self, vertex: int, after: str) -> Iterator[str]:
        prefix = f"{vertex} "
        return (key[len(prefix) :] for key, _ in self.copies.scan(prefix, start=f"{prefix}{after}\0"))
