"""What Python's own functions would do, if kernels could use them on their arrays."""

import heapq

from onefold.clustering.kernels.arrays import Text, times
from onefold.clustering.kernels.marking import kernel

SPACE = ord(" ")

_POSITIVE = (1 << 63) - 1


@kernel
def mixed(state: int, number: int) -> int:
    """A hash of the two, of 63 bits."""
    state = times(state ^ number, 0x1E3779B97F4A7C15) & _POSITIVE
    state = times(state ^ (state >> 31), 0x56E8FEB86659FD93) & _POSITIVE
    return state ^ (state >> 32)


@kernel
def hash_of(text: Text) -> int:
    state = len(text)
    for unit in text:
        state = times(state ^ (unit & 0xFFFF), 0x2545F4914F6CDD1D) & _POSITIVE
        state ^= state >> 29
    return state


@kernel
def starts_with(text: Text, start: Text) -> bool:
    if len(start) > len(text):
        return False
    at = 0
    while at < len(start) and text[at] == start[at]:
        at += 1
    return at == len(start)


@kernel
def equal(a: Text, b: Text) -> bool:
    return len(a) == len(b) and starts_with(a, b)


@kernel
def order_of(a: Text, b: Text) -> int:
    """Below 0 if the first sorts first, and 0 if they are equal."""
    for at in range(min(len(a), len(b))):
        if a[at] != b[at]:
            return (a[at] & 0xFFFF) - (b[at] & 0xFFFF)
    return len(a) - len(b)


@kernel
def place_of(text: Text, unit: int, start: int) -> int:
    """The first from `start` on, or the text's length."""
    at = start
    while at < len(text) and text[at] != unit:
        at += 1
    return at


@kernel
def has_space(text: Text) -> bool:
    return place_of(text, SPACE, 0) < len(text)


@kernel
def append(buffer: Text, end: int, text: Text) -> int:
    """Returns the new end."""
    for at in range(len(text)):
        buffer[end + at] = text[at]
    return end + len(text)


@kernel
def in_order(ranked: list[tuple[int, int]]) -> list[int]:
    """The second of each pair, in the order of the pairs. It empties the list."""
    heapq.heapify(ranked)
    return [heapq.heappop(ranked)[1] for _ in range(len(ranked))]


@kernel
def empty_list() -> list[int]:
    """Numba cannot tell what a bare `[]` holds if it is passed on, or read, before anything is added."""
    return [0 for _ in range(0)]
