"""The similarity graph: vertices that stand for records, and edges that hold raw scores."""

import heapq
from collections.abc import Iterable, Iterator

from msgspec import Struct

from onefold.clustering.steps import Edges, Marks
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

MAX_WEIGHT = 32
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
    weight: int = 0  # as evidence: its size, up to `MAX_WEIGHT`
    records: list[str] = []
    edges: dict[int, int] = {}
    barred: list[int] = []  # vertices that a veto or a judgement keeps out of its cluster
    judged: bool = False  # its records are together by judgement, and need not be copies
    marks: Marks = ()
    former: Former | None = None


class Graph:
    def __init__(self, store: Store) -> None:
        self.vertices = store.table(Tables.VERTICES, int, Vertex)
        self.copies = store.table(Tables.MORE_COPIES, str, bool)

    def edges(self, vertex: int) -> Edges:
        row = self.vertices[vertex]
        return {**row.edges, **dict.fromkeys(row.barred)}

    def connect(self, vertex: int, edges: Edges) -> None:
        """Replace all of a vertex's edges, at both their ends."""
        vertices = self.vertices
        old = self.edges(vertex)
        differing = {other for other, _ in old.items() ^ edges.items()}
        vertices.prefetch(differing)
        for other in sorted(differing):
            for near, far in ((vertex, other), (other, vertex)):
                row = vertices[near]
                if other in old and row.edges.pop(far, None) is None:
                    row.barred.remove(far)
                if (score := edges.get(other)) is not None:
                    row.edges[far] = score
                elif other in edges:
                    row.barred.append(far)
                vertices.touch(near)

    def attach(
        self, vertex: int, record: str, id: str, sources: tuple[str, ...], edges: dict[int, int]
    ) -> None:
        """Add the vertex of a new record, in one step."""
        vertices = self.vertices
        vertices.put(vertex, Vertex(id, sources, 1, 1, [record], edges))
        for other, score in edges.items():
            vertices[other].edges[vertex] = score
        vertices.touch_all(edges)

    def add_record(self, vertex: int, record: str) -> None:
        row = self.vertices[vertex]
        row.size += 1
        row.weight = min(row.size, MAX_WEIGHT)
        if len(row.records) < _INLINE_RECORDS:
            row.records.append(record)
        else:
            self.copies.put(f"{vertex} {record}", True)
        self.vertices.touch(vertex)

    def remove_record(self, vertex: int, record: str) -> None:
        row = self.vertices[vertex]
        row.size -= 1
        row.weight = min(row.size, MAX_WEIGHT)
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
