"""The parts of a place count once where they go together, and each in full where they do not."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from onefold import Resolver, Upsert, learn
from onefold.clustering.evaluation.people import people
from onefold.clustering.evaluation.people.person import person
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.sample import take_sample
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.matching.odds import BIT

pytestmark = pytest.mark.slow

HOME = {"address": "9 Osier Bank", "city": "Ely", "postcode": "CB7 6HH"}
ELSEWHERE = {"address": "210 Crown Street", "city": "Aberdeen", "postcode": "AB10 1QR"}
NAME = {"given_name": "Martin", "surname": "Selwyn"}
SWITCHBOARD = {"phone": "01632 960400"}
EMAIL = {"email": "mselwyn@example.org"}


def learned(rows):
    return learn([Upsert(str(number), row) for number, row in enumerate(rows)]).config


@pytest.fixture(scope="module")
def weights():
    """Of each field of a pair, against strangers: relatives would share a place, and hide what it weighs."""
    rows = [fields | {"county": f"{fields['city']}shire"} for _, fields, _ in people(2_000, seed=1)]
    config = learned([row | SWITCHBOARD if number % 100 == 0 else row for number, row in enumerate(rows)])
    fields = {name: replace(field, table=field.table[:2]) for name, field in config.model.fields.items()}
    model = replace(config.model, fields=fields, priors=config.model.priors[:2], relations=[])
    with Resolver(replace(config, model=model)) as resolver:
        yield lambda left, right: {part.field: part.weight for part in resolver.compare(left, right).parts}


def test_a_move_costs_little_more_than_its_street(weights):
    found = weights(NAME | EMAIL | HOME, NAME | EMAIL | ELSEWHERE)
    assert found["address"] < 2 * (found["postcode"] + found["city"]) <= 0


def test_with_no_street_the_postcode_stands_for_the_move(weights):
    found = weights(NAME | EMAIL | HOME, NAME | EMAIL | ELSEWHERE | {"address": ""})
    assert found["postcode"] < 4 * found["city"] <= 0


def test_a_name_alone_vouches_for_no_move(weights):
    found = weights(NAME | HOME, NAME | ELSEWHERE)
    assert max(found[part] for part in HOME) < -200


def test_an_equal_town_adds_little_to_an_equal_postcode(weights):
    assert 0 <= 5 * weights(HOME, HOME)["city"] < weights(HOME, {"city": "Ely"})["city"]


def test_a_switchboard_vouches_for_no_move(weights):
    found = weights(NAME | SWITCHBOARD | HOME, NAME | SWITCHBOARD | ELSEWHERE)
    assert max(found[part] for part in HOME) < -200


def test_a_postcode_implies_its_region_where_the_town_is_missing(weights):
    place = {"postcode": "CB7 6HH", "county": "Cambridgeshire"}
    assert 0 <= 5 * weights(place, place)["county"] < weights(place, place | {"postcode": ""})["county"]


def test_parts_that_go_wrong_one_by_one_each_count():
    rng, rows = random.Random(0), [person(0, number) for number in range(1_500)]
    for row in rows[:1_000]:
        rows.append(row | {part: rng.choice(rows)[part] for part in HOME if rng.random() < 0.2})
    places = learned(rows).model.places
    assert min(places[part].differing for part in HOME) > 0.7


def test_the_scorer_gives_a_pair_the_odds_that_learning_gave_it():
    """Each has its own form of the rule for echoes: one over arrays, and one in a kernel."""
    changes = [Upsert(id, fields) for id, fields, _ in people(2_000, seed=1)]
    config, sample = learn(changes).config, take_sample(changes)
    training = TrainingSet(config, sample, {}, seed=0)
    mixture = Mixture(training)
    config = replace(config, model=mixture.fit())
    rows = {number: sample.records[name].fields for name, number in training.number_of.items()}
    (unsure,) = np.nonzero((mixture.same > 1e-4) & (mixture.same < 1 - 1e-12))
    left, right, same = (each[unsure] for each in (*training.pairs, mixture.same))
    with Resolver(config) as resolver:
        scores = [resolver.compare(rows[a], rows[b]).score / BIT for a, b in zip(left, right, strict=True)]
    assert len(scores) > 500
    # A few have swapped names, which learning takes to be as common as those that they stand in for.
    assert np.quantile(abs(scores - np.log2(same / (1 - same))), 0.99) < 0.1
