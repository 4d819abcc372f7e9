"""Learns the model by classification EM: cluster the sample, estimate from the clusters, and again.

`m` comes from the pairs within clusters and `u` from random pairs. The weights of the fields and of the
text then come from a logistic regression on the near pairs, which discounts fields that say the same thing.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.config.model import EQUAL, FieldModel, Model
from clustering.config.schema import Config
from clustering.learning.pairs import Floats
from clustering.learning.seed import FEWEST_PAIRS, WEAK, Plateau, matches_of
from clustering.learning.study import MISSING, NEAR, Study
from clustering.learning.threshold import STEP_BITS, Threshold
from clustering.matching.comparators import comparator
from clustering.matching.evidence import BIT, DEFAULT_WEIGHT, Evidence, default_field
from clustering.matching.fellegi_sunter import FellegiSunter
from clustering.records.vectors import Integers

ROUNDS, MOST_ROUNDS = 2, 6
DEFAULT_TEXT_WEIGHT = 12.0

# Labels that came from the scores make a regression too sure of itself: it is believed by half.
_NATS_PER_BIT = 2 * math.log(2)
_BELIEF = 8  # the defaults count as this many matches
_LEAST = 0.2  # of its default weight, which a field keeps even if the text says all that it does
_ENOUGH_TO_TELL = 100  # records, for a lack of duplicates to show


class Fit(NamedTuple):
    model: Model
    matches: NDArray[np.bool_]  # among the study's pairs


def default_fit(study: Study, config: Config) -> Fit:
    """With no duplicates to learn from: weights by kind, the sample's frequencies, and a cautious prior."""
    fields = _estimate(study, config, np.zeros(len(study.cosines), np.bool_))
    prior = -(6.5 + 0.35 * math.log2(max(study.population, 8)))
    text = replace(study.text, weight=DEFAULT_TEXT_WEIGHT, minimum=0.25)
    model = Model(records=max(study.population, 100), prior=round(prior, 2), fields=fields, text=text)
    features = _features(study, config, fields)
    weights = [d if pin is None else pin for pin, d in zip(_pinned(config), _defaults(config), strict=True)]
    odds = np.where(study.vetoed | (study.cosines <= text.minimum), -np.inf, features @ weights + prior)
    # Many pairs that score well, and still no plateau, means look-alikes. Copies must match all the same.
    allowed = FEWEST_PAIRS + len(study.rows) // 200
    if (odds > 0).sum() > allowed and len(study.rows) >= _ENOUGH_TO_TELL:
        scorer = FellegiSunter(config, model)
        own = np.quantile([scorer.explain(profile, profile).score for profile in study.profiles[:200]], 0.1)
        stricter = max(0.0, min(float(np.sort(odds)[-allowed]), float(own) / BIT - 1))
        model, odds = replace(model, prior=round(prior - stricter, 2)), odds - stricter
    return Fit(model, odds > 0)


def fit(study: Study, config: Config, plateau: Plateau) -> Fit:
    clusters = plateau.clusters
    for round_ in range(1, MOST_ROUNDS + 1):
        matches = matches_of(study, config, clusters)
        fields = _estimate(study, config, matches)
        features = _features(study, config, fields)
        prior, weights = _regress(study, config, features, matches)
        threshold = Threshold(study, features @ weights + prior, config.repair.no_edge_cost)
        step = threshold.choose(matches, _counts(study, matches), plateau.steadiness >= WEAK)
        # More matches can only teach a better balance between fields, so it takes a few fields.
        may_go_on = round_ < MOST_ROUNDS and len(fields) > 2 and not study.judged.any()
        further = threshold.trickle(step) if may_go_on else step
        shift, clusters = step * STEP_BITS, threshold.clusters(further)
        # Labels may have to overturn the first guess, which takes longer.
        if further == step and round_ >= ROUNDS * (1 + bool(study.judged.any())):
            break
    matches = matches_of(study, config, clusters)
    alike = study.cosines[matches]
    minimum = max(NEAR, 0.7 * float(np.quantile(alike, 0.01))) if len(alike) >= FEWEST_PAIRS else NEAR
    model = Model(
        records=study.population,
        prior=round(prior + shift, 2),
        fields={
            name: replace(fields[name], weight=round(float(w), 3))
            for name, w in zip(fields, weights, strict=False)
        },
        text=replace(study.text, weight=round(float(weights[-1]), 2), minimum=round(min(minimum, 0.2), 3)),
    )
    return Fit(model, matches)


def _pinned(config: Config) -> list[float | None]:
    return [*(field.weight for field in config.fields.values()), config.match.text_weight]


def _defaults(config: Config) -> Floats:
    return np.array([*[DEFAULT_WEIGHT] * len(config.fields), DEFAULT_TEXT_WEIGHT])


def _counts(study: Study, matches: NDArray[np.bool_]) -> Floats:
    """How much each pair counts. Together, the labelled pairs outweigh the matches that were only guessed."""
    labelled = study.judged != 0
    return np.where(labelled, np.clip(2 * matches.sum() / max(labelled.sum(), 1), 5, 50), 1.0)


def _estimate(study: Study, config: Config, matches: NDArray[np.bool_]) -> dict[str, FieldModel]:
    def chances(
        levels: Integers, default: list[float], belief: float, each: Floats | None = None
    ) -> list[float]:
        counts = np.bincount(levels - MISSING, each, EQUAL + 2)[1:] + belief * np.array(default)
        return [float(f"{chance:.3g}") for chance in counts / counts.sum()]

    fields = {}
    for index, (name, field) in enumerate(config.fields.items()):
        column, default = study.columns[name], default_field(field.kind)
        sampled, frequent = study.frequencies(index)
        fields[name] = FieldModel(
            m=chances(column.levels[matches], default.m, _BELIEF, _counts(study, matches)[matches]),
            u=chances(column.random_levels, default.u, 200),
            weight=DEFAULT_WEIGHT,
            sampled=sampled,
            frequent=frequent,
        )
    return fields


def _features(study: Study, config: Config, fields: dict[str, FieldModel]) -> Floats:
    """For each pair: each field's evidence in bits, and the similarity of the text."""
    evidence = [
        study.columns[name].weights(Evidence(fields[name], comparator(name, field), 1)) / BIT
        for name, field in config.fields.items()
    ]
    return np.column_stack([*evidence, study.cosines])


def _regress(
    study: Study, config: Config, features: Floats, matches: NDArray[np.bool_]
) -> tuple[float, Floats]:
    """The prior and the weights, drawn a little towards the defaults."""
    defaults, pinned = _defaults(config), _pinned(config)
    counted = _counts(study, matches)
    scaled = features * defaults * _NATS_PER_BIT  # the unknowns are multiples of the defaults

    def loss(unknowns: Floats) -> tuple[float, Floats]:
        odds, drift = scaled @ unknowns[1:] + unknowns[0], unknowns[1:] - 1
        errors = counted * (scipy.special.expit(odds) - matches)
        pull = (unknowns[0] + 10) / 100
        value = counted @ (np.logaddexp(0, odds) - matches * odds) + drift @ drift + 50 * pull**2
        return float(value), np.concatenate([[errors.sum() + pull], errors @ scaled + 2 * drift])

    bounds = [
        (_LEAST, None) if pin is None else (pin / d, pin / d) for pin, d in zip(pinned, defaults, strict=True)
    ]
    start = [-10, *(1 if high is None else high for _, high in bounds)]
    found = scipy.optimize.minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=[(None, None), *bounds]
    ).x
    return float(found[0]) / _NATS_PER_BIT, found[1:] * defaults
