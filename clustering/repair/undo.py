"""Clearing a verdict puts the entities back as they were.

Repair alone would not always: it stops where no step gains, and there can be several such places.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from hashlib import blake2b

from msgspec import msgpack

from onefold.clustering.edges import Edges
from onefold.clustering.repair.clusters import Clustering
from onefold.clustering.repair.constraints import rivals_in
from onefold.clustering.repair.draft import Draft
from onefold.clustering.repair.graph import Former, Graph
from onefold.clustering.repair.network import move, open_cluster
from onefold.clustering.repair.topology import Topology
from onefold.clustering.steps import Step

MAX_VERTICES = 2_000  # larger entities are left to repair


def own_evidence(topology: Topology, placed: Iterable[tuple[str, int | None]]) -> bytes:
    """Of some records, in their vertices. It leaves out the vertices' numbers, which a verdict changes."""
    live = [(record, vertex) for record, vertex in sorted(placed) if vertex is not None]
    return _hash([(r, _size(topology, v), sorted(_edges(topology, v, ()).values())) for r, v in live])


def _evidence(topology: Topology, vertices: set[int]) -> bytes:
    return _hash(
        [(_size(topology, v), sorted(_edges(topology, v, vertices).items())) for v in sorted(vertices)]
    )


def _edges(topology: Topology, vertex: int, inside: Container[int]) -> Edges:
    """Those that a repair shard is sure to have."""
    return {
        other: edge
        for other, edge in topology.edges(vertex).items()
        if other in inside or topology.joins(edge)
    }


def _size(topology: Topology, vertex: int) -> int:
    return topology.plain.nodes.rows[topology.slot(vertex)].size


def _hash(state: object) -> bytes:
    return blake2b(msgpack.encode(state), digest_size=8).digest()


def note(topology: Topology, draft: Draft, steps: Sequence[Step], pair: list[str], before: bytes) -> None:
    """Call it once a verdict is repaired. The note lasts until its records are changed or judged again."""
    labels = draft.changed_labels()
    if sum(len(draft.cluster(label).vertices) for label in labels) > MAX_VERTICES:
        return
    judged = {step.new for step in steps if step.new is not None}
    others = sorted({vertex for label in labels for vertex in draft.cluster(label).vertices} - judged)
    former = Former(
        pair,
        {step.record: id for step in steps if (id := draft.former_id(step.record))},
        {vertex: draft.origin(vertex) for vertex in others},
        b"" if any(map(draft.was_stale, labels)) else _evidence(topology, {*judged, *others}),
        before,
    )
    for vertex in judged:
        draft.vertices[vertex].former = former
        draft.vertices.touch(vertex)


def gather(
    topology: Topology, ids: Mapping[int, str], *, is_stale: bool, is_final: bool = False
) -> list[int]:
    """Opens a cluster for each id, with those of its vertices that may be together. Returns all that changed.

    If that `is_final`, the clusters that they leave are not stale either.
    """
    topology.make_room(len(ids))
    net = topology.plain
    opened = {id: open_cluster(net) for id in sorted(set(ids.values()))}
    left = [topology.cluster_of(number) for number in ids]
    for number, id in sorted(ids.items()):
        if not rivals_in(net, topology.slot(number), opened[id]):
            move(net, topology.slot(number), opened[id])
    for cluster in [*opened.values(), *(left if is_final else ())]:
        if net.clusters[cluster].is_touched:
            net.clusters[cluster].is_stale = is_stale
    return [*left, *opened.values()]


class Undo:
    """For the steps that clear a verdict. Make it before they update the graph."""

    def __init__(
        self, topology: Topology, graph: Graph, clustering: Clustering, steps: Sequence[Step], pair: list[str]
    ) -> None:
        self._topology, self._steps = topology, steps
        judged = {step.old for step in steps if step.old is not None}
        notes = (graph.vertices[vertex].former for vertex in sorted(judged))
        self._former = next((former for former in notes if former and former.pair == pair), None)
        self.is_exact = False  # nothing else has changed meanwhile, so there is nothing to repair
        if self._former:
            vertices = {*judged, *self._former.vertices}
            if self._former.evidence == _evidence(topology, vertices):
                clusters = [clustering.clusters[id] for id in {graph.vertices[v].cluster for v in vertices}]
                self.is_exact = all(each.vertices <= vertices and not each.stale for each in clusters)

    def restore(self) -> list[int]:
        """Regroups the vertices that are still there and may be together. Returns the changed clusters."""
        topology, former = self._topology, self._former
        if former is None:
            return []
        if own_evidence(topology, ((step.record, step.new) for step in self._steps)) != former.own_evidence:
            self.is_exact = False
        ids = {vertex: id for vertex, id in former.vertices.items() if topology.cluster_of(vertex)}
        ids |= {s.new: former.records[s.record] for s in self._steps if s.new and s.record in former.records}
        return gather(topology, ids, is_stale=not self.is_exact)
