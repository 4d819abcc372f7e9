"""Keeps the network in derived files, and makes it again from the stored vertices and clusters."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, TypeVar

import numpy as np

from onefold.clustering.edges import EDGE_BYTES, Edges, PackedEdge, is_joining, unpack_edges
from onefold.clustering.kernels import keyed
from onefold.clustering.kernels.arrays import Int64, array_of, dtype_of, joined, plain, rows_from, zeros
from onefold.clustering.kernels.marking import expect
from onefold.clustering.marks import Marks
from onefold.clustering.repair.clusters import Cluster, Clustering
from onefold.clustering.repair.graph import Graph, Vertex
from onefold.clustering.repair.loading import add_clusters, drop_vertices, fill_vertices, write_edges
from onefold.clustering.repair.network import Bunch, HalfEdge, Network, Node, Totals
from onefold.clustering.repair.updates import REPLACE, SPARE_CLUSTERS, Update, Updates
from onefold.clustering.steps import MAX_ENTITY_BYTES

T = TypeVar("T")

_ID = f"S{MAX_ENTITY_BYTES}"
_BATCH = 5_000
_NO_UPDATE, _NO_MARKS = (0,) * len(Update._fields_), zeros(Int64, 0)


class UpdateList:
    """Puts `Updates` together."""

    def __init__(self) -> None:
        self._numbers, self._edge_bytes = list(_NO_UPDATE), 0
        self._edges: list[bytes] = []
        self._marks: list[int] = []

    def add(self, kind: int, number: int, old: int, new: int, edges: bytes = b"", marks: Marks = ()) -> None:
        self._edges.append(edges)
        self._edge_bytes += len(edges)
        self._marks += marks
        self._numbers += (kind, number, old, new, self._edge_bytes // EDGE_BYTES, len(self._marks), 0)

    def end_increment(self) -> None:
        self._numbers[-1] = 1

    def whole(self) -> Updates:
        expect(len(self._numbers) * 60 + self._edge_bytes * 5)
        marks = array_of(Int64, self._marks) if self._marks else _NO_MARKS
        return Updates(rows_from(Update, self._numbers), joined(PackedEdge, self._edges), marks)


class Topology:
    """All who use one store share one, which `of` gives."""

    def __init__(self, graph: Graph, clustering: Clustering, least_match: int) -> None:
        self._graph, self._clustering, self._least_match = graph, clustering, least_match
        self._files = clustering.store.derived("repair")
        self._packed = zeros(Int64, 1 << 16)

    @classmethod
    def of(cls, graph: Graph, clustering: Clustering, least_match: int) -> "Topology":
        return clustering.store.shared(cls, lambda: cls(graph, clustering, least_match))

    @property
    def net(self) -> Network:
        self._files.ensure(self.make_room, self._fill)
        return self._net

    @property
    def plain(self) -> Network:
        """For Python to call kernels with."""
        net = self.net
        self._plain: Network | None = self._plain or plain(net)
        return self._plain

    def changing(self) -> Network:
        """Call it before the network, or a row that it is made from, is changed."""
        net = self.net
        self._files.changing()
        return net

    def make_room(self, vertices: int = 0) -> Network:
        """As much as a kernel last asked for."""
        files = self._files
        nodes, arena, totals = (
            files.keyed("vertices", Node, vertices),
            files.arena("edges"),
            files.array("totals", Totals, 1),
        )
        totals["least_match"][0] = self._least_match
        wanted = int(nodes.buckets[keyed.COUNT]) + 5 * max(vertices, int(nodes.buckets[keyed.WANTED]))
        clusters = files.array("clusters", Bunch, int(totals["clusters"][0]) + wanted + SPARE_CLUSTERS + 1)
        self.ids = files.array("ids", _ID, len(clusters))  # of each cluster's entity
        self._net, self._plain = Network(nodes, clusters, arena, arena.view(dtype_of(HalfEdge)), totals), None
        return self._net

    def _fill(self) -> None:
        self.add(self._clustering.clusters.scan(), self._graph.vertices.scan())

    def add(self, clusters: Iterable[tuple[str, Cluster]], vertices: Iterable[tuple[int, Vertex]]) -> None:
        """Whole clusters, from their rows."""
        for some in _batches(clusters):
            listed = [n for _, each in some for n in (each.stale, len(each.vertices), *each.vertices)]
            expect(10 * len(listed))
            slots = add_clusters(self.make_room(len(listed)), array_of(Int64, listed))
            self.ids[slots] = [id.encode() for id, _ in some]
        for rows in _batches(vertices):
            listing = UpdateList()
            for number, row in rows:
                listing.add(REPLACE, row.size, 0, number, row.edges, row.all_marks)
            updates, first = listing.whole(), 1
            while (first := fill_vertices(self._net, updates, first)) < len(updates.rows):
                self.make_room()

    def drop(self, numbers: Sequence[int]) -> None:
        drop_vertices(self.changing(), array_of(Int64, numbers))

    def packed_edges(self, numbers: Sequence[int], *, only_older: bool) -> list[bytes]:
        found: list[bytes] = []
        while len(found) < len(numbers):
            ends = write_edges(
                self.net, array_of(Int64, numbers[len(found) :][:_BATCH]), only_older, self._packed
            )
            whole = self._packed[: ends[-1]].tobytes() if ends else b""
            found += [whole[8 * start : 8 * end] for start, end in pairwise([0, *ends])]
            self._packed = self._packed if ends else zeros(Int64, 2 * len(self._packed))
        return found

    def edges(self, number: int) -> Edges:
        """All of a vertex's, bars included."""
        expect(50)
        return unpack_edges(self.packed_edges([number], only_older=False)[0])

    def slot(self, number: int) -> int:
        return keyed.find(self.plain.nodes, number)

    def cluster_of(self, number: int) -> int:
        """0 for a vertex that is gone, or on another shard."""
        return self.plain.nodes.rows[self.slot(number)].cluster

    def largest(self, count: int) -> list[str]:
        """The ids of so many clusters of several records: the largest, and of equals the first by id."""
        clusters: Any = self.net.clusters
        sizes = np.where(clusters["count"] > 0, clusters["size"], 0)
        slots = np.flatnonzero(sizes >= max(2, np.sort(sizes)[-count:][0]))
        return list(map(self.id_at, slots[np.lexsort((self.ids[slots], -sizes[slots]))][:count]))

    def joins(self, edge: int) -> bool:
        return bool(is_joining(edge, self._least_match))

    def id_at(self, cluster: int) -> str:
        id: Any = self.ids[cluster]
        return str(id, "utf-8")

    def set_id(self, cluster: int, id: str) -> None:
        self.ids[cluster] = id.encode()


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
