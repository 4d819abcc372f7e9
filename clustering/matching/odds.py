"""From the cells of a pair to the odds of each class, and to its edge.

Within a class the fields are independent, but for the parts of a place: Fellegi and Sunter's model
(Santos 2008, 2.2.4), with more classes than two. All sums are of integers, in hundredths of a bit.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, Echo, Model, Table, damaged
from onefold.clustering.edges import NO_EDGE, REPELS
from onefold.clustering.kernels.arrays import Array, Flag, Float, Int64, array_of, zeros
from onefold.clustering.kernels.marking import entry, kernel
from onefold.clustering.matching.evidence import MISSING
from onefold.clustering.matching.rules import Clauses, ruled
from onefold.clustering.values.levels import EQUAL, PART
from onefold.clustering.values.packing import Pair

BIT = 100
IMPOSSIBLE = -100  # bits
REPELLING = 6 * BIT  # a related pair that is so far under even odds keeps its records' entities apart
GAP_BITS, GAP = 6, BIT // 4  # an edge holds, in so many bits and such steps, how far strangers are behind
_HIGHEST = 100_000 * BIT
VOUCHING = EQUAL + 10  # from this cell on, about one record in a thousand has the value, or fewer
# A field's row has a cell for a missing value, the model's cells, and the same again as echoes.
_ROW = 1 + 2 * CELLS

# Odds are added by these two tables, so that the sum is the same on every machine: the odds of so many
# hundredths of a bit under 1, in millionths, and the sums from which there is each hundredth over 1.
_ODDS = np.rint(1e6 * 2 ** (-np.arange(22 * BIT) / BIT)).astype(np.int64)
_STEPS = np.rint(1e6 * 2 ** ((np.arange(6 * BIT) + 0.5) / BIT)).astype(np.int64)


class Odds(NamedTuple):
    priors: Array[Int64]  # by class
    is_stranger: Array[Flag]
    fields: Array[Int64]  # by field, cell and class
    places: Array[Int64]  # the fields that are parts of a place, the finest first
    vouchers: Array[Int64]  # and those that can vouch for a move
    is_vetoing: Array[Flag]  # by field
    text: Array[Int64]  # by step of similarity and class; empty if the text is no evidence
    gap_bits: int  # 0 if the model knows no relatives
    floor: int
    least_cosine: float
    odds: Array[Int64]
    steps: Array[Int64]
    cells: Array[Int64]  # scratch, for the pair in hand: by field, where its bits are in its row
    classes: Array[Int64]  # and the bits of each class


def odds_of(
    model: Model,
    tables: dict[str, tuple[Table, float]],
    vetoing: set[str],
    text_weight: float | None,
    floor: int,
) -> Odds:
    """`tables` has each field's, with its weight, in the order in which their cells will be given."""
    priors = np.rint(np.array(model.priors) * BIT).astype(np.int64)
    if len(model.relations) != len(priors) - 2:
        raise damaged()
    fields = np.zeros((len(tables), _ROW, len(priors)))
    for at, (name, (table, weight)) in enumerate(tables.items()):
        bits = _by_cell(table, CELLS, len(priors)) * weight
        shares = np.where(np.arange(CELLS) < EQUAL, *model.places.get(name, Echo()))
        fields[at, 1:] = np.vstack([bits, bits * shares[:, None]])
    for at, relation in enumerate(model.relations, start=UNRELATED + 1):
        if relation.needs in tables:
            fields[list(tables).index(relation.needs), 0, at] = IMPOSSIBLE * BIT
        elif relation.needs:
            priors[at] += IMPOSSIBLE * BIT
    text = np.zeros((0, 0))
    if model.text.table and text_weight != 0:
        text = _by_cell(model.text.table, len(model.text.table[SAME]), len(priors))
        text *= text_weight * BIT / text[-1, SAME] if text_weight and text[-1, SAME] > 0 else 1
    arrays: list[Any] = [
        np.rint(each).astype(np.int64).ravel() for each in (priors, fields, text, _ODDS, _STEPS)
    ]
    return Odds(
        priors=arrays[0],
        is_stranger=array_of(Flag, [False, True, *(not relation.name for relation in model.relations)]),
        fields=arrays[1],
        places=_positions(model.places, list(tables)),
        vouchers=_positions(model.vouchers, list(tables)),
        is_vetoing=array_of(Flag, [name in vetoing for name in tables]),
        text=arrays[2],
        gap_bits=GAP_BITS if any(relation.name for relation in model.relations) else 0,
        floor=floor,
        least_cosine=0.0 if text_weight == 0 else float(model.text.minimum),
        odds=arrays[3],
        steps=arrays[4],
        cells=zeros(Int64, len(tables)),
        classes=zeros(Int64, len(priors)),
    )


def _positions(names: Iterable[str], fields: list[str]) -> Any:
    return array_of(Int64, [fields.index(name) for name in names if name in fields])


def _by_cell(table: Table, cells: int, classes: int) -> NDArray[np.float64]:
    if cells < 2 or len(table) != classes or {*map(len, table)} != {cells}:
        raise damaged()
    return np.array(table, np.float64).T


