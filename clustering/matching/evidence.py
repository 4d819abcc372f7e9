"""What one field's comparison says about a pair, in the model of Fellegi and Sunter (Santos 2008, 2.2.4)."""

import math
from bisect import bisect_right
from zlib import crc32

import numpy as np

from clustering.config.model import CUTS, EQUAL, FieldModel, unpack
from clustering.config.schema import Kind
from clustering.matching.comparators import Comparator, best_pair
from clustering.memo import Memo, PairMemo
from clustering.records.kinds import ITEM_BREAK

BIT = 100  # in a score
DEFAULT_WEIGHT = 0.25

_UNEQUAL_CUTS = CUTS[:-1]

# The chance that two records share a value by accident, before any has been seen.
_ACCIDENT: dict[Kind, float] = {
    "email": 1e-4, "phone": 1e-4, "coordinates": 1e-4, "address": 3e-4, "date": 3e-4, "organisation": 1e-3,
    "code": 3e-3, "person": 5e-3, "text": 2e-2, "verbatim": 2e-2, "number": 2e-2, "year": 5e-2,
}  # fmt: skip


def default_field(kind: Kind) -> FieldModel:
    """What is believed of a field before it has been learned, and what learning starts from."""
    equal = _ACCIDENT[kind]
    u = [0.4, 0.45, 0.12, 0.02, 0.003, 0.001, 0.0003]
    m = [0.03, 0.03, 0.03, 0.04, 0.07, 0.1, 0.1, 0.6]
    return FieldModel(m=m, u=[*(chance * (1 - equal) for chance in u), equal], weight=DEFAULT_WEIGHT)


def checksum(value: str) -> int:
    return crc32(value.encode())


class Evidence:
    """A level of similarity weighs `log2(m / u)`. For equal values, `u` is the value's own frequency."""

    def __init__(self, model: FieldModel, compare: Comparator, weight: float | None = None) -> None:
        self._compare = compare
        self._scale = (model.weight if weight is None else weight) * BIT
        self._model = model
        frequent = unpack(model.frequent, np.uint32).tolist() if model.frequent else []
        self._counts: dict[int, int] = dict(zip(frequent[::2], frequent[1::2], strict=False))
        self.equal = Memo(self._equal).__getitem__
        self.weights = PairMemo(self._weigh, 0)
        ratios = [m / u for m, u in zip(model.m, model.u, strict=True)]
        # Being more alike is never worse evidence, whatever the noise in a small sample says.
        self._levels = [round(self._scale * math.log2(min(ratios[level:]))) for level in range(EQUAL + 1)]

    def level(self, a: str, b: str) -> tuple[int, str]:
        """Of two values that are present; with it the value that they share, if they do."""
        if a == b and ITEM_BREAK not in a:
            return EQUAL, a
        if ITEM_BREAK in a or ITEM_BREAK in b:
            if shared := set(a.split(ITEM_BREAK)).intersection(b.split(ITEM_BREAK)):
                return EQUAL, max(sorted(shared), key=self.equal)
            return bisect_right(_UNEQUAL_CUTS, best_pair(self._compare, a, b)[0]), ""
        return bisect_right(_UNEQUAL_CUTS, self._compare(a, b)), ""

    def _weigh(self, a: str, b: str) -> int:
        if a == b or ITEM_BREAK in a or ITEM_BREAK in b:
            level, shared = self.level(a, b)
            return self.equal(shared) if shared else self._levels[level]
        return self._levels[bisect_right(_UNEQUAL_CUTS, self._compare(a, b))]

    def weight_of(self, level: int) -> int:
        return self._levels[level]

    def _equal(self, value: str) -> int:
        model = self._model
        # A small sample says little of frequencies, so it is blended with the chance for the whole field.
        frequency = (self._counts.get(checksum(value), 0) + 1 + 100 * model.u[EQUAL]) / (model.sampled + 100)
        if len(value) == 1 and value.isascii():  # an initial stands for many values, however rare it is
            frequency = max(frequency, 0.05)
        return round(self._scale * max(0.0, math.log2(model.m[EQUAL] / frequency)))

    def best(self, a: str, b: str) -> tuple[float, str, str]:
        """The similarity, and the two items that gave it."""
        _, shared = self.level(a, b)
        return (1.0, shared, shared) if shared else best_pair(self._compare, a, b)
