"""The network as Python reads it, for queries and for undoing a verdict. Vertices go by their numbers."""

from collections.abc import Container, Iterable, Mapping
from functools import partial

from onefold.clustering.edges import BARRED, Edges, unpack_edges
from onefold.clustering.kernels.arrays import plain
from onefold.clustering.memo import Memo
from onefold.clustering.repair.affinity import Lifts, joining_cost, lift_of
from onefold.clustering.repair.constraints import rivals_in
from onefold.clustering.repair.graph import Graph
from onefold.clustering.repair.topology import Topology


class Workspace:
    """It holds until the graph next changes."""

    def __init__(self, graph: Graph, topology: Topology, lifts: Lifts) -> None:
        self.vertices, self._topology = graph.vertices, topology
        self.edges = Memo(topology.edges)  # bars included
        self.lifts = Memo[int, int](partial(lift_of, plain(lifts)))
        self.cost, self.joining_cost = lifts.cost, partial(joining_cost, lifts)

    def edges_of(self, vertices: list[int]) -> dict[int, Edges]:
        packed = self._topology.packed_edges(vertices, only_older=False)
        return dict(zip(vertices, map(unpack_edges, packed), strict=True))

    def scores(self, vertex: int) -> Edges:
        return {other: edge for other, edge in self.edges[vertex].items() if edge != BARRED}

    def matches(self, vertex: int) -> list[int]:
        return [other for other, edge in self.edges[vertex].items() if self.lifts[edge] > self.cost]

    def outside(self, vertex: int, members: Container[int]) -> Edges:
        return {other: edge for other, edge in self.edges[vertex].items() if other not in members}

    def around(self, known: Mapping[int, Edges]) -> dict[str, list[tuple[int, int, int]]]:
        """The edges from some vertices to others that are here, by those ones' entity: edge, near and far.

        The vertices may be another shard's, so each comes with the edges that its own shard has.
        """
        edges = [
            (e, near, far)
            for near, own in known.items()
            for far, e in (own | self.outside(near, known)).items()
        ]
        self.vertices.prefetch(far for _, _, far in edges)
        found: dict[str, list[tuple[int, int, int]]] = {}
        for edge in edges:
            if row := self.vertices.find(edge[2]):
                found.setdefault(row.cluster, []).append(edge)
        return found

    def weight(self, vertices: Iterable[int]) -> int:
        return sum(self.vertices[vertex].weight for vertex in vertices)

    def rivals(self, vertex: int, member: int) -> list[int]:
        """Those in a member's cluster that may not be with the vertex."""
        topology, net = self._topology, self._topology.plain
        rivals = rivals_in(net, topology.slot(vertex), topology.cluster_of(member))
        return [net.nodes.rows[rival].key for rival in rivals]
