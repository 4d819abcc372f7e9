"""How steady a method's quality and speed are over a run of increments (Nascimento 2017, Eq. 6.4-6.9)."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from statistics import fmean

from onefold.clustering.evaluation.quality import Quality, harmonic_mean


def accumulated_loss(values: Sequence[float]) -> float:
    """Eq. 6.4 and 6.5. Only losses are summed; as printed, gains would cancel them."""
    return min(1.0, sum(max(0.0, before - after) for before, after in pairwise(values)))


def efficacy_stability(history: Sequence[Quality]) -> float:
    """Eq. 6.6: 1 when neither precision nor recall ever fell."""
    precision_loss = accumulated_loss([quality.cpr for quality in history])
    recall_loss = accumulated_loss([quality.recall for quality in history])
    return 1 - harmonic_mean(precision_loss, recall_loss)


def efficiency_stability(increments: Sequence[tuple[int, float]]) -> float:
    """Eq. 6.7 and 6.8, from each increment's cover size in edges and its time."""
    scores = [
        1 - (1 - small / large) * (small_time / large_time)
        for (small, small_time), (large, large_time) in combinations(sorted(increments), 2)
        if small < large and large_time
    ]
    return fmean(scores) if scores else 1.0


def accumulated_time(increments: Sequence[tuple[int, float]]) -> float:
    """Eq. 6.9."""
    return sum(seconds for _, seconds in increments)
