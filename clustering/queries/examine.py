"""Some records with their entities, how surely they belong there, and their edges or their values."""

from itertools import chain
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.edges import REPELS, Edges
from onefold.clustering.queries.view import View

MAX_RECORDS = 250  # in one question

_SURE = 20  # bits: of copies and of a verdict, and against a pair that is kept apart


class Neighbour(Struct, array_like=True, frozen=True):
    """The vertex at the far end of an edge, by its first record."""

    record: str
    entity: str
    records: int
    bits: float


class Examined(Struct, array_like=True):
    record: str
    entity: str
    first: str  # the first record of its vertex, which alone lists the vertex's neighbours
    records: int  # in its vertex
    is_judged: bool
    confidence: float = 1
    neighbours: list[Neighbour] = []
    values: tuple[str, ...] = ()  # normalised
    fields: dict[str, str] = {}  # as they came in
    name: str = ""  # likewise


class Examination(Struct, frozen=True):
    examined: list[Examined]  # those that are live, in the order of their names


class NameNeighbours(Struct, array_like=True, frozen=True, tag="neighbours"):
    """The second half: each shard names those ends of the edges that it holds."""

    PART: ClassVar = dict[int, list[Neighbour]]

    examined: list[tuple[int, Examined]]  # each with its vertex
    edges: dict[int, Edges]

    def look(self, view: View) -> dict[int, list[Neighbour]]:
        view.vertices.prefetch(wanted := set(chain(*self.edges.values())))
        ends = {
            far: (view.first_record(far), row.cluster, row.size)
            for far in wanted
            if (row := view.vertices.find(far))
        }
        return {
            near: [
                Neighbour(*ends[far], view.bits(edge) if edge > REPELS else -_SURE)
                for far, edge in edges.items()
                if far in ends
            ]
            for near, edges in self.edges.items()
        }

    def conclude(self, parts: list[dict[int, list[Neighbour]]]) -> Examination:
        found = []
        for vertex, each in self.examined:
            neighbours = sorted(chain(*(part.get(vertex, ()) for part in parts)), key=lambda n: n.record)
            listed = neighbours if each.record == each.first else []
            found.append(replace(each, confidence=_confidence(each, neighbours), neighbours=listed))
        return Examination(found)


def _confidence(examined: Examined, neighbours: list[Neighbour]) -> float:
    """Its best link within its entity, against its best link elsewhere and against being alone."""
    if examined.is_judged and examined.records > 1:
        return 1.0
    inside = [n.bits for n in neighbours if n.entity == examined.entity] + [_SURE] * (examined.records > 1)
    outside = max((2 ** min(n.bits, 100) for n in neighbours if n.entity != examined.entity), default=0)
    odds = 2 ** min(max(inside), 100) if inside else 0
    return round(float((odds or 1) / (1 + odds + outside)), 4)


class Examine(Struct, array_like=True, frozen=True, tag="examine"):
    PART: ClassVar = NameNeighbours

    vertices: dict[str, int]  # by record
    with_values: bool  # in place of edges and confidence

    def look(self, view: View) -> NameNeighbours:
        view.vertices.prefetch(wanted := sorted(set(self.vertices.values())))
        firsts = {vertex: view.first_record(vertex) for vertex in wanted if view.vertices.find(vertex)}
        examined = []
        for record, vertex in self.vertices.items():
            if vertex in firsts:
                row = view.vertices[vertex]
                examined.append(
                    (vertex, each := Examined(record, row.cluster, firsts[vertex], row.size, row.judged))
                )
                if self.with_values:
                    each.values, each.fields = view.values(record), view.excerpt(record)
                    each.name = view.name_of_record(record)
        return NameNeighbours(examined, {} if self.with_values else view.workspace().edges_of(wanted))

    def conclude(self, parts: list[NameNeighbours]) -> NameNeighbours | Examination:
        """A weak edge may be known only to the shard of its other end."""
        examined = sorted(chain(*(part.examined for part in parts)), key=lambda both: both[1].record)
        if self.with_values:
            return Examination([each for _, each in examined])
        edges: dict[int, Edges] = {}
        for vertex, own in chain(*(part.edges.items() for part in parts)):
            edges.setdefault(vertex, {}).update(own)
        return NameNeighbours(examined, edges)
