"""The first guess at which records are duplicates, from the similarity of their text alone.

Plain EM has to find the class of matches by itself, and with related fields it finds "same city" instead.
So it is started from a clustering. As the threshold rises from chance level, clusters of unrelated records
fall apart quickly, and then true entities hold together over a stretch. The first such plateau is taken.
Data with no plateau is taken to have too few duplicates to learn from.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clustering.config.model import EQUAL
from clustering.config.schema import Config
from clustering.learning.grouping import agreement, pair_count
from clustering.learning.study import MISSING, Study
from clustering.records.vectors import Integers

STEP = 0.04
FIRST, LAST = 2, 20  # in steps
FEWEST_PAIRS, FEWEST_RECORDS = 10, 40
# The steadiness at a threshold is the agreement between the clusterings a step to either side of it.
_FIRM, WEAK, _VAGUE, _LINKED = 0.88, 0.74, 0.65, 0.55
_LEVEL = 0.045  # how far steadiness may vary along one plateau
_COST = 0.15


class Plateau(NamedTuple):
    threshold: float
    steadiness: float
    clusters: Integers


def find_plateau(study: Study, config: Config) -> Plateau | None:
    @cache
    def clusters(step: int) -> Integers:
        return study.group(np.clip((study.cosines - step * STEP) * 3.5, -0.5, 0.5), _COST)

    def steadiness(step: int) -> float:
        return agreement(clusters(step - 1), clusters(step + 1))

    def joined(step: int) -> int:
        return len(study.rows) - len(np.unique(clusters(step)))

    linking = bool((study.sources >= 0).all())  # whoever links clean sources expects them to overlap
    for step in range(FIRST + 1, LAST):
        if pair_count(clusters(step)) < FEWEST_PAIRS or len(study.rows) < FEWEST_RECORDS:
            break
        if np.bincount(clusters(step)).max() > len(study.rows) / 2:
            continue  # steady only because nearly everything is joined
        steady = steadiness(step)
        ahead = max(steadiness(step + 1), steadiness(step + 2)) - (0.02 if steady < 0.8 else 0)
        if steady < (_LINKED if linking else WEAK) or steady < ahead:
            continue
        # Relatives, such as a product's variants, also make a weak plateau. But theirs begins well above
        # chance level, holds few of the records, and next to none that are all but identical.
        # The firmer it is, the fewer it needs to hold.
        needed = len(study.rows) * np.interp(steady, [WEAK, _FIRM], [1 / 3, 1 / 6])
        widespread = joined(step) >= needed or joined(LAST) + study.copies >= 0.15 * joined(step)
        plausible = steady >= _FIRM or linking or (step <= LAST // 2 and widespread)
        if plausible and not _are_editions(study, config, clusters(step)):
            pairs = pair_count(clusters(step))
            for higher in range(step + 3, LAST):  # a clearly firmer plateau with most of the same pairs
                if steady > 0.96 or pair_count(clusters(higher)) < 0.7 * pairs:
                    break
                if steadiness(higher) > steady + 0.025:
                    step, steady = higher, steadiness(higher)
            step += steady < WEAK
            # With no veto, only the threshold keeps relatives out of the first guess. So take the middle of a
            # firm plateau: EM makes up for a missed pair, and not for a false one.
            if steady >= _FIRM and not config.match.veto:
                step += (_length(steadiness, step) + 1) // 2
            return Plateau(step * STEP, steady, clusters(step))
    # Data that teems with records that are all but identical has duplicates, however vague their plateau.
    if len(study.rows) >= FEWEST_RECORDS and joined(LAST) >= max(FEWEST_PAIRS, len(study.rows) / 12):
        step = max(range(LAST // 2 - 2, LAST // 2 + 3), key=steadiness)
        if steadiness(step) >= _VAGUE and not _are_editions(study, config, clusters(step)):
            return Plateau(step * STEP, steadiness(step), clusters(step))
    return None


def _length(steadiness: Callable[[int], float], peak: int) -> int:
    """For how many steps, up to three, a plateau goes on past its peak."""
    return next((n for n in range(3) if steadiness(peak + n + 1) < steadiness(peak) - _LEVEL), 3)


def _years(config: Config) -> list[tuple[int, str]]:
    return [
        (index, name) for index, (name, field) in enumerate(config.fields.items()) if field.kind == "year"
    ]


def _are_editions(study: Study, config: Config, clusters: Integers) -> bool:
    for _, name in _years(config):
        levels = study.columns[name].levels[study.together(clusters)]
        if ((levels != MISSING) & (levels != EQUAL)).sum() > max(FEWEST_PAIRS, 1.5 * (levels == EQUAL).sum()):
            return True
    return False


def matches_of(study: Study, config: Config, clusters: Integers) -> NDArray[np.bool_]:
    """Which pairs a clustering takes as matches.

    A slip gives one record a wrong year. Where two years are each given by several records of a cluster,
    it holds two editions of a thing, and the pairs between them are not matches.
    """
    matches = study.together(clusters) & ~study.vetoed
    for index, name in _years(config):
        years = np.unique([row[index] for row in study.rows], return_inverse=True)[1]
        _, edition, sizes = np.unique(
            clusters * (years.max() + 1) + years, return_inverse=True, return_counts=True
        )
        attested, levels = sizes[edition] > 1, study.columns[name].levels
        matches &= ~(
            attested[study.pairs.left] & attested[study.pairs.right] & (levels != MISSING) & (levels != EQUAL)
        )
    return np.where(study.judged == 0, matches, study.judged > 0)
