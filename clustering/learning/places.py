"""The parts of a place are not independent. One move changes them all, and a postcode implies its town.

They are ranked, the finest first. A difference is an *echo* if a finer part differs too, and an equal value
is one if the nearest finer part that both have is equal too. An echo keeps a share of its evidence, which is
learned: none if it always follows, and all if it follows no more often than at other times, as slips do.

A name alone is no reason to believe in a move, and nor is a switchboard. So differences count in full unless
the pair has one rare value in a *voucher*: a field such as a birth, an email or a phone.
"""

import math
from itertools import combinations

import numpy as np

from onefold.clustering.config.model import SAME, UNRELATED, Echo
from onefold.clustering.learning import constants
from onefold.clustering.learning.pairs import Flags, Floats
from onefold.clustering.learning.terms import Term
from onefold.clustering.matching.evidence import MISSING
from onefold.clustering.matching.odds import VOUCHING
from onefold.clustering.values.levels import EQUAL, PART
from onefold.clustering.values.vectors import Integers

_FINEST_FIRST = ("address", "coordinates", "postcode", "town", "region", "phone")
_IMPLIES = set(combinations(("coordinates", "postcode", "town", "region"), 2))
_VOUCHERS = ("date", "email", "identifier", "phone", "website")


class Place:
    """One part. `echoes` lists the pairs in which it is one."""

    def __init__(self, term: Term, finer: list[Term], is_vouched: Flags) -> None:
        is_filled, self.echo = term.levels != MISSING, Echo()
        self._moved: Flags = np.any([other.disagrees for other in finer], axis=0) & is_filled
        nearest = np.full_like(term.levels, MISSING)
        for other in finer:
            nearest = np.where(other.levels == MISSING, nearest, other.levels)
        self._near: Flags = (nearest == EQUAL) & is_filled
        self._changed, self._differs = term.disagrees, self._moved & term.disagrees & is_vouched
        self._is_equal: Flags = self._near & (term.levels == EQUAL)
        self._is_implied = bool(finer) and (_part(finer[-1]), _part(term)) in _IMPLIES
        self.echoes = np.flatnonzero(self._differs | self._is_equal)

    def shares(self, pairs: Integers) -> Floats:
        """Of its evidence, that count for each of these."""
        return np.select([self._differs[pairs], self._is_equal[pairs]], self.echo, 1.0)

    def learn(self, chances: Floats, witnessed: Integers, same: Floats, strangers: Floats) -> None:
        """`chances` are by class and cell. The last two say how many such pairs each pair stands for."""
        if len(self.echoes):
            differing, equal = chances[SAME, :PART].sum(), chances[UNRELATED, EQUAL:].sum()
            moved = witnessed[self._moved[witnessed]]
            believed = constants.IMPLIED if self._is_implied else equal
            self.echo = Echo(
                _share(same[moved], self._changed[moved], constants.MOVES_TOGETHER, differing),
                _share(strangers[self._near], self._is_equal[self._near], believed, equal),
            )


def _part(term: Term) -> str:
    return term.kind if term.kind in _FINEST_FIRST else "region"


def _share(weights: Floats, follows: Flags, believed: float, otherwise: float) -> float:
    chance = (weights @ follows + constants.BELIEF * believed) / (weights.sum() + constants.BELIEF)
    return round(min(1.0, math.log(chance) / math.log(otherwise)), 2)


def places_of(terms: list[Term], vouchers: list[Term]) -> dict[Term, Place]:
    """The finest first. A place that stays, as a site's does, tells things apart, and so is left out."""
    parts = [term for term in terms if term.is_place and not term.is_stable and not term.is_individual]
    parts.sort(key=lambda term: _FINEST_FIRST.index(_part(term)))
    if len(parts) < 2 or not constants.MOVES_TOGETHER:
        return {}
    is_vouched = np.any([(term.cells == EQUAL) | (term.cells >= VOUCHING) for term in vouchers], axis=0)
    return {term: Place(term, parts[:at], is_vouched) for at, term in enumerate(parts)}


def vouchers_of(terms: list[Term], main: Term | None) -> list[Term]:
    return [term for term in terms if term.kind in _VOUCHERS and term.is_selective and term is not main]
