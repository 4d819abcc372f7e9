"""The pairs that are most worth a person's time.

Between two entities that is their best edge, and within one the weakest link that it needs to hold together.
A pair's worth grows with the doubt about the two sides as wholes, and with the records that hang on it.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, product
from typing import ClassVar, Literal, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.edges import BARRED, Edges
from onefold.clustering.marks import Marks, conflict
from onefold.clustering.queries.view import Face, View
from onefold.clustering.repair.affinity import UNIT
from onefold.clustering.repair.clusters import Cluster
from onefold.clustering.repair.workspace import Workspace

T = TypeVar("T")
Kind: TypeAlias = Literal["possible-match", "weak-link"]

WINDOW = 100_000  # edge visits for one answer, so that changes never wait long behind it
_CERTAIN = 0.4 * UNIT  # a mean affinity that leaves nothing to ask


class ReviewItem(Struct, frozen=True):
    records: tuple[str, str]
    kind: Kind
    worth: float
    score: int
    entities: tuple[str, str]
    sizes: tuple[int, int]  # of the two entities, or of the two sides of the link
    names: tuple[str, str] = ("", "")  # of the two entities


class Queue(Struct, frozen=True):
    doubts: list[ReviewItem]  # the worthiest first
    cursor: str | None  # set if there are entities that were not looked at


class _Edge(NamedTuple):
    worth: float
    edge: int
    near: int
    far: int
    sizes: tuple[int, int]


class Corner(Struct, array_like=True, frozen=True):
    """A vertex, as any shard needs to know it."""

    weight: int
    marks: Marks
    faces: list[Face]
    outside: Edges  # those of its edges to other entities that its own shard has


class Outline(Struct, array_like=True, frozen=True):
    id: str
    size: int
    corners: dict[int, Corner]


class ReviewBetween(Struct, array_like=True, frozen=True, tag="between"):
    """The second part of a review: each shard weighs its own entities against those that were looked at."""

    PART: ClassVar = list[ReviewItem]

    limit: int
    queue: Queue  # so far
    outlines: list[Outline]

    def look(self, view: View) -> list[ReviewItem]:
        space = view.workspace()
        found = [(edge, each) for each in self.outlines for edge in _possible_matches(view, space, each)]
        return [
            _item(view, edge, "possible-match", each.id, each.corners[edge.near].faces)
            for edge, each in _best(found, self.limit)
        ]

    def conclude(self, parts: list[list[ReviewItem]]) -> "NameDoubts":
        # A record may have moved to the other side since the first half.
        doubts = (doubt for doubt in chain(self.queue.doubts, *parts) if len(set(doubt.records)) == 2)
        return NameDoubts(Queue(_worthiest(doubts, self.limit), self.queue.cursor))


class NameDoubts(Struct, array_like=True, frozen=True, tag="names"):
    """The end of a review: each shard names those of the entities that it holds."""

    PART: ClassVar = dict[str, str]

    queue: Queue

    def look(self, view: View) -> dict[str, str]:
        ids = {id for doubt in self.queue.doubts for id in doubt.entities}
        return {id: view.name_of(id) for id in ids if view.clusters.find(id)}

    def conclude(self, parts: list[dict[str, str]]) -> Queue:
        name = {id: name for part in parts for id, name in part.items()}.get
        doubts = [
            replace(d, names=(name(d.entities[0], ""), name(d.entities[1], ""))) for d in self.queue.doubts
        ]
        return Queue(doubts, self.queue.cursor)


class Review(Struct, array_like=True, frozen=True, tag="review"):
    """Looks at the entities from the cursor on. Ids are hashes, so any stretch of them is a fair sample."""

    PART: ClassVar = ReviewBetween

    limit: int
    cursor: str | None = None

    def look(self, view: View) -> ReviewBetween:
        space, links, outlines, cursor, visits = view.workspace(), [], [], None, 0
        for id, cluster in view.clusters.scan(start=self.cursor):
            if visits > WINDOW:
                cursor = id
                break
            view.vertices.prefetch(cluster.vertices)
            visits += sum(20 + len(space.edges[vertex]) for vertex in cluster.vertices)
            links += [(edge, id) for edge in _weak_link(space, cluster)]
            outlines.append(_outline(view, space, id, cluster))
        doubts = [
            _item(view, edge, "weak-link", id, view.faces(edge.near)) for edge, id in _best(links, self.limit)
        ]
        return ReviewBetween(self.limit, Queue(doubts, cursor), outlines)

    def conclude(self, parts: list[ReviewBetween]) -> ReviewBetween:
        cursor = min((part.queue.cursor for part in parts if part.queue.cursor), default=None)
        queue = Queue(
            _worthiest((doubt for part in parts for doubt in part.queue.doubts), self.limit), cursor
        )
        return ReviewBetween(self.limit, queue, [each for part in parts for each in part.outlines])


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


def _best(found: list[tuple[_Edge, T]], limit: int) -> list[tuple[_Edge, T]]:
    """With all that tie for the last place."""
    least = min(heapq.nlargest(limit, (edge.worth for edge, _ in found)), default=0)
    return [both for both in found if both[0].worth >= least]


def _outline(view: View, space: Workspace, id: str, cluster: Cluster) -> Outline:
    corners = {
        v: Corner(
            view.vertices[v].weight,
            view.vertices[v].all_marks,
            view.faces(v),
            space.outside(v, cluster.vertices),
        )
        for v in cluster.vertices
    }
    return Outline(id, cluster.size, corners)


def _possible_matches(view: View, space: Workspace, outline: Outline) -> Iterator[_Edge]:
    lifts, vertices, corners = space.lifts, space.vertices, outline.corners
    for other, edges in space.around({vertex: corner.outside for vertex, corner in corners.items()}).items():
        if other <= outline.id or min(edges)[0] == BARRED:
            continue
        if (
            lift := sum(lifts[e] * corners[near].weight * vertices[far].weight for e, near, far in edges)
        ) <= 0:
            continue
        neighbour = view.clusters[other]
        marks = product(
            {c.marks for c in corners.values()}, {vertices[v].all_marks for v in neighbour.vertices}
        )
        if not any(conflict(*both) for both in marks):
            weights = sum(corner.weight for corner in corners.values()), space.weight(neighbour.vertices)
            sizes = (outline.size, neighbour.size)
            yield _Edge(_worth(lift / space.joining_cost(*weights), *sizes), *max(edges), sizes)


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
        yield _Edge(_worth(1 - affinity / (UNIT / 2), *sizes), space.edges[near][far], near, far, sizes)


def _item(view: View, edge: _Edge, kind: Kind, id: str, near: list[Face]) -> ReviewItem:
    records, entities = view.ends(near, view.faces(edge.far)), (id, view.vertices[edge.far].cluster)
    return ReviewItem(records, kind, edge.worth, view.score(edge.edge), entities, edge.sizes)
