"""The pairs that learning looks at: each sampled record's nearest neighbours by text, and random pairs."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy
from numpy.typing import NDArray

from clustering.config.model import TextModel, pack
from clustering.records.vectors import (
    BUCKETS,
    LENGTH,
    Integers,
    grams_of,
    squared_lengths,
    unpack_vector,
)

Floats: TypeAlias = NDArray[np.float64]

DAMPING = 0.1  # of the median record's squared length
_PAIRS = 200_000  # about how many near pairs are kept
_PRODUCTS = 40_000_000  # the search leaves out the commonest grams, to multiply no more than this
_CHUNK = 2_000


class Pairs(NamedTuple):
    left: Integers
    right: Integers


def learn_text(rows: Sequence[Sequence[str]]) -> TextModel:
    """How rare each gram is. The weight and the minimum are yet to be learned."""
    grams = grams_of(rows)
    counts = np.bincount(grams.bucket, minlength=BUCKETS)
    # A gram seen once is taken as one never seen, so that the model tells nothing of any one record.
    rarity = np.rint(16 * np.log((len(rows) + 20) / (np.maximum(counts, 2) + 0.5))).astype(np.uint8)
    damping = DAMPING * float(np.median(squared_lengths(grams, rarity, len(rows))))
    return TextModel(weight=0, minimum=0, damping=round(damping), sampled=len(rows), rarity=pack(rarity))


class Neighbourhood:
    """`sources` numbers each record's clean source, and is -1 where its source may hold duplicates."""

    def __init__(self, vectors: list[bytes], sources: Integers) -> None:
        buckets, weights = unpack_vector(b"".join(vectors))
        starts = np.cumsum([0, *(len(vector) // 4 for vector in vectors)])
        used, columns = np.unique(buckets, return_inverse=True)
        self._matrix = scipy.sparse.csr_array(
            (weights.astype(np.int32), columns, starts), (len(vectors), len(used))
        )
        self._matrix.sort_indices()
        self._sources = sources
        self.size = len(vectors)

    def cosines(self, pairs: Pairs) -> Floats:
        matrix, step = self._matrix, 25 * _CHUNK
        dots = [
            matrix[pairs.left[at : at + step]].multiply(matrix[pairs.right[at : at + step]]).sum(axis=1)
            for at in range(0, len(pairs.left), step)
        ]
        return np.concatenate([np.zeros(0), *dots]) / LENGTH**2

    def nearest(self) -> Pairs:
        counts = np.bincount(self._matrix.indices, minlength=1)
        ordered = np.sort(counts)
        commonest = ordered[max(0, int(np.searchsorted(np.cumsum(ordered**2), _PRODUCTS)) - 1)]
        rare = self._matrix[:, np.flatnonzero((counts > 1) & (counts <= commonest))]
        transposed = rare.T.tocsr()
        wanted = min(100, max(8, _PAIRS // self.size))
        found = [np.zeros(0, np.int64)]
        for start in range(0, self.size, _CHUNK):
            products = rare[start : start + _CHUNK] @ transposed
            for record, (first, last) in enumerate(
                zip(products.indptr, products.indptr[1:], strict=False), start
            ):
                others, dots = products.indices[first:last].astype(np.int64), products.data[first:last]
                allowed = self._allowed(record, others)
                others, dots = others[allowed], dots[allowed]
                if len(others) > wanted:
                    others = others[np.argpartition(-(dots * np.int64(self.size) + others), wanted)[:wanted]]
                found.append(np.minimum(record, others) * self.size + np.maximum(record, others))
        return Pairs(*np.divmod(np.unique(np.concatenate(found)), self.size))

    def random(self, count: int, seed: int) -> Pairs:
        left, right = np.random.default_rng(seed).integers(self.size, size=(2, min(count, self.size**2 // 2)))
        allowed = self._allowed(left, right)
        return Pairs(left[allowed], right[allowed])

    def _allowed(self, left: Integers | int, right: Integers) -> NDArray[np.bool_]:
        sources = self._sources
        allowed: NDArray[np.bool_] = (left != right) & (
            (sources[right] < 0) | (sources[left] != sources[right])
        )
        return allowed
