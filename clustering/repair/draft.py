"""The stored clusters while one increment changes them, and where each record came from."""

from datetime import datetime
from typing import NamedTuple

from onefold.clustering.repair.clusters import Cluster, Clustering
from onefold.clustering.repair.graph import Graph, Vertex
from onefold.clustering.steps import Step


class ChangedRecord(NamedTuple):
    former_id: str | None  # None for an insert
    vertex: int | None  # None once it is deleted


class Draft:
    """A cluster's label is the id that it had, or if this increment opened it, one that no id can be.

    Only what moves is tracked, so closing costs as much as the output, however large the clusters are.
    """

    def __init__(self, graph: Graph, clustering: Clustering, number: int, time: datetime | None) -> None:
        self._graph = graph
        self._stored = clustering.clusters
        self.number, self.time = number, time
        self.vertices = graph.vertices
        self.clusters: dict[str, Cluster] = {}  # those that may be changed
        self.entities: dict[str, bool] = {}  # those of them that have an id, and whether each was stale
        self.origins: dict[int, str] = {}  # the label that each moved vertex had at first
        self.changed: dict[str, ChangedRecord] = {}

    def cluster(self, label: str) -> Cluster:
        """The cluster, for reading."""
        return self.clusters.get(label) or self._stored[label]

    def edit(self, label: str) -> Cluster:
        cluster = self.clusters.get(label)
        if cluster is None:
            cluster = self.clusters[label] = self._stored[label]
            self.entities[label] = cluster.stale
        return cluster

    def open(self) -> str:
        label = f"\t{len(self.clusters):09}"
        self.clusters[label] = Cluster(self.number)
        return label

    def take(self, step: Step) -> None:
        """Move its record. Records must all be moved before any vertex is."""
        old, new, profile, id = step.old, step.new, step.profile, None
        if new is not None and profile is not None:
            if new == step.number:
                self.vertices.put(
                    new, Vertex(label := self.open(), profile.clean_sources, judged=profile.stands_for > 0)
                )
                self.clusters[label].vertices.add(new)
            self.vertices[new].marks = profile.marks
        if old is not None:
            id = self.vertices[old].cluster
            self.edit(id).size -= 1
            self._graph.remove_record(old, step.record)
        if new is not None:
            self.edit(self.vertices[new].cluster).size += 1
            self._graph.add_record(new, step.record)
        if old is not None and id is not None and not self.vertices[old].size:
            self.clusters[id].vertices.remove(old)
            self.vertices.remove(old)
        earlier = self.changed.get(step.record)
        self.changed[step.record] = ChangedRecord(earlier.former_id if earlier else id, new)

    def move(self, vertex: int, label: str) -> None:
        row = self.vertices[vertex]
        source, target = self.edit(row.cluster), self.edit(label)
        self.origins.setdefault(vertex, row.cluster)
        source.vertices.remove(vertex)
        target.vertices.add(vertex)
        source.size -= row.size
        target.size += row.size
        row.cluster = label

    def origin(self, vertex: int) -> str:
        """The label that a vertex had before it was moved."""
        return self.origins.get(vertex) or self.vertices[vertex].cluster

    def was_stale(self, label: str) -> bool:
        return self.entities.get(label, False)

    def former_id(self, record: str) -> str | None:
        """Of a record that this increment changed."""
        return self.changed[record].former_id

    def changed_labels(self) -> list[str]:
        """Those of the clusters that a vertex or a changed record has left or come to."""
        moved = [*self.origins, *(vertex for _, vertex in self.changed.values() if vertex is not None)]
        left = [*self.origins.values(), *(id for id, _ in self.changed.values() if id)]
        return sorted({*left, *(self.vertices[vertex].cluster for vertex in moved)})
