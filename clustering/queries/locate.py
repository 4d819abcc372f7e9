"""Finds the entity of a record or of an id, and if asked, all that the console shows of it."""

from itertools import islice
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.edges import BARRED, REPELS
from onefold.clustering.entities.directory import Page
from onefold.clustering.entities.golden import Golden, fitted
from onefold.clustering.queries.view import View
from onefold.clustering.steps import Event

RECORDS = 40
NEIGHBOURS = 6


class Node(Struct, frozen=True):
    """A vertex, by those of its records that are on the page."""

    records: list[str]
    size: int
    judged: bool
    entity: str


class Details(Struct, frozen=True):
    """An entity, with one page of its records."""

    entity: str
    size: int
    golden: Golden
    history: list[Event]  # the latest first
    records: dict[str, dict[str, str]]
    nodes: list[Node]  # the page's, and then the nearest of other entities
    edges: list[tuple[int, int, int | None]]  # two places in `nodes`, and a score; None for a bar or a veto
    threshold: int
    scale: int
    cursor: str | None


class Located(Struct, array_like=True, frozen=True):
    leads_to: str
    found: Page | None = None
    details: Details | None = None


class Locate(Struct, array_like=True, frozen=True, tag="locate"):
    PART: ClassVar = Located

    id: str
    vertex: int | None  # in place of an id
    cursor: str | None = None
    details: bool = False

    def look(self, view: View) -> Located:
        row = view.vertices.find(self.vertex) if self.vertex else None
        id = row.cluster if row else view.directory.follow(self.id)
        if self.details and view.clusters.find(id):
            return Located(id, None, _details(view, id, self.cursor or ""))
        return Located(id, view.directory.page(id, self.cursor))

    def conclude(self, parts: list[Located]) -> "Page | Details | Locate | None":
        """Each shard knows only the merges that it made, so the question may have to be put again."""
        found = next((part.found or part.details for part in parts if part.found or part.details), None)
        further = next((part.leads_to for part in parts if part.leads_to != self.id), None)
        return found or (replace(self, id=further) if further else None)


def _details(view: View, id: str, cursor: str) -> Details:
    cluster, vertices, space = view.clusters[id], view.vertices, view.workspace()
    vertices.prefetch(cluster.vertices)
    page = list(islice(view.graph.records(cluster.vertices, cursor), RECORDS + 1))
    shown = set(page[:RECORDS])
    held = {
        vertex: own
        for vertex in sorted(cluster.vertices)
        if (own := [r for r in islice(view.graph.records([vertex], cursor), RECORDS) if r in shown])
    }
    outside = sorted(
        (-score, other)
        for vertex in held
        for other, score in space.scores(vertex).items()
        if other not in cluster.vertices and score != REPELS
    )
    nearest = {vertices[other].cluster: other for _, other in reversed(outside[: 20 * NEIGHBOURS])}
    for other in islice(dict.fromkeys(o for _, o in outside if o in nearest.values()), NEIGHBOURS):
        held[other] = [view.first_record(other)]
    place = {vertex: at for at, vertex in enumerate(held)}
    return Details(
        entity=id,
        size=cluster.size,
        golden=fitted(view.goldens.afresh(id))[0],
        history=cluster.history[::-1],
        records={record: view.excerpt(record) for record in page[:RECORDS]},
        nodes=[
            Node(own, vertices[v].size, vertices[v].judged, vertices[v].cluster) for v, own in held.items()
        ],
        edges=sorted(
            (place[vertex], place[other], None if score in (BARRED, REPELS) else view.score(score))
            for vertex in held.keys() & cluster.vertices
            for other, score in space.edges[vertex].items()
            if place[vertex] < place.get(other, -1)
        ),
        threshold=view.threshold,
        scale=view.scale,
        cursor=page[RECORDS - 1] if len(page) > RECORDS else None,
    )
