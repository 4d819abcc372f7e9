"""MaxIntersectionMerge (Nascimento 2017, Algorithm 20).

Two blocks fit together if their union is within the limit, as in Example C.5.5; the pseudocode adds
their sizes. Of partners with equal intersections the smallest is taken, then the earliest.
"""

from collections import Counter, defaultdict
from heapq import heappop, heappush
from itertools import chain
from math import inf

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence


def max_intersection_merge(
    blocks: list[Block], scores: Cooccurrence, min_size: int, max_size: int
) -> list[Block]:
    """Grows each block under `min_size`, the largest first. One stays small only if no other is left."""
    small, sized = _Pool(), _Pool()
    for block in sorted(blocks):
        (small if len(block) < min_size else sized).add(block)
    for number in sorted(small.blocks, key=lambda number: -len(small.blocks[number])):
        if number not in small.blocks:
            continue
        merged = set(small.take(number))
        while len(merged) < min_size and (
            partner := small.take_partner(merged, max_size)
            or sized.take_partner(merged, max_size)
            or sized.take_partner(merged, inf)
            or small.take_partner(merged, inf)
        ):
            merged.update(partner)
        sized.add(sorted(merged if len(merged) <= max_size else scores.ranked(sorted(merged))[:max_size]))
    return list(sized.blocks.values())


class _Pool:
    """Numbered blocks, found by their vertices and by size."""

    def __init__(self) -> None:
        self.blocks: dict[int, Block] = {}
        self._added = 0
        self._holding: defaultdict[int, set[int]] = defaultdict(set)
        self._by_size: list[tuple[int, int]] = []  # a heap, which may still list blocks that were taken

    def add(self, block: Block) -> None:
        self._added += 1
        self.blocks[self._added] = block
        heappush(self._by_size, (len(block), self._added))
        for vertex in block:
            self._holding[vertex].add(self._added)

    def take(self, number: int) -> Block:
        block = self.blocks.pop(number)
        for vertex in block:
            self._holding[vertex].remove(number)
        return block

    def take_partner(self, block: set[int], limit: float) -> Block | None:
        """The block that shares most with this one, of those whose union with it is within `limit`."""
        if not self.blocks:
            return None
        while self._by_size[0][1] not in self.blocks:
            heappop(self._by_size)
        shared = Counter(chain.from_iterable(map(self._holding.__getitem__, block)))
        shared.setdefault(self._by_size[0][1], 0)  # the smallest stands for all that share nothing
        room = limit - len(block)
        fitting = [
            (-count, size, number)
            for number, count in shared.items()
            if (size := len(self.blocks[number])) - count <= room
        ]
        return self.take(min(fitting)[2]) if fitting else None
