"""A weighted mean of field similarities, with a threshold (Nascimento 2017, 2.2.2)."""

from typing import NamedTuple

import numpy as np

from onefold.clustering.config.schema import Config
from onefold.clustering.edges import BINDS, NO_EDGE, Affinities
from onefold.clustering.errors import ConfigError
from onefold.clustering.kernels.arrays import Array, Float, Text, array_of
from onefold.clustering.kernels.marking import entry
from onefold.clustering.matching.evidence import Comparer, paired
from onefold.clustering.matching.ranks import rank_weights
from onefold.clustering.matching.rules import Clauses, Rules, ruled
from onefold.clustering.matching.scorer import Part, Scored
from onefold.clustering.values.packing import ITEM_BREAK, Pair, Values

SCALE = 10_000


class Mean(NamedTuple):
    weights: Array[Float]
    needed: float  # the fields that both records have must weigh more than this
    floor: int


class WeightedMean:
    """A field that either record lacks is left out of the mean. Scores run from 0 to `SCALE`."""

    scale = SCALE

    def __init__(self, config: Config) -> None:
        weights, match = _weights(config), config.match
        threshold = match.threshold or 0.85
        if threshold < 0.2:
            raise ConfigError("match.threshold", "must be at least 0.2")
        self.threshold = round(threshold * SCALE)
        self.floor = floor = round((threshold - 0.1 if match.floor is None else match.floor) * SCALE)
        if floor > self.threshold:
            raise ConfigError("match.floor", f"must be at most match.threshold, {threshold}")
        self._fields = [
            (index, name, weights[name]) for index, name in enumerate(config.fields) if weights[name]
        ]
        needed = max(match.min_overlap * sum(weights.values()) - 1e-9, 0.0)
        self._mean = Mean(array_of(Float, [weight for _, _, weight in self._fields]), needed, floor)
        self._compare = Comparer(config)
        for _, name, _ in self._fields:
            self._compare.similarity(name)
        self._rules = Rules(config, self._compare)
        self.layout, self.marks = self._compare.layout, self._rules.marks
        self._no_edge_cost = config.repair.no_edge_cost

    def score(self, edge: int, doublings: int) -> int:
        return SCALE if edge == BINDS else edge

    def bits(self, score: int) -> float:
        """A mean has no odds, so it takes a tenth of similarity for three bits."""
        return 30 * (score - self.threshold + 1) / SCALE

    def find_edges(self, left: Text, right: Text, pairs: Array[Pair]) -> None:
        outcomes = self._compare.flat(left, right, pairs)
        _average(self._mean, self._rules.clauses, outcomes, pairs)

    def explain(self, a: Values, b: Values, doublings: int = 0) -> Scored:
        units, pair = paired(self.layout.pack([a, b]), [0], [1])
        outcomes = self._compare(units, units, pair)[0].tolist()
        shared = sum(weight for index, _, weight in self._fields if a[index] and b[index])
        parts, total, score = [], 0.0, 0
        for place, (index, name, weight) in enumerate(self._fields):
            x, y = a[index], b[index]
            if x and y:
                if ITEM_BREAK in x + y:
                    _, x, y = self._compare.best_items(place, a, b, index)
                total += weight * outcomes[place]
                earlier, score = score, round(total / shared * SCALE)  # so that the parts add up exactly
                parts.append(Part(name, score - earlier, outcomes[place], x, y))
            else:
                parts.append(Part(name, 0, None, x, y))
        verdict = "match" if score >= self.threshold else "possible"
        if score < self._mean.floor or shared <= self._mean.needed:
            verdict = "non-match"
        return self._rules.explain(outcomes, Scored(score, parts, verdict))

    def affinities(self, doublings: int) -> Affinities:
        """A match is worth its similarity less 0.5, as in the thesis's penalty (Eq. 2.2).

        A weak edge costs the more the nearer it is to the floor, where it is as good as none.
        """
        floor, threshold = self._mean.floor, self.threshold
        scores = np.arange(floor, SCALE + 1)
        matching = (scores - min(SCALE // 2, threshold - SCALE // 10)) / SCALE
        weak = -self._no_edge_cost * (threshold - scores) / max(threshold - floor, 1)
        return Affinities(np.where(scores >= threshold, matching, weak), floor)

    def matches_itself(self, values: Values, packed: bytes) -> bool:
        return sum(weight for index, _, weight in self._fields if values[index]) > self._mean.needed


@entry
def _average(mean: Mean, clauses: Clauses, outcomes: Array[Float], pairs: Array[Pair]) -> None:
    width = len(outcomes) // max(len(pairs), 1)
    for at in range(len(pairs)):
        own, total, shared = outcomes[at * width : (at + 1) * width], 0.0, 0.0
        for field in range(len(mean.weights)):
            if own[field] >= 0:
                total, shared = total + mean.weights[field] * own[field], shared + mean.weights[field]
        score = round(total / shared * SCALE) if shared > mean.needed else NO_EDGE
        pairs[at].edge = ruled(clauses, own, score if score >= mean.floor else NO_EDGE, False)


def _weights(config: Config) -> dict[str, float]:
    ranked = {name: field.ranks for name, field in config.fields.items() if field.ranks}
    weights = dict(zip(ranked, rank_weights(list(ranked.values())), strict=True)) if ranked else {}
    for name, field in config.fields.items():
        if not field.is_evidence:
            weights[name] = 0
        elif field.weight is not None:
            weights[name] = field.weight
        elif ranked and name not in ranked:
            raise ConfigError(f"fields.{name}", "needs ranks or a weight, since other fields have ranks")
        weights.setdefault(name, 1.0)
    return weights
