"""Stretches of any length within one array of 64-bit words. All zeros is an empty arena.

Lengths are rounded up to one of four classes for each doubling, and a freed stretch is used again for its
class. It is wiped when it is freed, so no deleted value stays behind.
"""

from typing import TypeAlias

from onefold.clustering.kernels.arrays import Array, Int64
from onefold.clustering.kernels.marking import kernel

Arena: TypeAlias = Array[Int64]

# It begins with these, and then with the first free stretch of each class.
USED, WANTED, _FREE = range(3)
HEADER = 256


@kernel
def has_words(arena: Arena, count: int) -> bool:
    """If not, Python reads in the header how large to make it."""
    arena[WANTED] = count
    return HEADER + arena[USED] + count <= len(arena)


@kernel
def _class_of(length: int) -> int:
    shift = 0
    while length > 8 << shift:
        shift += 1
    return 4 * shift + ((length + (1 << shift) - 1) >> shift)


@kernel
def allocate(arena: Arena, length: int) -> int:
    """Returns where it starts."""
    if not length:
        return 0
    size_class = _class_of(length)
    start = arena[_FREE + size_class]
    if start:
        arena[_FREE + size_class] = arena[start]
        arena[start] = 0
        return start
    start, shift = HEADER + arena[USED], max(0, (size_class - 5) // 4)
    arena[USED] += (size_class - 4 * shift) << shift
    if HEADER + arena[USED] > len(arena):
        raise MemoryError("an arena has no room")
    return start


@kernel
def release(arena: Arena, start: int, length: int) -> None:
    if length:
        for at in range(start, start + length):
            arena[at] = 0
        size_class = _class_of(length)
        arena[start] = arena[_FREE + size_class]
        arena[_FREE + size_class] = start


@kernel
def resize(arena: Arena, start: int, length: int, new_length: int) -> int:
    """Returns where it starts now."""
    if _class_of(length) == _class_of(new_length):
        return start
    moved = allocate(arena, new_length)
    for at in range(min(length, new_length)):
        arena[moved + at] = arena[start + at]
    release(arena, start, length)
    return moved
