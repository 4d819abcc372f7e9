"""Large Block Size Pruning (Nascimento 2017, Algorithm 18)."""

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence
from onefold.clustering.blocking.bulk.lecp import lecp


def lbsp(blocks: list[Block], scores: Cooccurrence, strength: float) -> list[Block]:
    """lECP, on the blocks of at least the mean size."""
    total = sum(map(len, blocks))
    small = [block for block in blocks if len(block) * len(blocks) < total]
    large = [block for block in blocks if len(block) * len(blocks) >= total]
    return small + lecp(large, scores, strength)
