"""Finds the entities that are most like a partial record, without inserting it."""

import heapq
from statistics import fmean
from typing import ClassVar

import numpy as np
from msgspec import Struct

from onefold.clustering.kernels.arrays import Int16, joined
from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.matching.scorer import Part, Scored, Scorer
from onefold.clustering.queries.view import View
from onefold.clustering.steps import Profile

SCANNED = 250_000  # records, in each match shard
CANDIDATES = 1_000  # of those, which are then explained
_FROM_A_BLOCK = 10_000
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

    profile: Profile
    limit: int
    scores: dict[int, int] = {}  # by vertex, from the match shards

    def hear(self, scores: dict[int, int]) -> None:
        for vertex, score in scores.items():
            self.scores[vertex] = max(score, self.scores.get(vertex, score))

    def look(self, view: View) -> Hits:
        view.vertices.prefetch(self.scores)
        best: dict[str, int] = {}
        for vertex in sorted(self.scores, key=lambda vertex: (self.scores[vertex], -vertex)):
            if row := view.vertices.find(vertex):
                best[row.cluster] = vertex
        ids = sorted(best, key=lambda id: (-self.scores[best[id]], id))[: self.limit]
        return Hits([self._match(view, id, best[id]) for id in ids], view.threshold, view.scale)

    def _match(self, view: View, id: str, vertex: int) -> Hit:
        (record, _), found = view.closest(self.profile.values, view.faces(vertex))
        size = view.clusters[id].size
        return Hit(id, found.score, found.verdict, size, record, view.excerpt(record), found.parts)

    def conclude(self, parts: list[Hits]) -> Hits:
        found = (match for part in parts for match in part.matches)
        best = heapq.nsmallest(self.limit, found, key=lambda match: (-match.score, match.entity))
        return Hits(best, parts[0].threshold, parts[0].scale)


def scores_in(matcher: Matcher, scorer: Scorer, profile: Profile) -> dict[int, int]:
    """One match shard's vertices that resemble the profile."""
    found = Search(profile, 0)
    matcher.profiles.prefetch(candidates := _candidates(matcher, scorer, profile))
    for number in candidates:
        other = matcher.profiles[number]
        if _resembles(explanation := scorer.explain(profile.values, other.values)):
            found.hear({other.stands_for or number: explanation.score})
    return found.scores


def _candidates(matcher: Matcher, scorer: Scorer, profile: Profile) -> list[int]:
    """Those that agree best. A shard that is too large to look through has only its blocks to go by."""
    holdings, (packed,) = matcher.holdings, scorer.layout.pack([profile.values])
    if holdings.count() <= SCANNED:
        pairs = holdings.pairs_with_all()
    else:
        blocks = [holdings.pairs_under(key, _FROM_A_BLOCK) for key in matcher.keys(packed)]
        pairs = np.unique(np.concatenate([holdings.pairs_with([]), *blocks]))
    agreement = scorer.agreement(joined(Int16, [packed]), holdings.index.units, pairs)
    best = np.argsort(-agreement, kind="stable")[:CANDIDATES]
    numbers: list[int] = pairs["profile"][best[agreement[best] > 0]].tolist()
    return numbers


def _resembles(explanation: Scored) -> bool:
    """A partial record may say too little for a match, and still agree in all that it says."""
    compared = [part.similarity for part in explanation.parts if part.left and part.similarity is not None]
    return explanation.verdict in ("match", "possible") or (bool(compared) and fmean(compared) >= _ALIKE)
