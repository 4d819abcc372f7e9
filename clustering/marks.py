"""Marks keep vertices apart that may never have been compared.

Two vertices conflict if they share a clean source, or if both have values in a field that a rule says must
not differ, and none in common. A mark is the number of the field, 0 for sources, above a hash of the value.
"""

from functools import lru_cache
from hashlib import blake2b
from typing import TypeAlias

from onefold.clustering.kernels.arrays import Array, Int64
from onefold.clustering.kernels.marking import kernel

Marks: TypeAlias = tuple[int, ...]

_HASH_BITS = 48


def mark_of(field: int, value: str) -> int:
    return field << _HASH_BITS | int.from_bytes(blake2b(value.encode(), digest_size=_HASH_BITS // 8).digest())


@lru_cache(maxsize=1_000)
def marks_of_sources(sources: tuple[str, ...]) -> Marks:
    return tuple(mark_of(0, source) for source in sources)


@kernel
def conflict(ours: Array[Int64] | Marks, theirs: Array[Int64] | Marks) -> bool:
    """The marks of each field must stand together."""
    is_filled = is_shared = False
    for at in range(len(ours)):
        field = ours[at] >> _HASH_BITS
        for other in theirs:
            is_filled = is_filled or other >> _HASH_BITS == field
            is_shared = is_shared or other == ours[at]
        if at + 1 == len(ours) or ours[at + 1] >> _HASH_BITS != field:
            if (is_filled and not is_shared) if field else is_shared:
                return True
            is_filled = is_shared = False
    return False
