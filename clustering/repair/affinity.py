"""The penalty of a clustering (Nascimento 2017, Eq. 2.2), turned into gains that need only edges and sizes.

The thesis charges `1 - sim` for a pair inside a cluster and `sim` for a pair across, so joining a pair
gains in proportion to `sim - 0.5`: its affinity. A pair with no edge has the affinity `-cost`, where the
thesis has 0.5. An edge's *lift* is its affinity plus that cost, so the affinity between two sets is the
lift of the edges between them, less the cost times the product of their sizes. All of it is in integers,
so that strict gains end, and end the same way on every machine.

Comparisons are capped, so in a large entity most pairs have no edge only because they were never compared.
Each record therefore pays the cost for at most `limit` others.
"""

from typing import Any, NamedTuple

import numpy as np

from onefold.clustering.edges import BARRED, BINDS, MUST_LINK, REPELS, REPULSION, Affinities
from onefold.clustering.kernels.arrays import Array, Int32, array_of
from onefold.clustering.kernels.marking import kernel

UNIT = 100_000

_OF_BINDING, _OF_REPELLING = round(MUST_LINK * UNIT), round(REPULSION * UNIT)


class Lifts(NamedTuple):
    """An edge is a match if its lift is above `cost`."""

    by_score: Array[Int32]
    drops: Array[Int32]  # by an edge's lowest bits; they include the score of the table's first entry
    gap_bits: int
    cost: int
    limit: int


def lifts_of(affinities: Affinities, no_edge_cost: float, limit: int) -> Lifts:
    cost, rounded = round(no_edge_cost * UNIT), np.rint(affinities.by_score * UNIT)
    # Never 0, so that parts with no match between them always gain by a split.
    table: Any = np.where(affinities.by_score > 0, np.maximum(rounded, 1), np.minimum(rounded, -1)) + cost
    drops = array_of(Int32, [drop + affinities.lowest for drop in affinities.drops])
    return Lifts(table.astype(np.int32), drops, affinities.gap_bits, cost, min(limit, 1 << 30))


@kernel
def lift_of(lifts: Lifts, edge: int) -> int:
    if REPELS < edge < BINDS:
        at = (edge >> lifts.gap_bits) - lifts.drops[edge & (len(lifts.drops) - 1)]
        return lifts.by_score[max(0, min(at, len(lifts.by_score) - 1))]
    if edge <= BARRED:
        return 0
    return lifts.cost + (_OF_BINDING if edge == BINDS else _OF_REPELLING)


@kernel
def joining_cost(lifts: Lifts, a: int, b: int) -> int:
    """The lift that it takes to join two sets of these weights."""
    if a + b <= lifts.limit:
        return lifts.cost * a * b
    return lifts.cost * (
        a * b - _pairs(a + b - lifts.limit) + _pairs(a - lifts.limit) + _pairs(b - lifts.limit)
    )


@kernel
def _pairs(count: int) -> int:
    return count * (count - 1) // 2 if count > 0 else 0
