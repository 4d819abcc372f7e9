"""low Block Co-occurrence Excluder (Nascimento 2017, Algorithm 21)."""

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence
from onefold.clustering.blocking.bulk.strength import survivors


def lbce(blocks: list[Block], scores: Cooccurrence, strength: float) -> list[Block]:
    """Drops the blocks that score lowest; of equals, those with the higher vertices."""
    ranked = sorted(blocks, key=lambda block: (-scores.block_score(block), block))
    return ranked[: survivors(len(blocks), strength)]
