"""Covers: the clusters that an increment may have put wrong (Nascimento 2017, 2.3.2).

The three are those of Gruenheid, Dong and Srivastava (VLDB 2014). Only edges that are matches connect
clusters here, since no method joins clusters without one.
"""

from onefold.clustering.config.schema import Cover
from onefold.clustering.repair.workspace import Workspace
from onefold.clustering.steps import Edges


class Disturbance:
    """The clusters that an increment's graph changes reach. Note a change before making it."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._direct: set[str] = set()  # Definition 2.3.1
        self._confirmed: set[str] = set()  # reached only by changes that agree with the clustering

    def grown(self, vertex: int) -> None:
        """A vertex gained a record, or was deferred."""
        vertices = self._space.vertices
        self._direct.update(vertices[other].cluster for other in (vertex, *self._space.matches(vertex)))

    def shrunk(self, vertex: int) -> None:
        vertices = self._space.vertices
        self._direct.add(vertices[vertex].cluster)
        self._confirmed.update(vertices[other].cluster for other in self._space.matches(vertex))

    def rescored(self, vertex: int, old: Edges, new: Edges) -> None:
        vertices, lifts = self._space.vertices, self._space.lifts

        def lift(edges: Edges, other: int) -> float:
            if other not in edges:
                return 0
            return float("-inf") if (score := edges[other]) is None else lifts[score]

        home = vertices[vertex].cluster
        for other in {other for other, _ in old.items() ^ new.items()}:
            before, after, there = lift(old, other), lift(new, other), vertices[other].cluster
            contradicts = after < before if there == home else after > before
            reached = self._direct if contradicts else self._confirmed
            reached.add(home)
            if max(before, after) > lifts.cost:
                reached.add(there)

    def cover(self, kind: Cover) -> list[str]:
        """The cover's labels. A search that reaches the cap on work ends with what it has found."""
        draft = self._space.draft
        labels = self._direct | self._confirmed if kind == "connected" else set(self._direct)
        frontier = sorted(labels) if kind != "direct" else []
        for label in frontier:
            members = draft.cluster(label).vertices
            if not self._space.afford(members):
                break
            found = {draft.vertices[other].cluster for v in members for other in self._space.matches(v)}
            frontier += sorted(found - labels)
            labels |= found
        return sorted(label for label in labels if draft.cluster(label).size)
