"""Finds the entities that are most like a partial record, without inserting it."""

import heapq
from itertools import islice
from statistics import fmean
from typing import ClassVar

from msgspec import Struct

from onefold.clustering.matching.scorer import Part, Scored
from onefold.clustering.queries.view import View
from onefold.clustering.search.index import vertices_at
from onefold.clustering.search.ranking import query_for_any
from onefold.clustering.search.terms import words_of
from onefold.clustering.steps import Written

ALL_OF = 1_000  # a shard with no more vertices compares it with every one
CANDIDATES = 200  # a larger, with so many records that share most of its words
_MOST_WORDS = 50
_ALIKE = 0.75


class Hit(Struct, frozen=True):
    """An entity, by its record that fits best."""

    entity: str
    score: int
    verdict: str  # were the record inserted: "match", "possible", "non-match" or "vetoed"
    size: int
    record: str
    values: dict[str, str]
    fields: list[Part]


class Hits(Struct, frozen=True):
    matches: list[Hit]  # the best first
    threshold: int
    scale: int


class Search(Struct, array_like=True, tag="search"):
    PART: ClassVar = Hits

    record: Written
    limit: int

    def look(self, view: View) -> Hits:
        best: dict[str, Hit] = {}
        view.vertices.prefetch(vertices := self._candidates(view))
        for vertex in vertices:
            id = view.vertices[vertex].cluster
            (record, _), found = view.closest(self.record.values, view.faces(vertex))
            if _resembles(found) and (id not in best or found.score > best[id].score):
                size, values = view.clusters[id].size, view.excerpt(record)
                best[id] = Hit(id, found.score, found.verdict, size, record, values, found.parts)
        return self.conclude([Hits(list(best.values()), view.threshold, view.scale)])

    def _candidates(self, view: View) -> list[int]:
        if len(every := [vertex for vertex, _ in islice(view.vertices.scan(), ALL_OF + 1)]) <= ALL_OF:
            return every
        text, names, codes = view.text.terms.of("", self.record)
        words = list(dict.fromkeys(words_of(f"{names} {text}")))
        query, searcher = (
            query_for_any(words[:_MOST_WORDS], codes.split()[:_MOST_WORDS]),
            view.text.searcher(),
        )
        found = [address for _, address in searcher.search(query, CANDIDATES, count=False).hits]
        return sorted(set(vertices_at(searcher, found)))

    def conclude(self, parts: list[Hits]) -> Hits:
        found = (match for part in parts for match in part.matches)
        best = heapq.nsmallest(self.limit, found, key=lambda match: (-match.score, match.entity))
        return Hits(best, parts[0].threshold, parts[0].scale)


def _resembles(explanation: Scored) -> bool:
    """A partial record may say too little for a match, and still agree in all that it says."""
    compared = [part.similarity for part in explanation.parts if part.left and part.similarity is not None]
    return explanation.verdict in ("match", "possible") or (bool(compared) and fmean(compared) >= _ALIKE)
