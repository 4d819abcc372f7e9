"""Finds entities from any text: a name, part of an email, a phone, or the id of a record or an entity."""

from collections import Counter
from itertools import chain
from typing import ClassVar, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from tantivy import DocAddress, Searcher

from onefold.clustering.errors import InputError
from onefold.clustering.queries.view import View
from onefold.clustering.search.index import vertices_at
from onefold.clustering.search.ranking import AN_ID, Wanted, is_exact, names_near, query_for

LOOKED_AT = 1_000  # records, in each repair shard
_TIES = 20  # of one vertex's records, of which the first by name is shown


class Finding(Struct, frozen=True):
    """An entity, by its record that fits best."""

    entity: str
    name: str
    size: int
    record: str
    values: dict[str, str]
    matched: list[str]  # the columns of `values` that the text was found in
    exact: bool  # every word is there as it was given
    rank: int  # the higher the better


class Findings(Struct, frozen=True):
    matches: list[Finding]
    total: int  # entities
    more: bool  # so many records match that `total` counts only those of the best
    cursor: str | None


class _Best(NamedTuple):
    rank: int
    vertex: int
    addresses: list[DocAddress]


class Rank(Struct, array_like=True, frozen=True, tag="rank"):
    """The second half: each shard gives a page of its own entities."""

    PART: ClassVar = Findings

    wanted: Wanted
    names: dict[str, int]
    entity: str | None  # the one that the text is an id of
    limit: int
    after: tuple[int, str] | None  # the rank and the id of the last on the page before

    def look(self, view: View) -> Findings:
        searcher = view.text.searcher()
        hits = searcher.search(query_for(self.wanted, self.names), LOOKED_AT + 1, count=False).hits
        vertices = vertices_at(searcher, [address for _, address in hits[:LOOKED_AT]])
        view.vertices.prefetch(vertices)
        best: dict[str, _Best] = {}
        for (score, address), vertex in zip(hits, vertices, strict=False):
            id, own = view.vertices[vertex].cluster, _Best(round(score), vertex, [address])
            if (held := best.get(id)) is None or (own.rank, -vertex) > (held.rank, -held.vertex):
                best[id] = own
            elif own[:2] == held[:2]:
                held.addresses.append(address)
        if self.entity and (cluster := view.clusters.find(self.entity)):
            best[self.entity] = _Best(AN_ID + 1, min(cluster.vertices), [])
        first = (-self.after[0], self.after[1]) if self.after else None
        ids = sorted((-each.rank, id) for id, each in best.items() if not first or (-each.rank, id) > first)
        page = [self._finding(view, searcher, id, best[id]) for _, id in ids[: self.limit + 1]]
        return Findings(page, len(best), len(hits) > LOOKED_AT, None)

    def _finding(self, view: View, searcher: Searcher, id: str, best: _Best) -> Finding:
        records = (str(searcher.doc(address).get_first("record")) for address in best.addresses[:_TIES])
        record = min(records, default=None) or view.first_record(best.vertex)
        values, codes_in = view.excerpt(record), view.text.terms.codes_in
        searched = values.items() if best.rank < AN_ID else ()
        matched = self.wanted.columns_among({name: (value, codes_in(value)) for name, value in searched})
        size = view.clusters[id].size
        return Finding(id, view.name_of(id), size, record, values, matched, is_exact(best.rank), best.rank)

    def conclude(self, parts: list[Findings]) -> Findings:
        found = sorted(chain(*(part.matches for part in parts)), key=lambda each: (-each.rank, each.entity))
        page, total = found[: self.limit], sum(part.total for part in parts)
        cursor = f"{page[-1].rank} {page[-1].entity}" if len(found) > self.limit else None
        return Findings(page, total, any(part.more for part in parts), cursor)


class Surveyed(Struct, array_like=True, frozen=True):
    names: dict[str, int]
    leads_to: str
    is_here: bool


class Find(Struct, array_like=True, frozen=True, tag="find"):
    """The first half: how common the names are that the words might be, and where the text leads as an id."""

    PART: ClassVar = Surveyed

    wanted: Wanted
    id: str
    limit: int
    after: tuple[int, str] | None

    def look(self, view: View) -> Surveyed:
        id = view.directory.follow(self.id)
        return Surveyed(names_near(view.text.searcher(), self.wanted), id, bool(view.clusters.find(id)))

    def conclude(self, parts: list[Surveyed]) -> "Find | Rank":
        entity = next((part.leads_to for part in parts if part.is_here), None)
        if not entity and (further := next((p.leads_to for p in parts if p.leads_to != self.id), None)):
            return replace(self, id=further)
        names = sum((Counter(part.names) for part in parts), Counter[str]())
        return Rank(self.wanted, dict(names), entity, self.limit, self.after)


def place_of(cursor: str | None) -> tuple[int, str] | None:
    rank, _, id = (cursor or "0").partition(" ")
    if not (rank.isascii() and rank.isdecimal() and len(rank) < 9):
        raise InputError('"cursor" is not one that a search gave')
    return (int(rank), id) if cursor else None
