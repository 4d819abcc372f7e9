import random
from collections import defaultdict
from itertools import permutations

import pytest

from onefold import ConfigError, Delete, Resolver, Upsert, learn, load_config
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from tests.support import oracle

WEIGHTED = {
    "fields": {
        "given_name": {"kind": "person"},
        "surname": {"kind": "person"},
        "tax_id": {"kind": "identifier", "weight": 0},
    },
    "blocking": {"keys": [["surname"]]},
}
RULE = "match.rule=[{equal=['tax_id'], different=['tax_id']}]"
ADA = {"given_name": "Philippa", "surname": "Quarrington", "born": "1985-03-14", "email": "pq@example.org"}
BEN = {"given_name": "Benedikt", "surname": "Oyelaran", "born": "1961-10-02", "email": "bo@example.net"}


@pytest.fixture(scope="module", params=["learned", "weighted"])
def config(request):
    if request.param == "weighted":
        return load_config(WEIGHTED, [RULE])
    rows = [
        Upsert(id, fields | {"tax_id": f"GB{int(entity[1:]) * 7919 + 10**8}"})
        for id, fields, entity in people(400)
    ]
    return learn(rows, {"match": {"rule": [{"equal": ["tax_id"], "different": ["tax_id"]}]}}).config


def test_equal_values_always_match_however_little_else_does(config):
    with Resolver(config) as resolver:
        for name, person, tax in (("a", ADA, "GB999000111"), ("b", BEN, "999 0001 11")):
            resolver.load(Upsert(f"{name}{n}", person | {"city": f"Town {n}"}) for n in range(8))
            resolver.upsert(name, person | {"tax_id": tax})
        account = resolver.explain("a", "b")
        assert (account.same_entity, account.reason) == (True, "ruled-same")
        assert sum(part.weight for part in account.fields) == account.score >= account.threshold
        resolver.upsert("b", BEN)
        assert not resolver.explain("a", "b").same_entity


def test_differing_values_never_meet_even_through_a_record_that_has_none(config):
    """The two that differ share no block."""
    keyed = load_config(config, ["blocking.keys=[['given_name'], ['surname']]", "blocking.limit=2"])
    records = {
        "a": ADA | {"given_name": "Philipa", "tax_id": "111000111"},
        "b": ADA,
        "c": ADA | {"surname": "Quarington", "tax_id": "222000222"},
    }
    for order in permutations(records):
        with Resolver(keyed) as resolver:
            resolver.load(Upsert(name, records[name]) for name in order)
            assert resolver.entity_count == 2
            assert resolver.explain("a", "c").reason == "vetoed"
            resolver.upsert("c", records["c"] | {"tax_id": ""})
            assert resolver.entity_count == 1


@pytest.mark.parametrize("method", ["greedy", "center", "merge-center", "star"])
def test_no_entity_ever_holds_two_values(method):
    rng, held = random.Random(0), {}
    config = load_config(
        WEIGHTED,
        [
            "match.rule=[{different=['tax_id']}]",
            "match.threshold=0.6",
            f"repair.method={method}",
            "blocking.keys=[['surname'], ['given_name']]",
        ],
    )
    with Resolver(config) as resolver:
        for _ in range(400):
            id = str(rng.randrange(25))
            fields = {name: "ann" + "".join(rng.choices("ab", k=3)) for name in ("given_name", "surname")}
            held[f"main:{id}"] = tax = rng.choice(["", "", "11", "22", "33"])
            resolver.apply([Delete(id) if rng.random() < 0.15 else Upsert(id, fields | {"tax_id": tax})])
            taxes = defaultdict(set)
            for record, entity in resolver.memberships():
                taxes[entity] |= {held[record]} - {""}
            assert all(len(values) < 2 for values in taxes.values())
        assert max(map(len, oracle.partition(resolver.memberships()))) > 2
        assert not list(problems(resolver.engine.store))


def test_a_judgement_overrules_either_rule(config):
    with Resolver(config) as resolver:
        resolver.load(
            [
                Upsert("a", ADA | {"tax_id": "111000111"}),
                Upsert("b", ADA | {"tax_id": "222000222"}),
                Upsert("c", BEN | {"tax_id": "111000111"}),
            ]
        )
        resolver.judge("a", "b", "same")
        resolver.judge("a", "c", "different")
        assert oracle.partition(resolver.memberships()) == {
            frozenset({"main:a", "main:b"}),
            frozenset({"main:c"}),
        }
        assert not list(problems(resolver.engine.store))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["match.rule=[{}]"], r"match\.rule\[0\]: is empty"),
        (["match.rule=[{equal=['taxid']}]"], "did you mean 'tax_id'"),
        ([RULE, "fields.tax_id.role=bookkeeping"], "never read"),
    ],
)
def test_a_mistake_in_a_rule_is_named(overrides, message):
    with pytest.raises(ConfigError, match=message):
        load_config(WEIGHTED, overrides)