@entry
def weigh_pairs(
    odds: Odds, clauses: Clauses, outcomes: Array[Float], cosines: Array[Float], pairs: Array[Pair]
) -> None:
    """Gives each its edge. `cosines` is empty if the model has no use for them."""
    width = len(outcomes) // max(len(pairs), 1)
    for at in range(len(pairs)):
        own, cosine = outcomes[at * width : (at + 1) * width], cosines[at] if len(cosines) else 1.0
        edge, is_near = NO_EDGE, False
        if cosine >= odds.least_cosine:
            weigh_classes(odds, own, cosine, False)
            edge = _edge(odds)
            if edge == NO_EDGE and len(clauses.vetoes):
                weigh_classes(odds, own, cosine, True)
                is_near = _edge(odds) > REPELS
        pairs[at].edge = ruled(clauses, own, edge, is_near) if width > len(odds.is_vetoing) else edge


@kernel
def cell_of(outcome: float) -> int:
    """Where its bits are in its field's row, unless it is an echo."""
    return 1 + max(int(outcome), MISSING)


@kernel
def of_field(odds: Odds, field: int, cell: int) -> Array[Int64]:
    """By class."""
    start = (field * _ROW + cell) * len(odds.priors)
    return odds.fields[start : start + len(odds.priors)]


@kernel
def of_text(odds: Odds, cosine: float, number: int) -> int:
    """For one class. Between two steps of similarity it takes a line, so that a better match wins."""
    classes = len(odds.priors)
    steps = min(cosine, 0.9999) * (len(odds.text) // classes - 1)
    below, above = odds.text[int(steps) * classes + number], odds.text[(int(steps) + 1) * classes + number]
    return below + round((above - below) * (steps - int(steps)))


@kernel
def weigh_classes(odds: Odds, outcomes: Array[Float], cosine: float, skips_vetoing: bool) -> None:
    classes = odds.classes
    for number in range(len(classes)):
        classes[number] = odds.priors[number] + (of_text(odds, cosine, number) if len(odds.text) else 0)
    _find_cells(odds, outcomes, skips_vetoing)
    for field in range(len(odds.cells)):
        bits = of_field(odds, field, odds.cells[field])
        for number in range(len(classes)):
            classes[number] += bits[number]


@kernel
def _find_cells(odds: Odds, outcomes: Array[Float], skips_vetoing: bool) -> None:
    cells, is_vouched, has_moved, was_equal = odds.cells, False, False, False
    for field in range(len(cells)):
        cells[field] = cell_of(MISSING if skips_vetoing and odds.is_vetoing[field] else outcomes[field])
    for field in odds.vouchers:
        is_vouched |= cells[field] == cell_of(EQUAL) or cells[field] >= cell_of(VOUCHING)
    for field in odds.places:
        if cells[field] != cell_of(MISSING):
            differs, is_equal = cells[field] < cell_of(PART), cells[field] >= cell_of(EQUAL)
            if (differs and has_moved and is_vouched) or (is_equal and was_equal):
                cells[field] += CELLS
            has_moved, was_equal = has_moved or differs, is_equal


@kernel
def score_and_gap(odds: Odds) -> tuple[int, int]:
    """The bits by which the same leads all its rivals, and by which those lead the strangers among them."""
    rivals = _added(odds, False)
    return odds.classes[SAME] - rivals, rivals - _added(odds, True) if odds.gap_bits else 0


@kernel
def packed(odds: Odds, score: int, gap: int) -> int:
    """Both in one integer."""
    return (min(score, _HIGHEST) << odds.gap_bits) + min((gap + GAP // 2) // GAP, (1 << odds.gap_bits) - 1)


@kernel
def _edge(odds: Odds) -> int:
    if _is_plainly_a_stranger(odds):
        return NO_EDGE
    score, gap = score_and_gap(odds)
    if score >= odds.floor:
        return packed(odds, score, gap)
    return REPELS if score < -REPELLING and gap > REPELLING else NO_EDGE


@kernel
def _is_plainly_a_stranger(odds: Odds) -> bool:
    """As most pairs are. The sums could then give neither an edge nor a repulsion."""
    classes = odds.classes
    is_plain = classes[SAME] - classes[UNRELATED] < odds.floor
    for number in range(UNRELATED, len(classes)):
        is_plain &= classes[number] <= classes[UNRELATED]
    return is_plain


@kernel
def _added(odds: Odds, only_strangers: bool) -> int:
    """The bits of the sum of some classes' odds."""
    classes, best, total = odds.classes, odds.classes[UNRELATED], 0
    for number in range(UNRELATED, len(classes)):
        if odds.is_stranger[number] or not only_strangers:
            best = max(best, classes[number])
    for number in range(UNRELATED, len(classes)):
        if odds.is_stranger[number] or not only_strangers:
            total += odds.odds[min(best - classes[number], len(odds.odds) - 1)]
    low, high = 0, len(odds.steps) if total > odds.steps[0] else 0
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if odds.steps[middle] < total else (low, middle)
    return best + low
