"""A store that begins on few records, or on none, and the drift that a model shows as they come."""

import pytest
from msgspec.structs import replace

from onefold import Delete, InputError, Judge, Resolver, Upsert, learn, load_config, measure, rebuild
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from onefold.clustering.learning.guesses import is_as_learned, without_guesses
from onefold.clustering.learning.sample import take_sample

ROWS = list(people(700, seed=2))
UPSERTS = [Upsert(id, fields) for id, fields, _ in ROWS]
TRUTH = {f"main:{id}": entity for id, _, entity in ROWS}


@pytest.fixture(scope="module")
def whole():
    return learn(UPSERTS).config


@pytest.mark.parametrize("first", [0, 30])
def test_it_ends_as_good_as_one_that_learned_from_all_whatever_the_batches(first, whole, tmp_path):
    given, told = learn(UPSERTS[:first]).config if first else {}, {}
    for start in range(0, len(UPSERTS), 97):
        with Resolver(given, tmp_path) as resolver:
            for outcome in resolver.apply(UPSERTS[start : start + 97]):
                told |= outcome.memberships
    with Resolver(state=tmp_path) as resolver, Resolver(given) as loaded, Resolver(whole) as best:
        for each in (resolver, loaded, best):
            each.load(UPSERTS)
        assert told == dict(resolver.memberships()) == dict(loaded.memberships())
        assert resolver.config.model.records > len(UPSERTS) / 1.5
        assert measure(told, TRUTH).f1 > measure(dict(best.memberships()), TRUTH).f1 - 0.02
        assert not list(problems(resolver.engine.store))


def test_a_refused_batch_takes_back_the_model_that_it_brought():
    with Resolver(given := learn(UPSERTS[:20]).config) as resolver:
        resolver.apply(UPSERTS[:20])
        before = dict(resolver.memberships())
        with pytest.raises(InputError):
            resolver.apply([*UPSERTS[20:50], Judge(("1", "2"), "same"), Judge(("1", "2"), "different")])
        assert (resolver.config, dict(resolver.memberships())) == (given, before)
        assert not list(problems(resolver.engine.store))


def test_what_the_user_set_stays_set():
    given = learn(
        UPSERTS[:30], {"fields": {"phone": {"role": "individual"}}, "match": {"threshold": 0.7}}
    ).config
    fields = {name: field for name, field in given.fields.items() if name != "email"}
    edited = load_config(
        replace(given, fields=fields),
        ["fields.born.weight=0.5", "blocking.keys=[['born']]", "blocking.divide_by=[]"],
    )
    with Resolver(edited) as resolver, Resolver(load_config(given, ["match.learn_again=false"])) as pinned:
        resolver.load(UPSERTS[:130])
        pinned.load(UPSERTS[:130])
        now = resolver.config
        assert (now.model.records, pinned.config.model.records) == (120, 30)
    assert (now.fields["phone"].role, now.fields["born"].weight, now.fields["email"].role) == (
        "individual",
        0.5,
        "bookkeeping",
    )
    assert (now.match.threshold, now.blocking.keys) == (0.7, [["born"]])
    assert not is_as_learned(now)


def test_a_model_of_two_sources_is_not_replaced_by_one_of_the_first_alone():
    sample = [replace(upsert, source="ab"[n % 2]) for n, upsert in enumerate(UPSERTS[:40])]
    with Resolver(given := learn(sample).config) as resolver:
        resolver.load(replace(upsert, source="a") for upsert in UPSERTS[:100])
        assert resolver.config == given


def renamed(upsert, source):
    names = {"given_name": "first", "surname": "last", "born": "dob", "email": "mail"}
    return Upsert(f"n{upsert.id}", {names.get(name, name): v for name, v in upsert.fields.items()}, source)


@pytest.mark.parametrize("source", ["main", "shop"])
def test_copies_under_other_columns_are_drift_until_a_rebuild_takes_them_up(whole, source, tmp_path, caplog):
    copies = [renamed(upsert, source) for upsert in UPSERTS[:50]]
    with Resolver(whole, tmp_path) as resolver:
        resolver.load(UPSERTS)
        assert not resolver.drift()
        resolver.load(copies)
        found = {(drift.kind, drift.name): drift.records for drift in resolver.drift()}
        assert found[("unknown-column", "dob")] == 50
        assert found[("unknown-source", None) if source == "shop" else ("unfilled-field", "surname")] == 50
        assert "'dob'" in caplog.text
        assert "onefold rebuild" in " ".join(resolver.audit().headlines)
        resolver.apply([Delete(copies[0].id, source)])
        assert {drift.records for drift in resolver.drift() if drift.kind == "unknown-column"} == {49}
    rebuild(tmp_path, learn([*UPSERTS, *copies[1:]], without_guesses(whole)).config)
    with Resolver(state=tmp_path) as resolver:
        assert not resolver.drift()
        assert (
            sum(f"main:{c.id[1:]}" in resolver.entity_of(f"{source}:{c.id}").members for c in copies[1:]) > 45
        )


def test_a_rare_source_is_in_the_sample_of_a_large_table():
    many = [Upsert(str(number), {"code": f"x{number}"}) for number in range(30_000)]
    sample = take_sample([*many, *(Upsert(str(number), {"name": "a"}, "rare") for number in range(40))])
    assert [record.source for record in sample.records.values()][:2_500].count("rare") >= 36
