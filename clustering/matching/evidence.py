"""Compares pairs of records field by field.

The *outcome* of one comparison is a similarity from 0 to 1, or else the model's cell: a level, and for equal
values also how common the value is.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS
from onefold.clustering.config.schema import Config, Field
from onefold.clustering.kernels.arrays import (
    Array,
    Flag,
    Float,
    Int16,
    Int32,
    Int64,
    Row,
    Text,
    array_of,
    joined,
    prefetch,
    row,
    times,
    zeros,
)
from onefold.clustering.kernels.basics import equal, mixed
from onefold.clustering.kernels.marking import entry, expect, kernel
from onefold.clustering.matching.frequencies import Frequencies
from onefold.clustering.values.comparators import (
    ADDRESS_LEVEL,
    LEVELS,
    WORDING_LEVEL,
    Method,
    comparator,
    gives_a_level,
    level,
    similarity,
)
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.levels import DIFFERENT, EQUAL, PART, level_of
from onefold.clustering.values.packing import (
    COMMONNESS,
    COUNTRY,
    FIRST_FIELD,
    ITEM_BREAK,
    Layout,
    Pair,
    Values,
    fingerprint_at,
    items_in,
    locate,
    order_of_values,
    rest_of,
    text_of,
)
from onefold.clustering.values.tools import Tools, make_tools
from onefold.clustering.values.wording import Wording

Outcomes: TypeAlias = NDArray[np.float64]  # by pair and comparison

MISSING = -1  # in one of the two records
BOTH_MISSING = -2

_NAMES = ("given-name", "surname", "person")
_AHEAD, _UNITS_IN_A_LINE = 4, 32  # for fetching records before they are compared
_REMEMBERED = 1 << 14


@row
class Comparison(Row):
    column: Int32
    crossed: Int32  # the column to take from a record whose names are swapped
    method: Int32
    gives_a_cell: Flag
    has_initials: Flag


@row
class Remembered(Row):
    key: Int64
    outcome: Float


class Comparing(NamedTuple):
    comparisons: Array[Comparison]
    given_name: int  # its column, or 0 if names are never taken as swapped
    surname: int
    fields: int
    ours: Array[Int64]  # scratch, as is the rest: where the columns of the two records start
    theirs: Array[Int64]
    remembered: Array[Remembered]  # by a hash of the comparison and the two values


class Comparer:
    """Ask for its comparisons first. `names` has the given name and the surname, if those may be swapped."""

    def __init__(self, config: Config, names: Sequence[int] = ()) -> None:
        self._fields, self._names = config.fields, list(names)
        self.layout = Layout([KINDS[field.kind].has_country for field in config.fields.values()])
        self._comparisons: list[tuple[int, int, int, bool, bool]] = []

    def similarity(self, name: str, field: Field | None = None) -> int:
        """Returns its place among the outcomes, as does the next."""
        return self._add(name, comparator(name, field or self._fields[name]), False, False)

    def cell(self, name: str, values: str, words: str, by_similarity: bool) -> int:
        """`values` and `words` are the field's packed frequencies."""
        field = self._fields[name]
        traits, method = KINDS[field.kind], comparator(name, field)
        if traits.tokens and not by_similarity:
            ordered = field.kind == "address"
            form = Wording(Frequencies(words), traits.tokens, ordered)
            method = Method(ADDRESS_LEVEL if ordered else WORDING_LEVEL, form)
        elif traits.level and not by_similarity:
            method = LEVELS[traits.level]
        if values:
            self.layout.count_by(list(self._fields).index(name), Frequencies(values))
        return self._add(name, method, True, field.kind in _NAMES and not by_similarity)

    def _add(self, name: str, method: Method, gives_a_cell: bool, has_initials: bool) -> int:
        field = list(self._fields).index(name)
        crossed = self._names[1 - self._names.index(field)] if field in self._names else field
        columns = (self.layout.field_column(each, method.form) for each in (field, crossed))
        self._comparisons.append((next(columns), next(columns), method.number, gives_a_cell, has_initials))
        return len(self._comparisons) - 1

    @cached_property
    def _state(self) -> tuple[Comparing, Tools]:
        fields = len(self._fields)
        columns = max([FIRST_FIELD + fields, *(max(comparison[:2]) + 1 for comparison in self._comparisons)])
        given_name, surname = [FIRST_FIELD + field for field in self._names] or (0, 0)
        scratch = zeros(Int64, columns + 1), zeros(Int64, columns + 1), zeros(Remembered, _REMEMBERED)
        comparisons = array_of(Comparison, self._comparisons)
        return Comparing(comparisons, given_name, surname, fields, *scratch), make_tools()

    def __call__(self, left: Text, right: Text, pairs: Array[Pair]) -> Outcomes:
        outcomes: Outcomes = self.flat(left, right, pairs)
        return outcomes.reshape(len(pairs), len(self._comparisons))

    def flat(self, left: Text, right: Text, pairs: Array[Pair]) -> Any:
        """The outcomes of one pair after those of another."""
        count = len(pairs) * len(self._comparisons)
        expect(15 * count)
        _compare_pairs(*self._state, left, right, pairs, outcomes := np.empty(count))
        return outcomes

    def best_items(self, place: int, a: Values, b: Values, field: int) -> tuple[float, str, str]:
        """The best outcome of one comparison for any two items of a field's lists, with those items."""
        items = list(product(a[field].split(ITEM_BREAK), b[field].split(ITEM_BREAK)))
        rows = [tuple(item if at == field else "" for at in range(len(a))) for pair in items for item in pair]
        units, pairs = paired(self.layout.pack(rows), range(0, len(rows), 2), range(1, len(rows), 2))
        outcomes = self(units, units, pairs)[:, place].tolist()
        outcome, pair = max(
            zip(outcomes, items, strict=True), key=lambda both: (rank(both[0]), sorted(both[1]))
        )
        return outcome, *pair


