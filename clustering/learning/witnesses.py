"""Finds, for each field, the pairs that are the same by other evidence.

Left to learn from all pairs, the class of the same would widen step by step until it took in the nearest
relatives. Here a field never vouches for the pairs from which its own reliability is learned.
"""

from collections.abc import Callable

import numpy as np

from onefold.clustering.config.model import SAME
from onefold.clustering.learning import constants
from onefold.clustering.learning.pairs import Flags, Floats
from onefold.clustering.learning.terms import Term
from onefold.clustering.values.levels import CONFLICT, DIFFERENT, EQUAL, SLIP
from onefold.clustering.values.vectors import Integers


def witnessed_pairs(
    terms: list[Term],
    main: Term | None,
    likely: Integers,
    structural: Flags,
    labelled: Flags,
    without: Callable[[Term, Integers], Floats],
) -> dict[Term, Integers]:
    """Among the `likely` pairs: the labelled ones, and those that other pairs or another telling field vouch
    for and no other stable field denies.

    `without` gives some pairs' log-likelihoods by class, were one field missing.
    """
    levels = {term: term.levels[likely] for term in terms}
    vouching = np.array([_vouches(term, main, levels[term]) for term in terms])
    denying = np.array([_denies(term, levels[term]) for term in terms])
    labelled, structural = labelled[likely], structural[likely]
    vouchers, deniers = vouching.sum(axis=0), denying.sum(axis=0)
    found = {}
    for term, vouches, denies in zip(terms, vouching, denying, strict=True):
        is_undenied = deniers == denies
        chosen = labelled | (is_undenied & structural)
        is_asked = is_undenied & ~chosen & (vouchers > vouches)
        logs = without(term, likely[is_asked])
        chosen[is_asked] = 1 / np.exp(np.minimum(logs - logs[SAME], 50)).sum(axis=0) > constants.WITNESSED
        found[term] = likely[chosen]
    return found


def _vouches(term: Term, main: Term | None, levels: Integers) -> Flags:
    """A sex or a year is too weak, and like emails come from like names."""
    is_telling = term is main or (term.is_individual and term.kind in ("date", "email", "identifier"))
    return (levels >= (EQUAL if term.kind == "email" else SLIP)) & is_telling


def _denies(term: Term, levels: Integers) -> Flags:
    denies: Flags = ((levels == DIFFERENT) | (levels == CONFLICT)) & term.is_stable
    return denies
