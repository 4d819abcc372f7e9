"""What the other pairs say of a pair, which its own fields cannot."""

import numpy as np
import scipy

from onefold.clustering.learning import constants
from onefold.clustering.learning.pairs import Flags, Floats
from onefold.clustering.learning.training import TrainingSet


def closed_pairs(training: TrainingSet, same: Floats) -> Flags:
    """Those whose two records are surely the same as the same other records."""
    left, right = training.pairs
    sure = (same > constants.CLOSES) & (left != right)
    ends = (np.concatenate([left[sure], right[sure]]), np.concatenate([right[sure], left[sure]]))
    graph = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), (len(training.rows),) * 2)
    mates = graph.sum(axis=1)
    fewer = np.minimum(mates[left], mates[right]) - sure
    (asked,) = np.nonzero((fewer > 0) & (left != right))
    closed = np.zeros(len(left), np.bool_)
    if len(asked):
        closed[asked] = 2 * (graph @ graph)[left[asked], right[asked]] >= fewer[asked]
    return closed


class Linking:
    """Between clean sources a record has at most one partner in each, and pairs compete for that place."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        (left, right), sources = training.pairs, training.sources
        count = int(sources.max()) + 1
        self._places = np.array([left * count + sources[right], right * count + sources[left]])
        self._size = len(sources) * count
        sizes = np.bincount(sources)
        self._room = max(1.0, float(np.minimum.outer(sizes, sizes).sum() - sizes.sum()) / 2)  # for partners
        self.lift = 1.0  # of the odds of a pair that has no competitor

    def standing_out(self) -> Flags:
        """The pairs that are far the best of both their records, if there are more than chance would give."""
        places, cosines = self._places.ravel(), np.tile(self._training.cosines, 2)
        best, second = np.zeros(self._size), np.zeros(self._size)
        np.maximum.at(best, places, cosines)
        np.maximum.at(second, places, np.where(cosines < best[places], cosines, 0))
        needed = np.maximum(best, second * constants.STANDS_OUT)[self._places].max(axis=0)
        found: Flags = (self._training.cosines >= needed) & (needed > 0)
        return found if found.sum() >= constants.STANDING_OUT * self._room else np.zeros_like(found)

    def compete(self, same: Floats) -> Floats:
        """Each pair's probability once its competitors have had their say, by belief propagation."""
        odds = self.lift * same / np.maximum(1 - same, 1e-9)
        claims, weights = np.array([odds, odds]), self._training.weights
        for _ in range(constants.ROUNDS_OF_COMPETITION):
            totals = np.bincount(self._places.ravel(), (claims * weights).ravel(), self._size)
            free = 1 / (1 + np.maximum(totals[self._places] - claims, 0))
            claims = odds * free[::-1]
        odds = odds * free[0] * free[1]
        result: Floats = odds / (1 + odds)
        # The more records have a partner, the fewer others are left that one could be.
        self.lift = (1 - min(float(result @ weights) / self._room, constants.MOST_LINKED)) ** -2
        return result