def paired(packed: Sequence[bytes], left: Any, right: Any) -> tuple[Text, Any]:
    """Some packed records as one text, and pairs of them, which are given by their places."""
    starts = np.array([0, *accumulate(map(len, packed))]) // 2
    pairs = zeros(Pair, len(left))
    pairs["left"], pairs["right"] = starts[left], starts[right]
    return joined(Int16, packed), pairs


@entry
def _compare_pairs(
    comparing: Comparing, tools: Tools, left: Text, right: Text, pairs: Array[Pair], outcomes: Array[Float]
) -> None:
    ours, theirs, written, located = comparing.ours, comparing.theirs, 0, -1
    for place in range(len(pairs)):
        pair, ahead = pairs[place], pairs[min(place + _AHEAD, len(pairs) - 1)].right
        for at in range(ahead, ahead + 6 * _UNITS_IN_A_LINE, _UNITS_IN_A_LINE):
            prefetch(right, at)
        if pair.left != located:
            located = pair.left
            locate(left, located, ours)
        locate(right, pair.right, theirs)
        swapped = _swapped_side(comparing, left, right) if comparing.given_name else 0
        for at in range(len(comparing.comparisons)):
            comparison = comparing.comparisons[at]
            here = comparison.crossed if swapped > 0 else comparison.column
            there = comparison.crossed if swapped < 0 else comparison.column
            one, other = fingerprint_at(left, ours[here]), fingerprint_at(right, theirs[there])
            if not one or not other:
                outcomes[written] = MISSING if one or other else BOTH_MISSING
            else:
                key = mixed(times(one, 2 * at + 3), other)
                known = comparing.remembered[key & (_REMEMBERED - 1)]
                if known.key != key:
                    a, b = items_in(left, ours, here), items_in(right, theirs, there)
                    a, b = (b, a) if swapped > 0 else (a, b)  # the first must be of the field itself
                    known.key, known.outcome = key, _best_outcome(tools, comparison, a, b)
                outcomes[written] = known.outcome
            written += 1


@kernel
def _swapped_side(comparing: Comparing, left: Text, right: Text) -> int:
    """0, unless their names agree only crosswise. Then above 0 if it is the left that sorts last."""
    ours, theirs, given, family = comparing.ours, comparing.theirs, comparing.given_name, comparing.surname
    a, b = fingerprint_at(left, ours[given]), fingerprint_at(left, ours[family])
    x, y = fingerprint_at(right, theirs[given]), fingerprint_at(right, theirs[family])
    order = 0
    if ((a and a == y) or (b and b == x)) and a != x and b != y:
        for column in range(FIRST_FIELD, FIRST_FIELD + comparing.fields):
            order = order or order_of_values(items_in(left, ours, column), items_in(right, theirs, column))
    return order


@kernel
def rank(outcome: float) -> float:
    """Of several equal items the rarest counts, and one that is too rare to have been counted is rarest."""
    return float(CELLS) if outcome == EQUAL else outcome


@kernel
def _best_outcome(tools: Tools, comparison: Comparison, ours: Text, theirs: Text) -> float:
    """Lists compare by their best pair of items."""
    best = 0.0
    while len(ours):
        others = theirs
        while len(others):
            a, b = text_of(ours), text_of(others)
            if ours[COUNTRY] != others[COUNTRY] and ours[COUNTRY] and others[COUNTRY]:
                outcome = float(DIFFERENT)
            elif not equal(a, b):
                outcome = _of_unequal(tools, comparison, ours, others)
            elif not comparison.gives_a_cell:
                outcome = 1.0
            elif comparison.has_initials and len(a) == 1 and 0 <= a[0] < 128:
                outcome = float(PART)
            else:
                outcome = float(EQUAL + ours[COMMONNESS])
            if rank(outcome) > rank(best):
                best = outcome
            others = rest_of(others)
        ours = rest_of(ours)
    return best


@kernel
def _of_unequal(tools: Tools, comparison: Comparison, a: Text, b: Text) -> float:
    if gives_a_level(comparison.method):
        return level(tools, comparison.method, a, b)
    outcome = similarity(tools, comparison.method, a, b)
    return level_of(outcome) if comparison.gives_a_cell else outcome
