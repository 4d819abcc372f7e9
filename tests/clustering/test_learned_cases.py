"""Inputs that trip other tools, each beside a few thousand ordinary people, under a learned model."""

import unicodedata
from itertools import permutations

import pytest
from msgspec.structs import replace

from onefold import Delete, Resolver, Upsert, learn, load_config
from onefold.clustering.config.schema import Veto
from onefold.clustering.evaluation.people import people
from tests.support.histories import overflowing

pytestmark = pytest.mark.slow

ADA = {
    "given_name": "Philippa",
    "surname": "Quarrington",
    "born": "1985-03-14",
    "sex": "f",
    "email": "pq85@example.org",
    "phone": "+44 20 7946 0018",
    "address": "7 Gasworks Parade",
    "city": "London",
    "postcode": "E9 5QZ",
}


def only(*names):
    return {name: ADA[name] for name in names}


def ordinary():
    return [Upsert(id, fields) for id, fields, _ in people(3_000, seed=1)]


def strangers(count):
    """People who are nobody's duplicate or relative."""
    homes = {fields["address"]: fields for _, fields, _ in people(2 * count, seed=2, duplicates=0)}
    return [fields for fields in homes.values() if all(fields.values())][:count]


@pytest.fixture(scope="module")
def config():
    return learn(ordinary(), {"match": {"learn_again": False}}).config


@pytest.fixture(scope="module")
def loaded(config):
    with Resolver(config) as resolver:
        resolver.load(ordinary())
        yield resolver


@pytest.fixture
def resolve(loaded):
    """Adds some records, and gives their entities. They are gone again afterwards."""
    added = []

    def resolve(*records):
        loaded.load(Delete(id, "case") for id in added)
        added[:] = map(str, range(len(records)))
        loaded.load(Upsert(id, fields, "case") for id, fields in zip(added, records, strict=True))
        return [loaded.entity_of(f"case:{id}") for id in added]

    yield resolve
    resolve()


def sizes(entities):
    return {entity.size for entity in entities}


@pytest.mark.parametrize(
    "placeholder",
    [{"phone": "000-000-0000"}, {"email": "none@none.com"}, {"given_name": "Unknown", "surname": "Unknown"}],
)
def test_placeholders_join_nobody(resolve, placeholder):
    assert len({entity.id for entity in resolve(*(person | placeholder for person in strangers(300)))}) == 300


@pytest.mark.parametrize(
    "kept", [tuple(ADA), ("given_name", "surname", "born", "city")], ids=["full", "thin"]
)
def test_a_value_that_proves_common_joins_nobody(resolve, loaded, kept):
    crowd = [{name: person[name] for name in kept} for person in strangers(2_000)]

    def pairs(entities):
        return {(a, b) for entity in entities for a in entity.members for b in entity.members if a < b}

    without = pairs(resolve(*(person | {"phone": ""} for person in crowd)))
    assert pairs(resolve(*(person | {"phone": "020 7946 0999"} for person in crowd))) <= without
    assert overflowing(loaded)["phone"] == 1
    resolve()
    assert not list(loaded.engine.matcher.holdings.shared.scan())


def test_an_entity_far_larger_than_a_block_stays_one(resolve):
    variants = [only("given_name", "surname", "email") | {"address": f"{n} Mill Row"} for n in range(600)]
    assert sizes(resolve(*variants)) == {600}


@pytest.mark.parametrize("missing", [None, "", "  ", "NaN", float("nan"), "N/A"])
def test_a_missing_value_is_no_evidence(loaded, resolve, missing):
    absent = only("given_name", "surname")
    assert loaded.compare(absent | {"email": missing}, absent | {"email": missing}) == loaded.compare(
        absent, absent
    )
    assert sizes(resolve(*[dict.fromkeys(ADA, missing)] * 2, {})) == {1}


def test_a_value_on_most_records_costs_no_more_and_shows_as_overflowing(config):
    def load(share):
        with Resolver(load_config(config, ["blocking.keys=[['surname'], ['email']]"])) as resolver:
            common = ({"surname": "LTD"} if n % 100 < share else {} for n in range(3_000))
            resolver.load(
                Upsert(u.id, u.fields | change) for u, change in zip(ordinary(), common, strict=True)
            )
            return resolver.tally.comparisons, overflowing(resolver)["surname"]

    comparisons, divided = load(92)
    assert divided == 1
    assert comparisons < 3_000 * config.blocking.limit / 2  # all pairs would be 1,270 for each record


