"""What every repair method works on: the clusters, the edges' worth, the constraints, the cap on work."""

from collections.abc import Iterable, Set

from onefold.clustering.repair.affinity import Lifts
from onefold.clustering.repair.draft import Draft
from onefold.clustering.steps import marks_differ


class Workspace:
    def __init__(self, draft: Draft, lifts: Lifts, allowance: float) -> None:
        self.draft = draft
        self.vertices = draft.vertices
        self.lifts = lifts
        self.visits = 0
        self._allowance = allowance

    def afford(self, vertices: Set[int]) -> bool:
        """Charge one visit to each edge of these vertices, unless that would pass the cap."""
        left = self._allowance - self.visits
        cost = len(vertices)
        if cost <= left:
            for vertex in vertices:
                cost += len(self.vertices[vertex].edges)
                if cost > left:
                    return False
            self.visits += cost
        return cost <= left

    def matches(self, vertex: int) -> list[int]:
        lifts, cost = self.lifts, self.lifts.cost
        return [other for other, score in self.vertices[vertex].edges.items() if lifts[score] > cost]

    def links(self, vertex: int) -> dict[str, int]:
        return self.lifts.to_clusters(self.vertices[vertex].edges, self.vertices)

    def weight(self, vertices: Iterable[int]) -> int:
        return sum(self.vertices[vertex].weight for vertex in vertices)

    def rivals(self, vertex: int, members: Set[int]) -> list[int]:
        """The members that may not share a cluster with the vertex. None of them has an edge to it."""
        vertices = self.vertices
        row = vertices[vertex]
        rivals = [other for other in row.barred if other in members]
        if sources := set(row.clean_sources):
            rivals += [
                other
                for other in members
                if not sources.isdisjoint(vertices[other].clean_sources)
                and other not in (vertex, *row.barred)
            ]
        if row.marks:
            known = set(rivals)
            rivals += [other for other in members - known if marks_differ(row.marks, vertices[other].marks)]
        return rivals

    def compatible(self, a: Set[int], b: Set[int]) -> bool:
        smaller, larger = (a, b) if len(a) < len(b) else (b, a)
        return not any(self.rivals(vertex, larger) for vertex in smaller)
