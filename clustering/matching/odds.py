"""From the cells of a pair to the odds of each class, and to its edge.

Within a class the fields are independent: Fellegi and Sunter's model (Santos 2008, 2.2.4), with more classes
than two. All sums are of integers, in hundredths of a bit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, Model, Table, damaged
from onefold.clustering.edges import NO_EDGE, REPELS
from onefold.clustering.kernels.arrays import Array, Flag, Float, Int64, array_of, zeros
from onefold.clustering.kernels.marking import entry, kernel
from onefold.clustering.matching.evidence import MISSING
from onefold.clustering.matching.rules import Clauses, ruled
from onefold.clustering.values.packing import Pair

BIT = 100
IMPOSSIBLE = -100  # bits
REPELLING = 6 * BIT  # a related pair that is so far under even odds keeps its records' entities apart
GAP_BITS, GAP = 6, BIT // 4  # an edge holds, in so many bits and such steps, how far strangers are behind
_HIGHEST = 100_000 * BIT

# Odds are added by these two tables, so that the sum is the same on every machine: the odds of so many
# hundredths of a bit under 1, in millionths, and the sums from which there is each hundredth over 1.
_ODDS = np.rint(1e6 * 2 ** (-np.arange(22 * BIT) / BIT)).astype(np.int64)
_STEPS = np.rint(1e6 * 2 ** ((np.arange(6 * BIT) + 0.5) / BIT)).astype(np.int64)


class Odds(NamedTuple):
    priors: Array[Int64]  # by class
    is_stranger: Array[Flag]
    fields: Array[Int64]  # by field, cell and class. Each field's first cell is for a missing value.
    is_vetoing: Array[Flag]  # by field
    text: Array[Int64]  # by step of similarity and class; empty if the text is no evidence
    gap_bits: int  # 0 if the model knows no relatives
    floor: int
    least_cosine: float
    odds: Array[Int64]
    steps: Array[Int64]
    classes: Array[Int64]  # scratch: the bits of each class, for the pair in hand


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
    fields = np.zeros((len(tables), CELLS + 1, len(priors)))
    for at, (table, weight) in enumerate(tables.values()):
        fields[at, 1:] = _by_cell(table, CELLS, len(priors)) * weight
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
        is_vetoing=array_of(Flag, [name in vetoing for name in tables]),
        text=arrays[2],
        gap_bits=GAP_BITS if any(relation.name for relation in model.relations) else 0,
        floor=floor,
        least_cosine=0.0 if text_weight == 0 else float(model.text.minimum),
        odds=arrays[3],
        steps=arrays[4],
        classes=zeros(Int64, len(priors)),
    )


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
def of_field(odds: Odds, field: int, outcome: float) -> Array[Int64]:
    """By class."""
    start = (field * (CELLS + 1) + 1 + max(int(outcome), MISSING)) * len(odds.priors)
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
    for field in range(len(odds.is_vetoing)):
        bits = of_field(odds, field, MISSING if skips_vetoing and odds.is_vetoing[field] else outcomes[field])
        for number in range(len(classes)):
            classes[number] += bits[number]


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
