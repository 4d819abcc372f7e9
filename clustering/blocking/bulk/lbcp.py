"""low Block Co-occurrence Pruning (Nascimento 2017, Algorithm 17)."""

from collections import defaultdict

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence
from onefold.clustering.blocking.bulk.strength import survivors


def lbcp(blocks: list[Block], scores: Cooccurrence, strength: float) -> list[Block]:
    """Each vertex leaves the blocks in which it scores lowest; of equals, the later ones."""
    places: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
    for number, block in enumerate(blocks):
        for vertex, score in scores.entity_scores(block).items():
            places[vertex].append((-score, number))
    pruned: list[Block] = [[] for _ in blocks]
    for vertex, own in sorted(places.items()):
        for _, number in sorted(own)[: survivors(len(own), strength)]:
            pruned[number].append(vertex)
    return [block for block in pruned if block]
