"""The learned scorer: Fellegi-Sunter evidence from each field, plus the similarity of the whole text.

A score is the log-odds of a match, in hundredths of a bit, at the size that the model was learned for.
It departs from the classic model twice. Each field's evidence is scaled down by a weight, since fields are
seldom independent. And the text term finds what single fields cannot: rare words, and strayed values.
"""

import math
from collections.abc import Sequence

import numpy as np

from clustering.config.model import Model, unpack
from clustering.config.schema import Config
from clustering.errors import ConfigError
from clustering.matching.comparators import comparator
from clustering.matching.evidence import BIT, Evidence, default_field
from clustering.matching.scorer import REPELS, REPULSION, Explanation, Part
from clustering.matching.swaps import aligned, name_fields
from clustering.matching.vetoes import Vetoes
from clustering.records.vectors import BUCKETS, Cosines, vectorise
from clustering.steps import Profile

THRESHOLD = 0.5
FLOOR_BITS = 3  # under the threshold, by default
DOUBLING_BITS = 0.5
_COPY_MARGIN = 3 * BIT  # copies never part, so they must still match when the data has grown


def affinity_of(bits: float, no_edge_cost: float) -> float:
    """Of a pair so many bits over the threshold. It never quite levels off, so a better match wins."""
    certainty = math.tanh(bits * math.log(2) / 2)  # twice the probability, less 1
    return 0.47 * certainty + 0.03 * bits / (bits + 20) if bits > 0 else no_edge_cost * certainty


class FellegiSunter:
    def __init__(self, config: Config, model: Model) -> None:
        self._fields = [
            (
                index,
                name,
                Evidence(model.fields.get(name) or default_field(field.kind), compare, field.weight),
            )
            for index, (name, field) in enumerate(config.fields.items())
            for compare in [comparator(name, field)]
            if field.weight != 0
        ]
        self._names = name_fields(config)
        self._vetoes = Vetoes(config)
        self._text = model.text
        self._rarity = unpack(model.text.rarity, np.uint8)
        if len(self._rarity) != BUCKETS:
            raise ConfigError("model", "is damaged; learn it again with `onefold init`")
        self._cosines = Cosines()
        match = config.match
        self._text_weight = (model.text.weight if match.text_weight is None else match.text_weight) * BIT
        self._prior = round(model.prior * BIT)
        self._threshold = _log_odds(match.threshold or THRESHOLD)
        self._floor = self._threshold - FLOOR_BITS * BIT if match.floor is None else _log_odds(match.floor)
        if self._floor > self._threshold:
            raise ConfigError(
                "match.floor", f"must be at most match.threshold, {match.threshold or THRESHOLD}"
            )
        self._no_edge_cost = config.repair.no_edge_cost

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        texts = [[row[index] for index, _, _ in self._fields] for row in rows]
        return vectorise(texts, self._rarity, self._text.damping) if rows else []

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        cosines = self._cosines(profile.vector, [other.vector for other in others])
        near = np.flatnonzero(cosines > self._text.minimum)
        edges = []
        for i, cosine in zip(near.tolist(), cosines[near].tolist(), strict=True):
            a, b = aligned(self._names, profile.values, others[i].values)
            score, conflict = self._prior + round(self._text_weight * cosine), 0
            for index, _, evidence in self._fields:
                if a[index] and b[index]:
                    score += (weight := evidence.weigh(a[index], b[index]))
                    conflict += min(weight, 0) * (index in self._vetoes.indexes)
            # A pair that only its vetoing fields sink still needs its edge, or a third record could join it.
            if score - conflict >= self._floor:
                edge = self._vetoes.edge(a, b, score)
                if edge != score or score >= self._floor:
                    edges.append((i, edge))
        return edges

    def explain(self, a: Profile, b: Profile) -> Explanation:
        cosine = float(self._cosines(a.vector, [b.vector])[0])
        left, right = aligned(self._names, a.values, b.values)
        parts = [Part("(prior)", self._prior), Part("(text)", round(self._text_weight * cosine), cosine)]
        for index, name, evidence in self._fields:
            x, y = left[index], right[index]
            parts.append(
                Part(name, evidence.weigh(x, y), *evidence.best(x, y))
                if x and y
                else Part(name, 0, None, x, y)
            )
        score = sum(part.weight for part in parts)
        if veto := self._vetoes.broken(left, right):
            return Explanation(score, parts, "vetoed", veto.fields)
        if score < self._floor or cosine <= self._text.minimum:
            return Explanation(score, parts, "non-match")
        return Explanation(score, parts, "match" if score > self._threshold else "possible")

    def affinity(self, score: int, doublings: int) -> float:
        if score == REPELS:
            return REPULSION
        return affinity_of((score - self._threshold) / BIT - doublings * DOUBLING_BITS, self._no_edge_cost)

    def matches_itself(self, profile: Profile) -> bool:
        return any(
            (score or 0) > self._threshold + _COPY_MARGIN for _, score in self.edges(profile, [profile])
        )


def _log_odds(probability: float) -> int:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return round(math.log2(probability / (1 - probability)) * BIT)
