"""A record's whole text as a vector: its character 4-grams, each weighted by its rarity (IDF).

Which field a gram is in does not matter, so values that stray between columns still meet. Spaces are
left out, and a long field's grams count for less each. A vector is packed as one 32-bit integer for each
gram, its bucket above its weight. All sums are of integers, so a similarity is the same on every machine.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.values.han import romanise

BUCKETS = 1 << 20
WEIGHT_BITS = 12
LENGTH = (1 << WEIGHT_BITS) - 1  # of an undamped vector
MAX_GRAMS = 512  # of the rest, those last in the order of the sketch are dropped

Integers: TypeAlias = NDArray[np.int64]

_SIZE = 4
_PACKED = np.dtype("<u4")
_BUCKET_SHIFT, _WEIGHT_MASK = np.uint32(WEIGHT_BITS), np.uint32(LENGTH)


class Grams(NamedTuple):
    """Each distinct gram of each record, in the order of records."""

    record: Integers
    bucket: Integers
    share: Integers  # out of 64, by the length of its field


def _mix(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers = numbers * 0x9E3779B97F4A7C15
    return (numbers ^ (numbers >> 32)) * 0xD6E8FEB86659FD93


def grams_of(rows: Sequence[Sequence[str]]) -> Grams:
    texts, owners = [], []
    for number, row in enumerate(rows):
        for value in row:
            if value:
                texts.append(f" {romanise(value).replace(' ', '')} ".ljust(_SIZE))
                owners.append(number)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    codes = np.frombuffer(("".join(texts) + " " * (_SIZE - 1)).encode("utf-32-le"), _PACKED).astype(np.uint64)
    counts = lengths - (_SIZE - 1)
    field = np.arange(len(texts)).repeat(counts)
    hashes = codes[: 1 - _SIZE]
    for offset in range(1, _SIZE):
        hashes = hashes * 1_114_111 + codes[offset : offset + len(hashes)]
    buckets = (_mix(hashes[np.arange(len(field)) + field * (_SIZE - 1)]) >> 44).astype(np.int64)
    shares = np.rint(64 / np.sqrt(np.sqrt(counts))).astype(np.int64)
    # Sorted so that a gram that a record has twice keeps its larger share.
    keys = np.sort((np.array(owners, np.int64)[field] << 27) | (buckets << 7) | (127 - shares[field]))
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] ^ keys[:-1] > 127
    keys = keys[is_first]
    return Grams(keys >> 27, (keys >> 7) & (BUCKETS - 1), 127 - (keys & 127))


def squared_lengths(grams: Grams, rarity: NDArray[np.uint8], count: int) -> NDArray[np.float64]:
    weights = grams.share * rarity[grams.bucket % len(rarity)]
    return np.bincount(grams.record, weights * weights, count).astype(np.float64)


def vectorise(grams: Grams, count: int, rarity: NDArray[np.uint8], damping: int) -> list[bytes]:
    """Each record's vector, with its grams in a weighted random order that is the same for all records."""
    squares = squared_lengths(grams, rarity, count)
    lengths = np.sqrt(squares + max(damping, 1))
    raw = grams.share * rarity[grams.bucket % len(rarity)]
    weights = np.minimum(np.rint(raw * LENGTH / lengths[grams.record]), LENGTH).astype(np.int64)
    draws = (_mix(grams.bucket.astype(np.uint64) + 1) >> 24).astype(np.int64)
    order = np.lexsort((draws // (raw + 1), grams.record))
    packed = ((grams.bucket << WEIGHT_BITS) | weights)[order].astype(_PACKED).tobytes()
    ends = (np.bincount(grams.record, minlength=count).cumsum() * 4).tolist()
    return [
        packed[start : min(end, start + 4 * MAX_GRAMS)] for start, end in zip([0, *ends], ends, strict=False)
    ]


def unpack_vector(vector: bytes) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Its buckets and their weights."""
    packed = np.frombuffer(vector, _PACKED)
    return packed >> _BUCKET_SHIFT, packed & _WEIGHT_MASK


def own_cosine(vector: bytes) -> float:
    """The similarity of a vector to itself, which damping keeps under 1."""
    weights = np.frombuffer(vector, _PACKED) & _WEIGHT_MASK
    return int(weights @ weights) / LENGTH**2


def sketch(vector: bytes, count: int) -> list[str]:
    """The first grams of a vector. The more alike two records are, the likelier their sketches share one."""
    first = struct.unpack_from(f"<{min(count, len(vector) // 4)}I", vector)
    return [f"{gram >> WEIGHT_BITS:x}" for gram in first]


class Cosines:
    """Compares one vector with many. It has a scratch table, so threads may not share it."""

    def __init__(self) -> None:
        self._table = np.zeros(BUCKETS, np.uint16)

    def __call__(self, vector: bytes, others: list[bytes]) -> NDArray[np.float64]:
        buckets, weights = unpack_vector(vector)
        # A gram of no weight follows each vector, so that none is empty.
        their_buckets, their_weights = unpack_vector(b"\0\0\0\0".join([*others, b""]))
        starts = [0, *accumulate([len(other) // 4 + 1 for other in others[:-1]])]
        self._table.put(buckets, weights)
        their_weights *= self._table.take(their_buckets)
        self._table.put(buckets, 0)
        dots: NDArray[np.uint32] = np.add.reduceat(their_weights, starts, dtype=np.uint32)
        return dots / LENGTH**2
