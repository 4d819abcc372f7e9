"""Finds the entity of a record or of an id, and if asked, all that the console shows of it."""

import heapq
from itertools import chain, islice, takewhile
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.edges import BARRED, REPELS, Edges
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.entities.directory import Page
from onefold.clustering.entities.golden import fitted
from onefold.clustering.queries.columns import WHOLE_RECORD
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


class Opened(Struct, frozen=True):
    record: str
    name: str
    values: dict[str, str]


class Details(Struct, frozen=True):
    """An entity, with one page of its records."""

    entity: str
    name: str
    size: int
    first_members: list[str]  # as many as one decision can name
    golden: Golden
    history: list[Event]  # the latest first
    records: dict[str, dict[str, str]]
    nodes: list[Node]  # the page's, and then the nearest of other entities
    edges: list[tuple[int, int, int | None]]  # two places in `nodes`, and a score; None for a bar or a veto
    threshold: int
    scale: int
    cursor: str | None
    start: int  # how many records come before this page
    previous: str | None  # the cursor of the page before; None if that is the first, or there is none
    opened: Opened | None  # the record that was asked for, whichever page it is on


class Neighbour(Struct, array_like=True, frozen=True):
    rank: tuple[int, int]  # the lowest is the nearest
    node: Node
    edges: list[tuple[int, int | None]]  # a place among the page's nodes, and a score


class Surround(Struct, array_like=True, frozen=True, tag="surround"):
    """Adds to an entity's details the nearest vertices of other entities, whichever shards those are on."""

    PART: ClassVar = list[Neighbour]

    details: Details
    outside: dict[int, Edges]  # for the vertex of each of its nodes

    def look(self, view: View) -> list[Neighbour]:
        places, around = (
            {vertex: at for at, vertex in enumerate(self.outside)},
            view.workspace().around(self.outside),
        )
        around.pop(self.details.entity, None)
        ranks = (min((-edge, far) for edge, _, far in edges) for edges in around.values())
        found = []
        for rank in heapq.nsmallest(NEIGHBOURS, (rank for rank in ranks if -rank[0] > REPELS)):
            vertex, row = rank[1], view.vertices[rank[1]]
            edges = [(places[near], _shown(view, e)) for e, near, far in around[row.cluster] if far == vertex]
            found.append(
                Neighbour(rank, Node([view.first_record(vertex)], row.size, row.judged, row.cluster), edges)
            )
        return found

    def conclude(self, parts: list[list[Neighbour]]) -> Details:
        details = self.details  # one of its records may have left it since
        others = (each for each in chain(*parts) if each.node.records[0] not in details.records)
        nearest = heapq.nsmallest(NEIGHBOURS, others, key=lambda each: each.rank)
        edges = [
            (near, far, score)
            for far, each in enumerate(nearest, len(details.nodes))
            for near, score in each.edges
        ]
        nodes = details.nodes + [each.node for each in nearest]
        return replace(details, nodes=nodes, edges=sorted(details.edges + edges))


class Located(Struct, array_like=True, frozen=True):
    leads_to: str
    found: Page | None = None
    details: Surround | None = None


class Locate(Struct, array_like=True, frozen=True, tag="locate"):
    PART: ClassVar = Located

    id: str
    vertex: int | None  # in place of an id
    cursor: str | None = None
    details: bool = False
    record: str | None = None  # whose vertex it is

    def look(self, view: View) -> Located:
        row = view.vertices.find(self.vertex) if self.vertex else None
        id = row.cluster if row else view.directory.follow(self.id)
        if self.details and view.clusters.find(id):
            return Located(id, None, _details(view, id, self.cursor or "", self.record if row else None))
        return Located(id, view.directory.page(id, self.cursor))

    def conclude(self, parts: list[Located]) -> "Page | Surround | Locate | None":
        """Each shard knows only the merges that it made, so the question may have to be put again."""
        found = next((part.found or part.details for part in parts if part.found or part.details), None)
        further = next((part.leads_to for part in parts if part.leads_to != self.id), None)
        return found or (replace(self, id=further) if further else None)


def _details(view: View, id: str, cursor: str, opened: str | None) -> Surround:
    cluster, vertices, space = view.clusters[id], view.vertices, view.workspace()
    vertices.prefetch(cluster.vertices)
    page = list(islice(view.graph.records(cluster.vertices, cursor), RECORDS + 1))
    shown = set(page[:RECORDS])
    earlier = list(takewhile(lambda record: record <= cursor, view.directory.members(cluster)))
    held = {
        vertex: own
        for vertex in sorted(cluster.vertices)
        if (own := [r for r in islice(view.graph.records([vertex], cursor), RECORDS) if r in shown])
    }
    place = {vertex: at for at, vertex in enumerate(held)}
    details = Details(
        entity=id,
        name=view.name_of(id),
        size=cluster.size,
        first_members=view.first_members(id),
        golden=fitted(view.goldens.afresh(id))[0],
        history=cluster.history[::-1],
        records={record: view.excerpt(record) for record in page[:RECORDS]},
        nodes=[
            Node(own, vertices[v].size, vertices[v].judged, vertices[v].cluster) for v, own in held.items()
        ],
        edges=sorted(
            (place[vertex], place[other], _shown(view, score))
            for vertex in held
            for other, score in space.edges[vertex].items()
            if place[vertex] < place.get(other, -1)
        ),
        threshold=view.threshold,
        scale=view.scale,
        cursor=page[RECORDS - 1] if len(page) > RECORDS else None,
        start=len(earlier),
        previous=earlier[-RECORDS - 1] if len(earlier) > RECORDS else None,
        opened=Opened(opened, view.name_of_record(opened), view.excerpt(opened, WHOLE_RECORD))
        if opened
        else None,
    )
    return Surround(details, {vertex: space.outside(vertex, cluster.vertices) for vertex in held})


def _shown(view: View, edge: int) -> int | None:
    return None if edge in (BARRED, REPELS) else view.score(edge)
