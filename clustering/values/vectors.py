"""A record's whole text as a vector: its character 4-grams, each weighted by its rarity (IDF).

Which field a gram is in does not matter, so values that stray between columns still meet. Spaces are
left out, and a long field's grams count for less each. A vector is packed as one 32-bit integer for each
gram, its bucket above its weight. All sums are of integers, so a similarity is the same on every machine.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.kernels.arrays import Array, Float, Int16, Int32, Int64, Text, joined, times, zeros
from onefold.clustering.kernels.basics import SPACE
from onefold.clustering.kernels.marking import entry, expect, kernel
from onefold.clustering.values.han import romanise
from onefold.clustering.values.packing import VECTOR, Pair, items_at

BUCKETS = 1 << 20
WEIGHT_BITS = 12
LENGTH = (1 << WEIGHT_BITS) - 1  # of an undamped vector
MAX_GRAMS = 512  # of the rest, those last in the order of the sketch are dropped

Integers: TypeAlias = NDArray[np.int64]

_SIZE = 4
_FIELD_END, _RECORD_END = 0, 1
_PACKED = np.dtype("<u4")


class Grams(NamedTuple):
    """Each distinct gram of each record, in the order of records."""

    ends: Array[Int64]  # of each record's
    bucket: Array[Int64]
    share: Array[Int64]  # out of 64, by the length of its field


def grams_of(rows: Sequence[Sequence[str]]) -> Grams:
    text = romanise("".join(["\0".join(row) + "\0\1" for row in rows]))
    expect(3 * len(text))
    grams = Grams(zeros(Int64, len(rows)), zeros(Int64, len(text)), zeros(Int64, len(text)))
    count = _find_grams(joined(Int32, [text.encode("utf-32-le", "surrogatepass")]), grams)
    return Grams(grams.ends, grams.bucket[:count], grams.share[:count])


def squared_lengths(grams: Any, rarity: NDArray[np.uint8]) -> Integers:
    weights = grams.share * rarity[grams.bucket % len(rarity)]
    lengths: Integers = np.diff(np.append(0, np.cumsum(weights * weights))[np.append(0, grams.ends)])
    return lengths


def vectorise(grams: Grams, rarity: NDArray[np.int16], damping: int) -> list[bytes]:
    """Each record's vector, with its grams in a weighted random order that is the same for all records."""
    expect(3 * len(grams.bucket))
    packed = zeros(Int64, len(grams.bucket))
    _weigh(grams, rarity, max(damping, 1), packed)
    whole, ends = packed.astype(_PACKED).tobytes(), [4 * int(end) for end in grams.ends]
    return [
        whole[start : min(end, start + 4 * MAX_GRAMS)] for start, end in zip([0, *ends], ends, strict=False)
    ]


def unpack_vector(vector: bytes) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Its buckets and their weights."""
    packed = np.frombuffer(vector, _PACKED)
    return packed >> np.uint32(WEIGHT_BITS), packed & np.uint32(LENGTH)


@kernel
def _scrambled(number: int) -> int:
    number = times(number, -0x61C8864680B583EB)
    return times(number ^ (number >> 32 & 0xFFFFFFFF), -0x2917014799A6026D)


@entry
def _find_grams(text: Array[Int32], grams: Grams) -> int:
    """Returns how many there are."""
    count = record = 0
    field, found = [SPACE], [0]
    found.clear()
    for code in text:
        if code == _RECORD_END:
            found.sort()  # a gram that a record has twice keeps its larger share
            for at in range(len(found)):
                if not at or found[at] >> 7 != found[at - 1] >> 7:
                    grams.bucket[count], grams.share[count] = found[at] >> 7, 127 - (found[at] & 127)
                    count += 1
            grams.ends[record], record = count, record + 1
            found.clear()
        elif code != _FIELD_END:
            if code != SPACE:
                field.append(code)
        elif len(field) > 1:
            for _ in range(max(1, _SIZE - len(field))):
                field.append(SPACE)
            share = round(64 / math.sqrt(math.sqrt(len(field) - _SIZE + 1)))
            for at in range(len(field) - _SIZE + 1):
                gram = field[at]
                for following in range(at + 1, at + _SIZE):
                    gram = times(gram, 1_114_111) + field[following]
                found.append((_scrambled(gram) >> 44 & (BUCKETS - 1)) << 7 | (127 - share))
            field.clear()
            field.append(SPACE)
    return count


@entry
def _weigh(grams: Grams, rarity: Array[Int16], damping: int, packed: Array[Int64]) -> None:
    start = 0
    for end in grams.ends:
        bucket, share = grams.bucket[start:end], grams.share[start:end]
        raw = [share[at] * rarity[bucket[at] % len(rarity)] for at in range(end - start)]
        order, squares = [0] * len(raw), damping
        for at in range(len(raw)):
            order[at] = (_scrambled(bucket[at] + 1) >> 24 & ((1 << 40) - 1)) // (raw[at] + 1) << 20 | at
            squares += raw[at] * raw[at]
        order.sort()
        for place in range(len(order)):
            at = order[place] & (BUCKETS - 1)
            weight = min(round(raw[at] * LENGTH / math.sqrt(squares)), LENGTH)
            packed[start + place] = bucket[at] << WEIGHT_BITS | weight
        start = end


@kernel
def gram_in(vector: Text, at: int) -> int:
    """The packed gram at a place in a vector's piece."""
    return (vector[2 * at] & 0xFFFF) | (vector[2 * at + 1] & 0xFFFF) << 16


@entry
def find_cosines(
    left: Text, right: Text, pairs: Array[Pair], weights: Array[Int16], cosines: Array[Float]
) -> None:
    """`weights` has a zero for each bucket, and is left so."""
    ours, spread = left[:0], -1
    for at in range(len(pairs)):
        if pairs[at].left != spread:
            _spread(ours, weights, 0)
            spread = pairs[at].left
            ours = items_at(left, spread, VECTOR)
            _spread(ours, weights, LENGTH)
        theirs, product = items_at(right, pairs[at].right, VECTOR), 0
        for place in range(len(theirs) // 2):
            gram = gram_in(theirs, place)
            product += (gram & LENGTH) * weights[gram >> WEIGHT_BITS]
        cosines[at] = product / LENGTH**2
    _spread(ours, weights, 0)


@kernel
def _spread(vector: Text, weights: Array[Int16], mask: int) -> None:
    for place in range(len(vector) // 2):
        gram = gram_in(vector, place)
        weights[gram >> WEIGHT_BITS] = gram & mask
