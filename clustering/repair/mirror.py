"""Brings the stored vertices and clusters level with the network, one increment at a time, by its report."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Protocol

from onefold.clustering.repair.clusters import Cluster, Clustering
from onefold.clustering.repair.draft import Draft
from onefold.clustering.repair.graph import Graph, Vertex
from onefold.clustering.repair.increments import CHANGED, JOINED, SKIPPED
from onefold.clustering.repair.topology import Topology
from onefold.clustering.steps import Cause, Move, Outcome, Step, Tally


class Namer(Protocol):
    """Gives clusters their ids. Repair itself knows only labels."""

    def new_id(self, occasion: str, smallest_member: str) -> str: ...

    def close(self, draft: Draft, occasion: str, cause: Cause, tally: Tally) -> Outcome: ...

    def bestow(self, step: Step, number: int, cause: Cause, outcome: Outcome) -> list[tuple[str, str]]: ...


class Mirror:
    def __init__(
        self, graph: Graph, clustering: Clustering, topology: Topology, namer: Namer, tally: Tally
    ) -> None:
        self._graph, self._clustering, self._topology = graph, clustering, topology
        self._namer, self._tally = namer, tally

    def prefetch(self, report: list[int]) -> None:
        clusters, vertices, at = list[int](), list[int](), 0
        while at < len(report):
            if report[at] == CHANGED:
                moves, middle = report[at + 1], at + 3 + 2 * report[at + 1]
                vertices += report[at + 3 : middle : 2] if moves > 1 else ()
                at = middle + 3 * report[at + 2]
            else:
                clusters += report[at + 1 : at + 2] if report[at] == JOINED else ()
                at += 1 if report[at] == SKIPPED else 2
        self._clustering.clusters.prefetch(map(bytes.decode, self._topology.ids[clusters].tolist()))
        self._graph.vertices.prefetch(vertices)

    def insert(self, step: Step, edges: bytes, kind: int, slot: int, occasion: str) -> Outcome:
        """For a record that has changed nothing but the cluster that it went to."""
        clustering, record, vertex = self._clustering, step.record, step.new or 0
        if kind == JOINED:
            id = self._topology.id_at(slot)
            cluster = clustering.clusters[id]
        else:
            self._topology.set_id(slot, id := self._namer.new_id(occasion, record))
            cluster = Cluster(step.number)
            clustering.store.add("entities", 1)
        if profile := step.profile:
            judged = profile.stands_for > 0
            self._graph.vertices.put(
                vertex, Vertex(id, profile.clean_sources, 1, [record], edges, judged, profile.marks)
            )
            cluster.vertices.add(vertex)
        else:
            self._graph.add_record(vertex, record)
        cluster.size += 1
        clustering.clusters.put(id, cluster)
        what, cause = "join" if kind == JOINED else "new", Cause("insert", [record])
        return Outcome(
            [(record, id)], [id], moves=[Move(what, None, id, [record], step.number, cause, step.time)]
        )

    def bestow(self, step: Step, number: int, cause: Cause, outcome: Outcome, slots: Iterable[int]) -> None:
        """Acts on a step's claim. If the network is ahead of the rows, `slots` must have its cluster."""
        topology, clusters = self._topology, self._clustering.clusters
        known = {topology.id_at(slot): slot for slot in slots}
        for old, new in self._namer.bestow(step, number, cause, outcome):
            topology.set_id(known.get(old) or topology.cluster_of(min(clusters[new].vertices)), new)

    def draft(
        self, steps: Sequence[Step], number: int, report: Iterator[int], time: datetime | None = None
    ) -> tuple[Draft, dict[int, str]]:
        """For any other increment, whose report is read from after its first entry.

        With it, each slot's label.
        """
        draft = Draft(self._graph, self._clustering, number, steps[0].time if steps else time)
        for step in steps:
            draft.take(step)
        move_count, cluster_count = next(report), next(report)
        moves = sorted(islice(zip(report, report, strict=False), move_count))
        labels = {}
        for slot, is_new, is_stale in islice(zip(report, report, report, strict=False), cluster_count):
            labels[slot] = label = draft.open() if is_new else self._topology.id_at(slot)
            if is_stale != self._was_stale(draft, label):
                draft.edit(label).stale = bool(is_stale)
        for vertex, slot in moves:
            if slot in labels and draft.vertices[vertex].cluster != labels[slot]:
                draft.move(vertex, labels[slot])
        return draft, labels

    def _was_stale(self, draft: Draft, label: str) -> bool:
        """A cluster that was only looked at need not be read."""
        if label in draft.clusters:
            return draft.clusters[label].stale
        return self._clustering.deferred_count > 0 and bool(self._clustering.deferred.find(label))

    def close(self, draft: Draft, labels: dict[int, str], occasion: str, cause: Cause) -> Outcome:
        outcome = self._namer.close(draft, occasion, cause, self._tally)
        for slot, label in labels.items():
            if label in draft.clusters:
                self._topology.set_id(
                    slot, draft.vertices[next(iter(draft.clusters[label].vertices))].cluster
                )
        return outcome

    def store_edges(self, numbers: list[int]) -> None:
        vertices, numbers = self._graph.vertices, list(dict.fromkeys(numbers))
        vertices.prefetch(numbers)
        for number, edges in zip(numbers, self._topology.packed_edges(numbers, only_older=True), strict=True):
            if row := vertices.get(number):
                row.edges = edges
        vertices.touch_all(numbers)
