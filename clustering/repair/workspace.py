"""The network as Python reads it, for queries and for undoing a verdict. Vertices go by their numbers."""

from collections.abc import Iterable
from functools import partial

from onefold.clustering.edges import BARRED, Edges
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

    def scores(self, vertex: int) -> Edges:
        return {other: edge for other, edge in self.edges[vertex].items() if edge != BARRED}

    def matches(self, vertex: int) -> list[int]:
        return [other for other, edge in self.edges[vertex].items() if self.lifts[edge] > self.cost]

    def weight(self, vertices: Iterable[int]) -> int:
        return sum(self.vertices[vertex].weight for vertex in vertices)

    def rivals(self, vertex: int, member: int) -> list[int]:
        """Those in a member's cluster that may not be with the vertex."""
        topology, net = self._topology, self._topology.plain
        rivals = rivals_in(net, topology.slot(vertex), topology.cluster_of(member))
        return [net.nodes.rows[rival].key for rival in rivals]
