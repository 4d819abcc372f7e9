"""Chooses the scorer that a configuration asks for."""

from onefold.clustering.config.schema import Config
from onefold.clustering.matching.learned import LearnedScorer
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.matching.weighted import WeightedMean


def make_scorer(config: Config) -> Scorer:
    return LearnedScorer(config, config.model) if config.model else WeightedMean(config)
