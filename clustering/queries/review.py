"""The pairs that are most worth a person's time.

Between two entities that is their best edge, and within one the weakest link that it needs to hold together.
A pair's worth grows with the doubt about the two sides as wholes, and with the records that hang on it.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct

from onefold.clustering.queries.view import View
from onefold.clustering.repair.affinity import UNIT
from onefold.clustering.repair.clusters import Cluster
from onefold.clustering.repair.workspace import Workspace

WINDOW = 100_000  # edge visits for one answer, so that changes never wait long behind it
_CERTAIN = 0.4 * UNIT  # a mean affinity that leaves nothing to ask


class ReviewItem(Struct, frozen=True):
    records: tuple[str, str]
    kind: Literal["possible-match", "weak-link"]
    worth: float
    score: int
    entities: tuple[str, str]
    sizes: tuple[int, int]  # of the two entities, or of the two sides of the link


class Queue(Struct, frozen=True):
    doubts: list[ReviewItem]  # the worthiest first
    cursor: str | None  # set if there are entities that were not looked at


class _Edge(NamedTuple):
    worth: float
    near: int
    far: int
    sizes: tuple[int, int]


class Review(Struct, array_like=True, frozen=True, tag="review"):
    """Looks at the entities from the cursor on. Ids are hashes, so any stretch of them is a fair sample."""

    PART: ClassVar = Queue

    limit: int
    cursor: str | None = None

    def look(self, view: View) -> Queue:
        space, edges, cursor, visits = view.workspace(), [], None, 0
        for id, cluster in view.clusters.scan(start=self.cursor):
            if visits > WINDOW:
                cursor = id
                break
            view.vertices.prefetch(cluster.vertices)
            visits += sum(20 + len(space.edges[vertex]) for vertex in cluster.vertices)
            edges += [*_possible_matches(view, space, id), *_weak_link(space, cluster)]
        least = min(heapq.nlargest(self.limit, (edge.worth for edge in edges)), default=0)
        return Queue(
            _worthiest((_item(view, space, e) for e in edges if e.worth >= least), self.limit), cursor
        )

    def conclude(self, parts: list[Queue]) -> Queue:
        cursor = min((part.cursor for part in parts if part.cursor), default=None)
        return Queue(_worthiest((doubt for part in parts for doubt in part.doubts), self.limit), cursor)


def whole_queue(ask: Callable[[str | None], Queue], limit: int) -> list[ReviewItem]:
    """The worthiest of all, from the answers for one cursor after another."""
    doubts = (queue := ask(None)).doubts
    while queue.cursor:
        queue = ask(queue.cursor)
        doubts = _worthiest(doubts + queue.doubts, limit)
    return doubts


def _worthiest(doubts: Iterable[ReviewItem], limit: int) -> list[ReviewItem]:
    return sorted(set(doubts), key=lambda doubt: (-doubt.worth, doubt.records))[:limit]


def _worth(doubt: float, a: int, b: int) -> float:
    return round(min(doubt, 1) ** 2 * math.sqrt(a * b), 4)


def _possible_matches(view: View, space: Workspace, id: str) -> Iterator[_Edge]:
    lifts, vertices = space.lifts, space.vertices
    cluster = view.clusters[id]
    between: dict[str, list[tuple[int, int, int]]] = {}
    for near in cluster.vertices:
        for far, score in space.scores(near).items():
            if vertices[far].cluster > id:
                between.setdefault(vertices[far].cluster, []).append((score, near, far))
    for other, edges in between.items():
        neighbour = view.clusters[other]
        lift = sum(lifts[score] * vertices[near].weight * vertices[far].weight for score, near, far in edges)
        if lift > 0 and not any(space.rivals(vertex, edges[0][2]) for vertex in cluster.vertices):
            doubt = lift / space.joining_cost(
                space.weight(cluster.vertices), space.weight(neighbour.vertices)
            )
            sizes = (cluster.size, neighbour.size)
            yield _Edge(_worth(doubt, *sizes), *max(edges)[1:], sizes)


def _weak_link(space: Workspace, cluster: Cluster) -> Iterator[_Edge]:
    """Join the vertices by their edges, the best first. The last edge that it takes is the link."""
    lifts, vertices = space.lifts, space.vertices
    inner = [
        (score, near, far)
        for near in cluster.vertices
        for far, score in space.scores(near).items()
        if near < far and far in cluster.vertices
    ]
    sides = {vertex: {vertex} for vertex in cluster.vertices}
    for _, near, far in sorted(inner, reverse=True):
        if far not in sides[near]:
            if len(sides[near]) + len(sides[far]) == len(sides):
                break
            small, large = sorted((sides[near], sides[far]), key=len)
            large |= small
            sides.update(dict.fromkeys(small, large))
    else:
        return
    side = sides[near]
    weight, size = space.weight(side), sum(vertices[vertex].size for vertex in side)
    lift = sum(
        lifts[s] * vertices[a].weight * vertices[b].weight for s, a, b in inner if (a in side) != (b in side)
    )
    rest = space.weight(cluster.vertices) - weight
    affinity = lift / (space.joining_cost(weight, rest) / space.cost) - space.cost
    if affinity < _CERTAIN:
        sizes = (size, cluster.size - size)
        yield _Edge(_worth(1 - affinity / (UNIT / 2), *sizes), near, far, sizes)


def _item(view: View, space: Workspace, edge: _Edge) -> ReviewItem:
    near, far = view.vertices[edge.near], view.vertices[edge.far]
    kind: Literal["possible-match", "weak-link"] = (
        "weak-link" if near.cluster == far.cluster else "possible-match"
    )
    records, entities = view.ends(edge.near, edge.far), (near.cluster, far.cluster)
    return ReviewItem(
        records, kind, edge.worth, view.score(space.edges[edge.near][edge.far]), entities, edge.sizes
    )
