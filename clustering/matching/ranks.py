"""Field weights from people's rankings (Li, Bao and Shi 2007, Eq. 1-3)."""

from collections.abc import Sequence


def rank_weights(rankings: Sequence[Sequence[int]]) -> list[float]:
    """For each field, the ranks that people gave it, 1 being the most telling. The weights sum to 1."""
    ranks = [sum(given) // len(given) for given in rankings]
    lowest = max(ranks)
    weights = [sum(1 / step for step in range(rank, lowest + 1)) / lowest for rank in ranks]
    return [weight / sum(weights) for weight in weights]
