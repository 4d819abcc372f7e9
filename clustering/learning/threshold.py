"""Places the threshold of a learned score, by what it does to the clusters of the sample."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from clustering.learning.grouping import agreement, pair_count
from clustering.learning.pairs import Floats
from clustering.learning.study import Study
from clustering.matching.fellegi_sunter import FLOOR_BITS, affinity_of
from clustering.records.vectors import Integers

STEP_BITS = 0.7
_FARTHEST = 8  # steps
_SOLID = 0.975  # steadiness


class Threshold:
    """Thresholds are counted in steps down from even odds."""

    def __init__(self, study: Study, bits: Floats, no_edge_cost: float) -> None:
        self._study = study
        grid = np.linspace(-FLOOR_BITS, 60, 2_000)
        curve = [affinity_of(point, no_edge_cost) for point in grid]

        @cache
        def clusters(step: int) -> Integers:
            return study.group(
                np.interp(bits + step * STEP_BITS, grid, curve, left=-no_edge_cost), no_edge_cost
            )

        self.clusters = clusters

    def choose(self, matches: NDArray[np.bool_], counts: Floats, trusted: bool) -> int:
        """A pair's own odds understate it: its neighbours, or a clean source, also speak for it. So find the
        step that reproduces the matches, and go one further unless the clusters are less steady there.
        Labelled pairs, where there are enough to tell two steps apart, overrule that."""
        study = self._study

        def reproduces(step: int) -> float:
            together = study.together(self.clusters(step))
            return float(2 * counts @ (together & matches) / (counts @ together + counts @ matches + 1))

        def right(step: int) -> int:
            return int((study.together(self.clusters(step)) == (study.judged > 0))[study.judged != 0].sum())

        start = 0
        while start < (_FARTHEST if trusted else 1) and reproduces(start + 1) > reproduces(start):
            start += 1
        steps = [start, start + 1]
        if study.judged.any():
            tried = {step: right(step) for step in range(start - 4, start + 4)}
            good = [step for step, count in tried.items() if count >= max(tried.values()) - 1]
            steps = [step for step in steps if step in good] or good
        return max(steps, key=lambda step: self._steadiness(step) + 0.004 * step)

    def trickle(self, step: int) -> int:
        """How far below a step pairs keep coming in at a slow and even rate; the step itself if not far.

        Strangers come ever faster as the threshold falls. An even trickle is duplicates that the score
        undervalues, as in large data, where namesakes hide those who have moved. There is more to learn.
        """
        pairs = [pair_count(self.clusters(step))]
        for further in range(step + 1, step + _FARTHEST):
            if self._steadiness(further - 1) < _SOLID:
                break
            pairs.append(pair_count(self.clusters(further)))
            added = np.diff(pairs)
            if added[-1] > 1.6 * added[:3].mean() + 2:
                pairs.pop()
                break
        return step + len(pairs) - 1 if len(pairs) > 4 and pairs[-1] > 1.015 * pairs[0] + 10 else step

    def _steadiness(self, step: int) -> float:
        return agreement(self.clusters(step - 1), self.clusters(step + 1))
