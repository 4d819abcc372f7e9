"""What learning found, in a person's terms. All of it is the model's estimate, and none a measurement."""

from typing import NamedTuple

import numpy as np

from clustering.config.model import SAME, UNRELATED
from clustering.learning.estimates import RELATED
from clustering.learning.mixture import Mixture
from clustering.learning.study import Study
from clustering.learning.terms import Term
from clustering.values.levels import EQUAL, MOSTLY


class Worth(NamedTuple):
    """In bits for the same, against strangers."""

    agreement: float
    disagreement: float


class Findings(NamedTuple):
    sampled: int
    duplicates: float  # the share of all records that repeat another
    doubtful: float  # the share of the duplicate pairs that is owed to pairs under 0.9
    relatives: dict[str, int]  # about how many pairs of all the records are related in each way
    worth: dict[str, Worth]


def findings_of(study: Study, mixture: Mixture) -> Findings:
    left, right = study.pairs
    same = mixture.same * study.chosen_for
    mates = np.zeros(len(study.rows))
    mates += np.bincount(left, same * study.copies[right], len(study.rows))
    mates += np.bincount(right, same * study.copies[left], len(study.rows))
    mates[left[left == right]] += (mixture.same * (study.copies[left] - 1))[left == right]
    # A sample shows only its share of each record's mates.
    sizes = 1 + np.maximum(mates, 1 + (mates - 1).clip(0) * study.scale)
    duplicates = study.copies @ (mates * study.scale / sizes) / study.copies.sum()
    pairs = mixture.same * study.weights
    related = zip(mixture.relations, mixture.counted[RELATED:], strict=True)
    return Findings(
        sampled=int(study.copies.sum()),
        duplicates=min(float(duplicates), 1 - 1 / study.population),
        doubtful=float(pairs[mixture.same < 0.9].sum() / max(pairs.sum(), 1)),
        relatives={
            relation.name: round(count * study.scale**2) for relation, count in related if relation.name
        },
        worth={term.name: worth_of(term, mixture) for term in mixture.terms},
    )


def worth_of(term: Term, mixture: Mixture) -> Worth:
    same, strangers = mixture.chances(term, SAME), mixture.chances(term, UNRELATED)
    odds = same[EQUAL] / strangers[EQUAL], same[:MOSTLY].sum() / strangers[:MOSTLY].sum()
    return Worth(*(np.log2(odds) * (term.compared.field.weight or 1)).tolist())