def test_a_short_name_does_not_join_two_people(resolve):
    home = {"surname": "Ortega", "phone": "020 7946 0777"}
    family = {
        "sam": home | {"given_name": "Sam"},
        "samuel": home | {"given_name": "Samuel", "born": "1988-03-09"},
        "samantha": home | {"given_name": "Samantha", "born": "1993-08-27"},
    }
    for order in permutations(family):
        ids = dict(zip(order, (entity.id for entity in resolve(*map(family.get, order))), strict=True))
        assert ids["samuel"] != ids["samantha"]
        assert ids["sam"] in (ids["samuel"], ids["samantha"])


def test_twins_are_two_though_all_else_is_equal(resolve, loaded):
    ada, twin, slip = resolve(ADA, ADA | {"given_name": "Harriet"}, ADA | {"given_name": "Philipa"})
    assert ada.id == slip.id != twin.id
    account = loaded.explain("case:0", "case:1")
    assert account.reason == "related"
    assert account.message == "They are related (twins), and not the same: they differ in given_name."
    assert account.probability < 0.5


def test_a_veto_parts_what_the_model_would_join(config):
    strict = replace(config, match=replace(config.match, veto=[Veto(fields=["city"], below=0.7)]))
    with Resolver(strict) as resolver:
        resolver.load(
            Upsert(str(n), ADA | {"city": city}) for n, city in enumerate(("London", "Ely", "Londn"))
        )
        assert resolver.entity_of("0").id == resolver.entity_of("2").id != resolver.entity_of("1").id


@pytest.mark.parametrize("sources", [("main", "main"), ("a", "b")])
def test_identical_records_meet_when_all_their_blocks_have_overflowed(config, sources):
    crowded = load_config(config, ["blocking.keys=[['city']]", "blocking.limit=5", "sources.a.clean=true"])
    with Resolver(crowded) as resolver:
        crowd = [Upsert(u.id, u.fields | {"city": "London"}) for u in ordinary()[:600]]
        resolver.load(
            [*crowd[:300], Upsert("x", ADA, sources[0]), *crowd[300:], Upsert("y", ADA, sources[1])]
        )
        assert resolver.entity_of(f"{sources[0]}:x").size == 2


def test_copies_cost_the_same_each_however_many_there_are(loaded, resolve):
    resolve()
    before = loaded.tally.comparisons + loaded.tally.edge_visits
    assert sizes(resolve(ADA)) == {1}
    loaded.load(Upsert(str(number), ADA, "copy") for number in range(5_000))
    assert loaded.entity_of("case:0").size == 5_001
    assert loaded.tally.comparisons + loaded.tally.edge_visits - before < 5 * 5_000
    loaded.load(Delete(str(number), "copy") for number in range(5_000))


def test_names_in_other_scripts_are_not_nothing(resolve):
    names = [{"surname": name, "city": "London"} for name in ("Ромашка", "青松", "النخيل")]
    assert sizes(resolve(*names)) == {1}
    assert sizes(resolve(*(name | only("born", "phone") for name in names[:1] * 2))) == {2}


NAMED = only("given_name", "surname", "born")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (NAMED | {"given_name": "Hélène"}, NAMED | {"given_name": unicodedata.normalize("NFD", "Hélène")}),
        (NAMED, NAMED | {"given_name": ADA["surname"], "surname": ADA["given_name"]}),
        (NAMED | {"given_name": "Bill"}, NAMED | {"given_name": "William"}),
        *((NAMED, NAMED | {"born": born}) for born in ("14/03/1985", "19850314", "14 Mar 1985", 5551)),
        (only("given_name", "surname", "phone"), only("given_name", "surname") | {"phone": "020 7946 0018"}),
        (NAMED | {"postcode": "02134"}, NAMED | {"postcode": "2134"}),
        (only("given_name", "surname", "email"), NAMED | {"email": ["zz@example.com", ADA["email"]]}),
    ],
)
def test_pairs_that_match(resolve, a, b):
    assert sizes(resolve(a, b)) == {2}


def test_a_lone_initial_attracts_nobody(resolve):
    named = [person | {"given_name": f"J{person['given_name'][1:]}"} for person in strangers(50)]
    assert sizes(resolve(*[{"given_name": name} for name in ("J", "J", "John", "John")], *named)[:4]) == {1}


def test_the_explanation_names_the_pair_of_a_list_that_counted(loaded):
    explanation = loaded.compare(ADA, ADA | {"email": ["zz@example.com", "pq86@example.org"]})
    (email,) = (part for part in explanation.parts if part.field == "email")
    assert (email.left, email.right) == ("pq85@example.org", "pq86@example.org")
    assert explanation.verdict == "match"
