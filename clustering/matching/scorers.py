"""Chooses the scorer that a configuration asks for."""

from clustering.config.schema import Config
from clustering.matching.fellegi_sunter import FellegiSunter
from clustering.matching.scorer import Scorer
from clustering.matching.weighted import WeightedMean


def make_scorer(config: Config) -> Scorer:
    return FellegiSunter(config, config.model) if config.model else WeightedMean(config)
