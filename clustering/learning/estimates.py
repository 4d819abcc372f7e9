"""The M-step: from pairs that are shared out among the classes, the chance of each cell in each class.

Counts are by class and cell. Each estimate is drawn towards what was believed before.
"""

from typing import NamedTuple

import numpy as np

from onefold.clustering.config.model import CELLS, SAME, UNRELATED
from onefold.clustering.learning import constants
from onefold.clustering.learning.pairs import Floats
from onefold.clustering.learning.relatives import Relation
from onefold.clustering.learning.terms import Term, by_level, normalised
from onefold.clustering.values.levels import EQUAL, PART, SLIP

RELATED = UNRELATED + 1  # the first such class


class Estimate(NamedTuple):
    chances: Floats  # by class and cell
    owed: list[Floats]  # by relation and level: the share of such pairs that has the level for a reason


def estimate_field(
    term: Term,
    relations: list[Relation],
    counts: Floats,
    witnessed: Floats,
    last: Estimate | None,
    stride: float,
    unseen: float,
) -> Estimate:
    """`witnessed` counts the same by level. A random pair stands for `stride` pairs.

    A tiny table is taken to have `unseen` more pairs of strangers, which are as is believed.
    """
    surely_seen = PART if term.is_worded else EQUAL  # from this level up, the study misses few pairs
    strides = np.where(np.arange(CELLS) < surely_seen, stride, 1)
    believed = term.believed_of_strangers()
    strangers = _of_strangers(counts[UNRELATED] + unseen * believed, believed, strides)

    same = term.believed_of_the_same()
    if term.kind != "generation":  # Jr is never a slip for Sr
        same = normalised(witnessed + same * (constants.ANCHOR if term.is_stable else constants.BELIEF))
    has_editions = constants.EDITIONS_SHARE_IDS and any(relation.needs is term for relation in relations)
    if has_editions and same[:PART].sum() > (most := constants.MOST_DIFFERING):
        same = np.append(most * normalised(same[:PART]), (1 - most) * normalised(same[PART:]))
    if term.is_worded and constants.SLIPS_ARE_FREE:
        split = by_level(counts[SAME])[SLIP:] + constants.BELIEF * normalised(same[SLIP:])
        same = np.append(same[:SLIP], same[SLIP:].sum() * normalised(split))

    chances, owed = [term.by_cell(same), strangers], []
    for at, relation in enumerate(relations):
        own = relation.believed(term)
        if last and relation.is_learned:
            pairs = by_level(counts[RELATED + at])
            learned = (pairs * last.owed[at] + constants.BELIEF * own) / (pairs.sum() + constants.BELIEF)
            own = relation.held(term, learned)
        mixed = term.by_cell(own) + (1 - own.sum()) * strangers
        if not relation.name and term in relation.always:  # namesakes mostly have a common name
            mixed[EQUAL:] = mixed[EQUAL:].sum() * normalised(strangers[EQUAL:])
        chances.append(chances[SAME] if term in relation.like_the_same else mixed)
        owed.append(own / by_level(mixed))
    return Estimate(np.array(chances), owed)


def _of_strangers(counts: Floats, believed: Floats, strides: Floats | float) -> Floats:
    """A cell is taken to be rarer than was believed only as far as the study could have shown it."""
    expected = counts.sum() * believed
    least = expected * (counts + strides) / (expected + strides)
    return normalised(np.maximum(counts, least) + constants.BELIEF * believed)


def estimate_text(relations: list[Relation], counts: Floats, witnessed: Floats, stride: float) -> Floats:
    """As for a field. Its first cells are steps of similarity, and the rest are not used."""
    steps, near, alike = (
        constants.TEXT_STEPS,
        normalised(constants.TEXT_SAME),
        normalised(constants.TEXT_ALIKE),
    )
    same = normalised(witnessed + constants.ANCHOR * near)
    chances = [same, _of_strangers(counts[UNRELATED, :steps], normalised(constants.TEXT_CHANCE), stride)]
    for pairs, relation in zip(counts[RELATED:, :steps], relations, strict=True):
        learned = normalised(pairs + constants.BELIEF * (near if relation.is_near else alike))
        chances.append(same if relation.like_the_same else learned)
    return np.pad(chances, ((0, 0), (0, CELLS - steps)), constant_values=1)
