"""Co-occurrence under CBS, ARCS and ECBS (Nascimento 2017, 7.4.2 and 7.4.3).

Each scheme weighs a pair as factor(u) * factor(v) * the summed weights of the blocks that both are in.
So a vertex's sum over a block follows from that block's intersections with the vertex's own blocks,
and no pair is visited. Scores always refer to the blocks as the keys made them, before any pruning.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from math import log
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

Block: TypeAlias = list[int]
SchemeName: TypeAlias = Literal["cbs", "arcs", "ecbs"]

_PLACES = 10  # so that the order of a sum does not break a tie


class Scheme(NamedTuple):
    weight: Callable[[int], float]  # of a block, from its size
    factor: Callable[[float], float]  # of a vertex, from the number of all blocks over that of its own


SCHEMES: dict[SchemeName, Scheme] = {
    "cbs": Scheme(lambda _: 1, lambda _: 1),
    "arcs": Scheme(lambda size: 1 / size, lambda _: 1),
    "ecbs": Scheme(lambda _: 1, log),
}


class Cooccurrence:
    def __init__(self, blocks: Sequence[Block], scheme: SchemeName) -> None:
        weight, factor = SCHEMES[scheme]
        self._weights = [weight(len(block)) for block in blocks]
        self._blocks_of: defaultdict[int, list[int]] = defaultdict(list)
        for number, block in enumerate(blocks):
            for vertex in block:
                self._blocks_of[vertex].append(number)
        self._factors = {vertex: factor(len(blocks) / len(own)) for vertex, own in self._blocks_of.items()}

    def entity_scores(self, block: Collection[int]) -> dict[int, float]:
        """EntityCooScore (Eq. 7.3): each vertex's mean weight to the others; 0 if it is alone."""
        if len(block) < 2:
            return dict.fromkeys(block, 0.0)
        shared: defaultdict[int, float] = defaultdict(float)
        for vertex in block:
            factor = self._factors[vertex]
            for number in self._blocks_of[vertex]:
                shared[number] += factor
        scores, weights = {}, self._weights
        for vertex in block:
            factor = self._factors[vertex]
            total = sum([weights[number] * (shared[number] - factor) for number in self._blocks_of[vertex]])
            scores[vertex] = round(factor * total / (len(block) - 1), _PLACES)
        return scores

    def block_score(self, block: Block) -> float:
        """BlockCooScore (Eq. 7.4)."""
        return round(fmean(self.entity_scores(block).values()), _PLACES)

    def ranked(self, block: Collection[int]) -> Block:
        """The highest score first; of equals, the lowest vertex."""
        scores = self.entity_scores(block)
        return sorted(block, key=lambda vertex: (-scores[vertex], vertex))
