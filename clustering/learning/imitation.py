"""Makes up duplicates as the model expects them, to choose block keys by where the sample has few."""

import numpy as np

from onefold.clustering.config.model import SAME
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.values.levels import EQUAL, MOSTLY


def imitate(
    training: TrainingSet, mixture: Mixture, names: list[str], count: int, seed: int
) -> dict[int, tuple[str, ...]]:
    """For some rows of the study, by their numbers, another record of the same entity."""
    random = np.random.default_rng(seed)
    chosen = random.permutation(len(training.rows))[:count].tolist()
    strangers = random.integers(len(training.rows), size=len(chosen)).tolist()
    copies = {number: list(training.rows[number]) for number in chosen}
    for term in mixture.terms:
        index, chances = names.index(term.name), mixture.chances(term, SAME)
        levels = random.choice(len(chances), len(chosen), p=chances).tolist()
        for copy, stranger, level, place in zip(
            copies.values(), strangers, levels, random.random(len(chosen)), strict=True
        ):
            value, other = copy[index], training.rows[stranger][index]
            if not other or level < MOSTLY:  # as often missing as any record's, or simply another
                copy[index] = other
            elif level < EQUAL and value:
                at = int(place * len(value))
                copy[index] = value[:at] + value[at + 1 :]
    return {number: tuple(copy) for number, copy in copies.items()}
