"""What learning found, in a person's terms. All of it is the model's estimate, and none a measurement."""

from typing import NamedTuple

import numpy as np

from onefold.clustering.config.model import SAME, UNRELATED
from onefold.clustering.learning.estimates import RELATED
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.terms import Term
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.matching.learned import FLOOR_BITS
from onefold.clustering.values.levels import EQUAL, MOSTLY


class Worth(NamedTuple):
    """In bits for the same, against strangers."""

    agreement: float
    disagreement: float


class Findings(NamedTuple):
    sampled: int
    duplicates: float  # the share of all records that repeat another
    doubtful: float  # the share of the duplicate pairs that is owed to pairs under 0.9
    missed: float  # and to pairs that are too unlikely for an edge
    relatives: dict[str, int]  # about how many pairs of all the records are related in each way
    worth: dict[str, Worth]


def findings_of(training: TrainingSet, mixture: Mixture) -> Findings:
    left, right = training.pairs
    same = mixture.same * training.chosen_for
    mates = np.zeros(len(training.rows))
    mates += np.bincount(left, same * training.copies[right], len(training.rows))
    mates += np.bincount(right, same * training.copies[left], len(training.rows))
    mates[left[left == right]] += (mixture.same * (training.copies[left] - 1))[left == right]
    # A sample shows only its share of each record's mates.
    sizes = 1 + np.maximum(mates, 1 + (mates - 1).clip(0) * training.scale)
    duplicates = training.copies @ (mates * training.scale / sizes) / training.copies.sum()
    pairs = mixture.same * training.weights
    related = zip(mixture.relations, mixture.counted[RELATED:], strict=True)
    return Findings(
        sampled=int(training.copies.sum()),
        duplicates=min(float(duplicates), 1 - 1 / training.population),
        doubtful=float(pairs[mixture.same < 0.9].sum() / max(pairs.sum(), 1)),
        missed=float(pairs[mixture.same < 1 / (1 + 2**FLOOR_BITS)].sum() / max(pairs.sum(), 1)),
        relatives={
            relation.name: round(count * training.scale**2) for relation, count in related if relation.name
        },
        worth={term.name: worth_of(term, mixture) for term in mixture.terms},
    )


def worth_of(term: Term, mixture: Mixture) -> Worth:
    same, strangers = mixture.chances(term, SAME), mixture.chances(term, UNRELATED)
    odds = same[EQUAL] / strangers[EQUAL], same[:MOSTLY].sum() / strangers[:MOSTLY].sum()
    return Worth(*(np.log2(odds) * (term.compared.field.weight or 1)).tolist())
