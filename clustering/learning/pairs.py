"""The pairs that learning looks at, each weighted so that together they stand for all pairs of the sample.

They are each record's nearest neighbours by text, pairs that agree in one field, and random pairs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from onefold.clustering.config.model import TextModel, pack
from onefold.clustering.learning import constants
from onefold.clustering.matching.frequencies import BUCKETS_FOR_EACH, FEWEST_SHARERS
from onefold.clustering.values.vectors import BUCKETS, LENGTH, Integers, squared_lengths, unpack_vector

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]

_CHUNK = 2_000


class Pairs(NamedTuple):
    left: Integers
    right: Integers


def learn_text(grams: Any, records: int) -> TextModel:
    """How rare each gram is, kept as `matching.frequencies` keeps values."""
    counts = np.bincount(grams.bucket, minlength=BUCKETS)
    (common,) = np.nonzero(counts >= FEWEST_SHARERS)
    table = np.full(min(BUCKETS, len(common) * BUCKETS_FOR_EACH + 1), 2)
    np.maximum.at(table, common % len(table), counts[common])
    rarity = np.rint(16 * np.log((records + 20) / (table + 0.5))).astype(np.uint8)
    damping = constants.DAMPING * float(np.median(squared_lengths(grams, rarity)))
    return TextModel(damping=round(damping), rarity=pack(rarity))


class Texts:
    """The sample's vectors, as a matrix."""

    def __init__(self, vectors: list[bytes]) -> None:
        buckets, weights = unpack_vector(b"".join(vectors))
        starts = np.cumsum([0, *(len(vector) // 4 for vector in vectors)])
        self._matrix = scipy.sparse.csr_array(
            (weights.astype(np.int32), buckets.astype(np.int32), starts), (len(vectors), BUCKETS)
        )
        self._matrix.sort_indices()

    def cosines(self, pairs: Pairs) -> Floats:
        matrix, step = self._matrix, 25 * _CHUNK
        dots = [
            matrix[pairs.left[at : at + step]].multiply(matrix[pairs.right[at : at + step]]).sum(axis=1)
            for at in range(0, len(pairs.left), step)
        ]
        return np.concatenate([np.zeros(0), *dots]) / LENGTH**2

    def nearest(self, sources: Integers) -> Pairs:
        size = len(sources)
        counts = np.bincount(self._matrix.indices, minlength=1)
        ordered = np.sort(counts[counts > 0], stable=True)
        affordable = ordered[np.cumsum(ordered**2) <= constants.PRODUCTS]  # the commonest grams are left out
        rare = self._matrix[:, np.flatnonzero((counts > 1) & (counts <= affordable.max(initial=2)))]
        transposed = rare.T.tocsr()
        wanted = int(
            np.clip(constants.NEAR_PAIRS // size, constants.FEWEST_NEIGHBOURS, constants.MOST_NEIGHBOURS)
        )
        left, right = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for start in range(0, size, _CHUNK):
            products = rare[start : start + _CHUNK] @ transposed
            for record, (first, last) in enumerate(
                zip(products.indptr, products.indptr[1:], strict=False), start
            ):
                others, dots = products.indices[first:last].astype(np.int64), products.data[first:last]
                allowed = _may_match(sources, record, others)
                others, dots = others[allowed], dots[allowed]
                if len(others) > wanted:
                    others = others[np.argpartition(-(dots * np.int64(size) + others), wanted)[:wanted]]
                left.append(np.full(len(others), record))
                right.append(others)
        return Pairs(np.concatenate(left), np.concatenate(right))


def draw_pairs(
    certain: Sequence[Pairs], codes: Sequence[Integers], sources: Integers, seed: int
) -> tuple[Pairs, Floats]:
    """The pairs, in order, and for how many each stands.

    `codes` numbers each field's values, and `sources` each record's clean source; -1 is none.
    """
    size, random = len(sources), np.random.default_rng(seed)

    def keys_of(pairs: Pairs) -> Integers:
        keys: Integers = np.minimum(*pairs) * size + np.maximum(*pairs)
        return keys[_may_match(sources, *pairs)]

    strata = [
        (np.zeros(size, np.int64), constants.RANDOM_PAIRS),
        *((code, constants.AGREEING_PAIRS) for code in codes),
    ]
    drawn = [_agreeing(code, count, random) for code, count in strata]
    sure = np.concatenate([keys_of(pairs) for pairs in certain])
    keys = np.unique(np.concatenate([sure, *(keys_of(pairs) for pairs, _ in drawn)]))
    pairs = Pairs(*np.divmod(keys, size))
    missed = np.where(np.isin(keys, sure), 0.0, 1.0)
    for (code, _), (_, chance) in zip(strata, drawn, strict=True):
        missed *= 1 - chance * ((code[pairs.left] == code[pairs.right]) & (code[pairs.left] >= 0))
    return pairs, 1 / (1 - missed)


def _agreeing(codes: Integers, count: int, random: np.random.Generator) -> tuple[Pairs, float]:
    """Some of the pairs that have one code, and the chance that each had."""
    order = np.argsort(codes, stable=True)
    order = order[codes[order] >= 0]
    earlier = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])  # with the same code
    ends: Integers = np.cumsum(earlier)
    total = int(earlier.sum())
    chosen: Integers = np.arange(total) if total <= count else random.choice(total, count, replace=False)
    second: Integers = np.searchsorted(ends, chosen, side="right")
    return Pairs(order[second - (ends[second] - chosen)], order[second]), len(chosen) / max(total, 1)


def _may_match(sources: Integers, left: Integers | int, right: Integers) -> Flags:
    allowed: Flags = (left != right) & ((sources[right] < 0) | (sources[left] != sources[right]))
    return allowed
