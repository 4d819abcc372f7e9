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
from clustering.matching.swaps import aligned, crosswise, name_fields
from clustering.matching.vetoes import Vetoes
from clustering.records.vectors import BUCKETS, Cosines, own_cosine, vectorise
from clustering.steps import Profile

THRESHOLD = 0.5
FLOOR_BITS = 3  # under the threshold, by default
DOUBLING_BITS = 0.7  # one bit of true odds, in a score that is believed by somewhat more than half
_COPY_MARGIN = 3 * BIT  # copies never part, so they must still match when the data has grown


def affinity_of(bits: float, no_edge_cost: float) -> float:
    """Of a pair so many bits over the threshold. It never quite levels off, so a better match wins."""
    certainty = math.tanh(bits * math.log(2) / 2)  # twice the probability, less 1
    return 0.47 * certainty + 0.03 * bits / (bits + 20) if bits > 0 else no_edge_cost * certainty


class FellegiSunter:
    scale = BIT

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
        self._weights = [(index, evidence.weights) for index, _, evidence in self._fields]
        vetoing = [(index, evidence) for index, _, evidence in self._fields if index in self._vetoes.fields]
        self._vetoing = [(index, evidence.weights) for index, evidence in vetoing]
        self._worst_conflict = sum(min(evidence.weight_of(0), 0) for _, evidence in vetoing)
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

    def threshold(self, doublings: int) -> int:
        return self._threshold + round(doublings * DOUBLING_BITS * BIT) + 1

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        texts = [[row[index] for index, _, _ in self._fields] for row in rows]
        return vectorise(texts, self._rarity, self._text.damping) if rows else []

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        cosines = self._cosines(profile.vector, [other.vector for other in others])
        (near,) = (cosines > self._text.minimum).nonzero()
        if not len(near):
            return []
        indexes, values = near.tolist(), profile.values
        rows = [others[i].values for i in indexes]
        starts = ((self._text_weight * cosines[near]).round().astype(np.int64) + self._prior).tolist()
        # Field by field, so that the loops over the pairs run in C.
        columns = list(zip(*rows, strict=True))
        weights = [map(of[values[i]].__getitem__, columns[i]) for i, of in self._weights if values[i]]
        scores = list(map(sum, zip(starts, *weights, strict=True)))
        swapped = {
            at: aligned(self._names, values, rows[at]) for at in crosswise(self._names, values, columns)
        }
        for at, (a, b) in swapped.items():
            scores[at] = starts[at] + sum(of[a[i]][b[i]] for i, of in self._weights)

        edges, floor, lowest = [], self._floor, self._floor + self._worst_conflict
        for at, score in enumerate(scores):
            if score >= lowest:
                a, b = swapped[at] if at in swapped else (values, rows[at])
                edge = self._vetoes.edge(a, b, score)
                # A pair that only its vetoing fields sink keeps its edge, or a third record could join it.
                if score >= floor or (edge != score and score - self._conflict(a, b) >= floor):
                    edges.append((indexes[at], edge))
        return edges

    def _conflict(self, a: tuple[str, ...], b: tuple[str, ...]) -> int:
        return sum(min(of[a[i]][b[i]], 0) for i, of in self._vetoing)

    def explain(self, a: Profile, b: Profile) -> Explanation:
        cosine = float(self._cosines(a.vector, [b.vector])[0])
        left, right = aligned(self._names, a.values, b.values)
        parts = [Part("(prior)", self._prior), Part("(text)", round(self._text_weight * cosine), cosine)]
        for index, name, evidence in self._fields:
            x, y = left[index], right[index]
            parts.append(
                Part(name, evidence.weights[x][y], *evidence.best(x, y))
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
        return affinity_of((score + 1 - self.threshold(doublings)) / BIT, self._no_edge_cost)

    def matches_itself(self, profile: Profile) -> bool:
        cosine, values = own_cosine(profile.vector), profile.values
        fields = sum([of[values[i]][values[i]] for i, of in self._weights])
        score = self._prior + round(self._text_weight * cosine) + fields
        return cosine > self._text.minimum and score > self._threshold + _COPY_MARGIN


def _log_odds(probability: float) -> int:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return round(math.log2(probability / (1 - probability)) * BIT)
