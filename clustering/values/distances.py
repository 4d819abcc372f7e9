"""Edit distances, as kernels. The tests hold them equal to rapidfuzz's.

They keep a column of the usual table in the bits of an integer (Myers 1999; Hyyrö 2003 and 2004). A text too
long for one is taken in stripes, each of which leaves its carries to the next.
"""

from typing import TypeAlias

from onefold.clustering.kernels.arrays import Array, Int64, Text
from onefold.clustering.kernels.marking import kernel

LONGEST = 4_096  # units

# For each unit of UTF-16, where it stands in the stripe; then a carry for each place in the other text.
Bits: TypeAlias = Array[Int64]
_CARRIES = 1 << 16
BITS_LENGTH = _CARRIES + 2 * LONGEST

_STRIPE = 62


@kernel
def _mark(bits: Bits, stripe: Text) -> None:
    for at in range(len(stripe)):
        bits[stripe[at] & 0xFFFF] |= 1 << at


@kernel
def _unmark(bits: Bits, stripe: Text) -> None:
    for unit in stripe:
        bits[unit & 0xFFFF] = 0


@kernel
def _distance(bits: Bits, a: Text, b: Text, may_swap: bool) -> int:
    distance = len(b)
    for first in range(0, len(a), _STRIPE):
        stripe = a[first : first + _STRIPE]
        top, distance = len(stripe) - 1, len(a)
        whole = up = (2 << top) - 1
        down = diagonal = earlier = 0
        _mark(bits, stripe)
        for at in range(len(b)):
            carry = bits[_CARRIES + at] if first else 1
            matches = bits[b[at] & 0xFFFF]
            fresh = ~diagonal & matches
            swaps = (fresh << 1 | carry >> 2) & earlier if may_swap else 0
            free = matches | (carry >> 1 & 1)
            diagonal = (((free & up) + up) ^ up | free | down | swaps) & whole
            rise, fall = (down | ~(diagonal | up)) & whole, diagonal & up
            distance += (rise >> top) - (fall >> top)
            bits[_CARRIES + at] = rise >> top | (fall >> top) << 1 | (fresh >> top) << 2
            rise, fall = rise << 1 | carry & 1, fall << 1 | (carry >> 1 & 1)
            up, down, earlier = (fall | ~(diagonal | rise)) & whole, rise & diagonal, matches
        _unmark(bits, stripe)
    return distance


@kernel
def edits(bits: Bits, a: Text, b: Text) -> int:
    """Two neighbours that change places are one edit (optimal string alignment)."""
    return _distance(bits, a, b, True)


@kernel
def is_one_edit(bits: Bits, a: Text, b: Text) -> bool:
    return abs(len(a) - len(b)) <= 1 and edits(bits, a, b) == 1


@kernel
def edit_similarity(bits: Bits, a: Text, b: Text) -> float:
    return 1 - edits(bits, a, b) / max(len(a), len(b), 1)


@kernel
def levenshtein_similarity(bits: Bits, a: Text, b: Text) -> float:
    return 1 - _distance(bits, a, b, False) / max(len(a), len(b), 1)


@kernel
def common_length(bits: Bits, a: Text, b: Text) -> int:
    """That of their longest common subsequence."""
    length = 0
    for first in range(0, len(a), _STRIPE):
        stripe = a[first : first + _STRIPE]
        whole = unused = (1 << len(stripe)) - 1
        _mark(bits, stripe)
        for at in range(len(b)):
            taken = unused & bits[b[at] & 0xFFFF]
            total = unused + taken + (bits[_CARRIES + at] if first else 0)
            bits[_CARRIES + at] = total >> len(stripe)
            unused = (total | (unused - taken)) & whole
        _unmark(bits, stripe)
        for at in range(len(stripe)):
            length += 1 - (unused >> at & 1)
    return length


@kernel
def indel_distance(bits: Bits, a: Text, b: Text) -> int:
    return len(a) + len(b) - 2 * common_length(bits, a, b)


@kernel
def indel_similarity(bits: Bits, a: Text, b: Text) -> float:
    return 1 - indel_distance(bits, a, b) / max(len(a) + len(b), 1)


@kernel
def jaro(bits: Bits, a: Text, b: Text) -> float:
    in_a, in_b = bits[_CARRIES : _CARRIES + len(a)], bits[_CARRIES + LONGEST : _CARRIES + LONGEST + len(b)]
    for at in range(len(a)):
        in_a[at] = 0
    reach, common = max(0, max(len(a), len(b)) // 2 - 1), 0
    for at in range(len(b)):
        in_b[at] = 0
        for near in range(max(0, at - reach), min(len(a), at + reach + 1)):
            if a[near] == b[at] and not in_a[near]:
                in_a[near] = in_b[at] = 1
                common += 1
                break
    if not common:
        return 0.0
    near = misplaced = 0
    for at in range(len(b)):
        if in_b[at]:
            while not in_a[near]:
                near += 1
            if a[near] != b[at]:
                misplaced += 1
            near += 1
    return (common / len(a) + common / len(b) + (common - misplaced // 2) / common) / 3


@kernel
def jaro_winkler(bits: Bits, a: Text, b: Text) -> float:
    similarity, prefix = jaro(bits, a, b), 0
    while prefix < min(len(a), len(b), 4) and a[prefix] == b[prefix]:
        prefix += 1
    return similarity + prefix * 0.1 * (1 - similarity) if similarity > 0.7 else similarity
