"""From the cells of some pairs to the odds of each class.

Within a class the fields are independent: Fellegi and Sunter's model (Santos 2008,
2.2.4), with more classes than two. All sums are of integers, in hundredths of a bit.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, Model, Table, damaged
from onefold.clustering.matching.evidence import MISSING, Cells

BIT = 100
IMPOSSIBLE = -100  # bits
TEXT = "(text)"

Weights: TypeAlias = NDArray[np.int64]

# Odds are added by these two tables, so that the sum is the same on every machine: the odds of so many
# hundredths of a bit under 1, in millionths, and the sums from which there is each hundredth over 1.
_ODDS = np.rint(1e6 * 2 ** (-np.arange(22 * BIT) / BIT)).astype(np.int64)
_STEPS = np.rint(1e6 * 2 ** ((np.arange(6 * BIT) + 0.5) / BIT)).astype(np.int64)


class Odds:
    """`tables` has each field's, and `scales` its weight, in the order in which their cells will be given."""

    def __init__(
        self, model: Model, tables: dict[str, Table], scales: list[float], text_weight: float | None
    ) -> None:
        self._priors = np.rint(np.array(model.priors) * BIT).astype(np.int64)
        if len(model.relations) != len(model.priors) - 2:
            raise damaged()
        related = list(enumerate(model.relations, start=UNRELATED + 1))
        self._strangers = [UNRELATED, *(at for at, relation in related if not relation.name)]
        self._relatives = [at for at, relation in related if relation.name]

        # Each field has one more cell, before the others, for a missing value.
        fields = np.zeros((len(tables), CELLS + 1, len(model.priors)))
        fields[:, 1:] = [
            self._array(table, CELLS) * scale for table, scale in zip(tables.values(), scales, strict=True)
        ]
        for at, relation in related:
            if relation.needs in tables:
                fields[list(tables).index(relation.needs), 0, at] = IMPOSSIBLE * BIT
            elif relation.needs:
                self._priors[at] += IMPOSSIBLE * BIT
        self._fields = np.rint(fields).astype(np.int64).reshape(-1, len(model.priors))
        self._starts = np.arange(len(tables))[:, None] * (CELLS + 1) - MISSING

        self._text = None
        if model.text.table and text_weight != 0:
            text = self._array(model.text.table, len(model.text.table[SAME]))
            scale = text_weight * BIT / text[-1, SAME] if text_weight and text[-1, SAME] > 0 else 1
            self._text = np.rint(text * scale).astype(np.int64)

    def _array(self, table: Table, cells: int) -> NDArray[np.float64]:
        """By cell and class."""
        if cells < 2 or len(table) != len(self._priors) or {*map(len, table)} != {cells}:
            raise damaged()
        return np.array(table, np.float64).T

    @property
    def uses_text(self) -> bool:
        return self._text is not None

    def of_fields(self, cells: Cells) -> Weights:
        """From the cells by field and pair, the bits by field, pair and class."""
        return self._fields.take(cells + self._starts, axis=0)

    def of_text(self, cosines: NDArray[np.float64]) -> Weights:
        """By pair and class. Between two steps of similarity it takes a line, so that a better match wins."""
        assert self._text is not None
        steps = np.minimum(cosines, 0.9999) * (len(self._text) - 1)
        step = steps.astype(np.int64)
        below, above = self._text[step], self._text[step + 1]
        weights: Weights = below + np.rint((above - below) * (steps - step)[:, None]).astype(np.int64)
        return weights

    def of_classes(self, cells: Cells, cosines: NDArray[np.float64]) -> Weights:
        """By pair and class."""
        classes: Weights = self.of_fields(cells).sum(axis=0) + self._priors
        return classes + self.of_text(cosines) if self.uses_text else classes

    def of_rivals(self, classes: Weights) -> tuple[Weights, Weights]:
        """By pair: the bits of all classes but the same, and of those among them that are strangers."""
        strangers = _added(classes[:, self._strangers])
        if not self._relatives:
            return strangers, strangers
        return _added(classes[:, UNRELATED:]), strangers


def _added(bits: Weights) -> Weights:
    """The bits of the sum of each row's odds."""
    best = bits.max(axis=1)
    total = _ODDS.take(best[:, None] - bits, mode="clip").sum(axis=1)
    added: Weights = best + _STEPS.searchsorted(total)
    return added
