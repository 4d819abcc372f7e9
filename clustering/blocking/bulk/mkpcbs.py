"""Multiple Keys blocking Pruner for Controlling Block Sizes (Nascimento 2017, Algorithm 6)."""

from collections.abc import Iterable
from typing import Literal

from onefold.clustering.blocking.bulk.coo_slicer import coo_slicer
from onefold.clustering.blocking.bulk.cooccurrence import Cooccurrence, SchemeName
from onefold.clustering.blocking.bulk.lbce import lbce
from onefold.clustering.blocking.bulk.lbcp import lbcp
from onefold.clustering.blocking.bulk.lbsp import lbsp
from onefold.clustering.blocking.bulk.lecp import lecp
from onefold.clustering.blocking.bulk.max_intersection_merge import max_intersection_merge
from onefold.clustering.errors import InputError

_SHRINKERS = {"lecp": lecp, "lbcp": lbcp, "lbsp": lbsp}


def mkpcbs(
    blocks: Iterable[Iterable[int]],
    *,
    scheme: SchemeName,
    shrink: Literal["none", "lecp", "lbcp", "lbsp"],
    exclude: bool,
    strength: float,
    min_size: int,
    max_size: int,
) -> list[list[int]]:
    """Shrink, split, merge and exclude. The result is sorted, and does not depend on the input's order.

    Every block has `min_size` to `max_size` vertices, unless all that are left make one smaller block.
    A vertex may end in no block.
    """
    if not 0 <= strength < 1:
        raise InputError(f"strength must be at least 0 and below 1, not {strength}")
    if not 1 <= min_size <= max_size:
        raise InputError(f"min_size must be from 1 to max_size ({max_size}), not {min_size}")
    pruned = sorted(members for block in blocks if (members := sorted(set(block))))
    scores = Cooccurrence(pruned, scheme)
    if shrink != "none":
        pruned = _SHRINKERS[shrink](pruned, scores, strength)
    pruned = coo_slicer(pruned, scores, max_size)
    pruned = max_intersection_merge(pruned, scores, min_size, max_size)
    if exclude:
        pruned = lbce(pruned, scores, strength)
    return sorted(pruned)
