"""Compares one field of two records, and says in which of the model's cells the outcome falls."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS
from onefold.clustering.config.schema import Field
from onefold.clustering.matching.frequencies import Frequencies
from onefold.clustering.values.comparators import best_pair, comparator
from onefold.clustering.values.kinds import KINDS, countries_differ, without_country
from onefold.clustering.values.levels import DIFFERENT, EQUAL, PART, level_of
from onefold.clustering.values.normalise import ITEM_BREAK
from onefold.clustering.values.wording import Wording

Cells: TypeAlias = NDArray[np.int64]

MISSING = -1  # as a cell

_NAMES = ("given-name", "surname", "person")


class Comparison:
    """`values` and `words` are the field's packed frequencies."""

    def __init__(self, name: str, field: Field, values: str, words: str, by_similarity: bool) -> None:
        traits, similarity = KINDS[field.kind], comparator(name, field)
        self._similarity = similarity
        self.frequencies = Frequencies(values)
        self._has_country, self._has_initials = traits.has_country, field.kind in _NAMES and not by_similarity
        self._level: Callable[[str, str], int]
        if traits.tokens and not by_similarity:
            self._level = Wording(Frequencies(words), traits.tokens, field.kind == "address")
        elif traits.level and not by_similarity:
            self._level = traits.level
        else:
            self._level = lambda a, b: level_of(similarity(a, b))

    def cell(self, a: str, b: str) -> int:
        """Of two values that are present."""
        level, value, _ = self.outcome(a, b)
        return level if level < EQUAL else EQUAL + self.frequencies(self.counted_as(value))

    def outcome(self, a: str, b: str) -> tuple[int, str, str]:
        """The level, and the two items that gave it: lists compare by their best pair."""
        if ITEM_BREAK in a or ITEM_BREAK in b:
            pairs = (self.outcome(x, y) for x in a.split(ITEM_BREAK) for y in b.split(ITEM_BREAK))
            return max(pairs, key=self._rank)
        x, y = a, b
        if self._has_country:
            if countries_differ(a, b):
                return DIFFERENT, a, b
            x, y = without_country(a), without_country(b)
        if x != y:
            return self._level(x, y), a, b
        return PART if self._has_initials and len(x) == 1 and x.isascii() else EQUAL, a, b

    def _rank(self, outcome: tuple[int, str, str]) -> tuple[int, int, list[str]]:
        """Of several equal pairs, the rarest counts."""
        level, a, b = outcome
        rarity = self.frequencies(self.counted_as(a)) or CELLS if level == EQUAL else 0
        return level, rarity, sorted((a, b))

    def counted_as(self, item: str) -> str:
        return without_country(item) if self._has_country else item

    def explain(self, a: str, b: str) -> tuple[float, str, str]:
        """The similarity from 0 to 1, and the two items that gave it."""
        level, x, y = self.outcome(a, b)
        return (1.0, x, y) if level == EQUAL else best_pair(self._similarity, x, y)
