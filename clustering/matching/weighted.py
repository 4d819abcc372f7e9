"""A weighted mean of field similarities, with a threshold (Nascimento 2017, 2.2.2)."""

import numpy as np

from clustering.config.schema import Config
from clustering.matching.comparators import comparator, similarities
from clustering.matching.vetoes import Vetoes
from clustering.steps import Profile

SCALE = 10_000


class WeightedMean:
    """A field that either record lacks is left out of the mean. Scores run from 0 to `SCALE`."""

    def __init__(self, config: Config) -> None:
        self._fields = [
            (index, field.weight, comparator(name, field))
            for index, (name, field) in enumerate(config.fields.items())
            if field.weight
        ]
        self._vetoes = Vetoes(config)
        match = config.match
        self._needed = match.min_overlap * sum(weight for _, weight, _ in self._fields) - 1e-9
        self._threshold = round(match.threshold * SCALE)
        self._floor = round((match.threshold - 0.1 if match.floor is None else match.floor) * SCALE)
        self._no_edge_cost = config.repair.no_edge_cost

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        values = profile.values
        total, shared = np.zeros(len(others)), np.zeros(len(others))
        for index, weight, compare in self._fields:
            found = np.array(similarities(compare, values[index], [other.values[index] for other in others]))
            total += weight * np.maximum(found, 0)
            shared += weight * (found >= 0)
        scores = np.rint(total / np.maximum(shared, 1e-9) * SCALE)
        kept = np.flatnonzero((scores >= self._floor) & (shared > max(self._needed, 0)))
        return [
            (i, None if self._vetoes.broken(values, others[i].values) else int(scores[i]))
            for i in kept.tolist()
        ]

    def affinity(self, score: int) -> float:
        """A match is worth its similarity less 0.5, as in the thesis's penalty (Eq. 2.2).

        A weak edge costs the more the nearer it is to the floor, where it is as good as none.
        """
        if score >= self._threshold:
            return (score - min(SCALE // 2, self._threshold - SCALE // 10)) / SCALE
        return -self._no_edge_cost * (self._threshold - score) / (self._threshold - self._floor)

    def matches_itself(self, profile: Profile) -> bool:
        return sum(weight for index, weight, _ in self._fields if profile.values[index]) > max(
            self._needed, 0
        )
