"""CooSlicer (Nascimento 2017, Algorithm 19)."""

from math import ceil

from onefold.clustering.blocking.bulk.cooccurrence import Block, Cooccurrence


def coo_slicer(blocks: list[Block], scores: Cooccurrence, max_size: int) -> list[Block]:
    """Cuts each block over `max_size` into the fewest slices, in the order of its vertices' scores."""
    sliced: list[Block] = []
    for block in blocks:
        if len(block) <= max_size:
            sliced.append(block)
            continue
        ranked = scores.ranked(block)
        size = ceil(len(block) / ceil(len(block) / max_size))
        sliced += (sorted(ranked[start : start + size]) for start in range(0, len(block), size))
    return sliced
