"""low Entity Co-occurrence Pruning (Nascimento 2017, Algorithm 16)."""

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence
from onefold.clustering.blocking.bulk.strength import survivors


def lecp(blocks: list[Block], scores: Cooccurrence, strength: float) -> list[Block]:
    """Each block loses the vertices that score lowest in it."""
    return [sorted(scores.ranked(block)[: survivors(len(block), strength)]) for block in blocks]
