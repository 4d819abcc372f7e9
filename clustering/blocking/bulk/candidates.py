"""Candidates for a bulk load, from blocks that MkPCBS has pruned."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from onefold.clustering.blocking.bulk.mkpcbs import mkpcbs
from onefold.clustering.config.schema import Blocking, Bulk
from onefold.clustering.steps import Prepared, Profile


class BulkCandidates:
    def __init__(
        self, blocking: Blocking, keys_of: Callable[[bytes], list[int]], changes: Sequence[object]
    ) -> None:
        bulk = blocking.bulk or Bulk()
        keys = {
            c.content.profile: keys_of(c.content.packed)
            for c in changes
            if isinstance(c, Prepared) and c.content
        }
        profiles = list(keys)
        blocks = defaultdict(list)
        for number, profile in enumerate(profiles):
            for key in keys[profile]:
                blocks[key].append(number)
        pruned = mkpcbs(
            blocks.values(),
            scheme=bulk.scheme,
            shrink=bulk.shrink,
            exclude=bulk.exclude,
            strength=bulk.strength,
            min_size=bulk.min_size,
            max_size=blocking.limit,
        )
        # Each pruned block fills with vertices as its records arrive.
        self._blocks_of: dict[tuple[str, ...], list[set[int]]] = defaultdict(list)
        for block in pruned:
            arrived: set[int] = set()
            for number in block:
                self._blocks_of[profiles[number].values].append(arrived)

    def add(self, vertex: int, profile: Profile) -> set[int]:
        met = set().union(*self._blocks_of[profile.values])
        for block in self._blocks_of[profile.values]:
            block.add(vertex)
        return met

    def remove(self, vertex: int, profile: Profile) -> None:
        for block in self._blocks_of[profile.values]:
            block.discard(vertex)
