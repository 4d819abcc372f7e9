"""Chooses the scorer that a configuration asks for."""

from clustering.config.schema import Config
from clustering.matching.learned import LearnedScorer
from clustering.matching.scorer import Scorer
from clustering.matching.weighted import WeightedMean


def make_scorer(config: Config) -> Scorer:
    return LearnedScorer(config, config.model) if config.model else WeightedMean(config)
