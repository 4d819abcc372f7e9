"""A weighted mean of field similarities, with a threshold (Nascimento 2017, 2.2.2)."""

from collections.abc import Sequence

import numpy as np

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import ConfigError
from onefold.clustering.matching.ranks import rank_weights
from onefold.clustering.matching.rules import Rules
from onefold.clustering.matching.scorer import BINDS, MUST_LINK, REPELS, REPULSION, Part, Scored
from onefold.clustering.steps import Profile
from onefold.clustering.values.comparators import best_pair, comparator, similarities

SCALE = 10_000


class WeightedMean:
    """A field that either record lacks is left out of the mean. Scores run from 0 to `SCALE`."""

    scale = SCALE

    def __init__(self, config: Config) -> None:
        weights = _weights(config)
        self._names = list(config.fields)
        fields = [(weights[name], comparator(name, field)) for name, field in config.fields.items()]
        self._fields = [(index, weight, compare) for index, (weight, compare) in enumerate(fields) if weight]
        self._rules = Rules(config)
        match = config.match
        threshold = match.threshold or 0.85
        if threshold < 0.2:
            raise ConfigError("match.threshold", "must be at least 0.2")
        self._needed = max(match.min_overlap * sum(weights.values()) - 1e-9, 0)
        self.threshold = round(threshold * SCALE)
        self._floor = round((threshold - 0.1 if match.floor is None else match.floor) * SCALE)
        if self._floor > self.threshold:
            raise ConfigError("match.floor", f"must be at most match.threshold, {threshold}")
        self._no_edge_cost = config.repair.no_edge_cost

    def score(self, edge: int, doublings: int) -> int:
        return SCALE if edge == BINDS else edge

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        return [b""] * len(rows)

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        values = profile.values
        total, shared = np.zeros(len(others)), np.zeros(len(others))
        for index, weight, compare in self._fields:
            found = np.array(similarities(compare, values[index], [other.values[index] for other in others]))
            total += weight * np.maximum(found, 0)
            shared += weight * (found >= 0)
        scores = np.rint(total / np.maximum(shared, 1e-9) * SCALE)
        kept = np.flatnonzero((scores >= self._floor) & (shared > self._needed))
        scored = {at: int(scores[at]) for at in kept.tolist()}
        return self._rules.edges(scored, set(), lambda at: (values, others[at].values), len(others))

    def explain(self, a: Profile, b: Profile, doublings: int = 0) -> Scored:
        shared = sum(weight for index, weight, _ in self._fields if a.values[index] and b.values[index])
        parts, total, score = [], 0.0, 0
        for index, weight, compare in self._fields:
            name, x, y = self._names[index], a.values[index], b.values[index]
            if x and y:
                similarity, x, y = best_pair(compare, x, y)
                total += weight * similarity
                earlier, score = score, round(total / shared * SCALE)  # so that the parts add up exactly
                parts.append(Part(name, score - earlier, similarity, x, y))
            else:
                parts.append(Part(name, 0, None, x, y))
        verdict = "match" if score >= self.threshold else "possible"
        if score < self._floor or shared <= self._needed:
            verdict = "non-match"
        return self._rules.explain(a.values, b.values, Scored(score, parts, verdict))

    def affinity(self, score: int, doublings: int) -> float:
        """A match is worth its similarity less 0.5, as in the thesis's penalty (Eq. 2.2).

        A weak edge costs the more the nearer it is to the floor, where it is as good as none.
        """
        if score in (REPELS, BINDS):
            return REPULSION if score == REPELS else MUST_LINK
        if score >= self.threshold:
            return (score - min(SCALE // 2, self.threshold - SCALE // 10)) / SCALE
        return -self._no_edge_cost * (self.threshold - score) / (self.threshold - self._floor)

    def matches_itself(self, profile: Profile) -> bool:
        return sum(weight for index, weight, _ in self._fields if profile.values[index]) > self._needed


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
