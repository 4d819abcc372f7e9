"""The fields as the mixture sees them: their cells in the study's pairs, and what is believed of them."""

import numpy as np
from numpy.typing import ArrayLike

from onefold.clustering.config.model import CELLS
from onefold.clustering.learning import constants
from onefold.clustering.learning.headers import hints_of
from onefold.clustering.learning.pairs import Flags, Floats
from onefold.clustering.learning.training import Compared, TrainingSet
from onefold.clustering.matching.evidence import MISSING
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.levels import EQUAL, LEVELS, MOSTLY, PART

_PLACES = ("address", "coordinates", "postcode", "town", "phone")


def normalised(counts: ArrayLike) -> Floats:
    """As shares, with nothing quite impossible."""
    shares = np.asarray(counts, np.float64) + 1e-12
    result: Floats = shares / shares.sum()
    return result


def by_level(cells: Floats) -> Floats:
    return np.append(cells[:EQUAL], cells[EQUAL:].sum())


class Term:
    def __init__(self, compared: Compared, training: TrainingSet) -> None:
        field = compared.field
        self.compared, self._left = compared, training.pairs.left
        self.name, self.kind, self.levels = compared.name, field.kind, compared.levels
        self.is_individual = field.role == "individual"
        # An entity keeps a stable field, so the same seldom differ in it. People have several emails.
        self.is_stable = self.kind != "email" if self.is_individual else self.kind == "surname"
        self.is_worded = field.compare != "exact" and bool(KINDS[self.kind].tokens or field.compare)
        self.is_resembled = self.is_worded or self.kind == "email"  # by those of relatives
        self.is_place = self.kind in _PLACES or "region" in hints_of(self.name)
        self.filled = float((compared.codes >= 0).mean())
        self.disagrees: Flags = (self.levels != MISSING) & (self.levels < PART)
        compared_pairs = training.weights @ (self.levels != MISSING)
        equal_pairs = float(training.weights @ (self.levels == EQUAL))
        self.often_equal = equal_pairs / float(compared_pairs + 100)
        few_pairs = constants.SELECTIVE_PAIRS * self.filled * len(training.rows)
        self.is_selective = self.often_equal < constants.SELECTIVE or equal_pairs < few_pairs

        self.belief = constants.BY_KIND.get(self.kind, constants.SIMILARITY)
        if field.compare:
            self.belief = constants.EXACT if field.compare == "exact" else constants.SIMILARITY
        self._kept, self._chance = normalised(self.belief.kept), normalised(self.belief.chance)
        self.agreeing = normalised(self._kept * (np.arange(LEVELS) >= PART))
        self.alike = normalised(self._kept * (np.arange(LEVELS) >= MOSTLY))  # a slip in a short word too
        self.packed, self.cells, self._commonness = "", self.levels, normalised(np.arange(CELLS - EQUAL) == 0)

    def count_values(self, weights: Floats) -> None:
        """Divide equality by how common the value is. Each record is such a part of its entity."""
        self.packed, seems = self.compared.count(weights)
        self.cells = np.where(self.levels == EQUAL, EQUAL + seems[self._left], self.levels)
        present = self.compared.codes >= 0
        counts = np.bincount(seems[present], weights[present], CELLS - EQUAL)
        self._commonness = normalised(counts + np.where(np.arange(CELLS - EQUAL) == 0, 1, 1e-3))

    def by_cell(self, levels: Floats) -> Floats:
        """A value that two records have for a reason is common no more often than any record's is."""
        return np.append(levels[:EQUAL], levels[EQUAL] * self._commonness)

    def believed_of_the_same(self) -> Floats:
        """By level."""
        if self.is_individual:
            return self._kept
        changed = constants.CHANGED_IF_STABLE if self.is_stable else constants.CHANGED
        return (1 - changed) * self._kept + changed * self._chance

    def believed_of_strangers(self) -> Floats:
        """By cell. They have a common value as often as anyone has."""
        shares = np.append(self._chance[EQUAL], 2.0 ** (0.5 - np.arange(1, CELLS - EQUAL)))
        equal = shares * self._commonness
        return np.append(self._chance[:EQUAL] * max(1 - equal.sum(), 0.01), equal)


def terms_of(training: TrainingSet) -> tuple[list[Term], Term | None]:
    """The terms, and the main one: that which names the subject."""
    terms = [Term(field, training) for field in training.fields]
    individual = [term for term in terms if term.is_individual]
    if people := [term for term in individual if term.kind in ("given-name", "person")]:
        return terms, people[0]
    worded = [term for term in individual if term.kind in ("organisation", "text", "address", "verbatim")]
    # A brand or a colour tells things apart too, but names none.
    is_alone = len(worded) == 1 and worded[0].is_worded
    naming = [term for term in worded if is_alone or term.often_equal < 1 / constants.VARIETY_OF_NAMES]
    main = min(naming, key=lambda term: (term.kind == "address", term.often_equal), default=None)
    for term in terms:
        if term.kind == "address" and main and main.kind == "text" and constants.SITES_STAY:
            term.is_stable = True
    return terms, main
