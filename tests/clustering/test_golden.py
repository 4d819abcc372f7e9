import random

import pytest

from onefold import ConfigError, Resolver, Upsert, rebuild
from onefold.clustering.entities import golden
from onefold.clustering.entities.ballot import Ballot, GoldenValue, Vote
from tests.support.histories import judged_history, tangle

RECORDS = [
    Upsert("z", {"name": "aaaaaa", "town": "York", "mail": ["a@x.org", "b@x.org"]}, "crm"),
    Upsert("y", {"name": "AAAAAA", "town": "Leeds Central", "mail": "b@x.org"}, "shop"),
    Upsert("x", {"name": "aaaaaa", "town": "YORK"}, "shop"),
    Upsert("b", {"name": "aaaaab", "town": "Hull"}, "web"),
    Upsert("a", {"Name": "aaaaab", "town": "n/a", "mail": ""}, "web"),
]


def chosen(resolver):
    return {name: (c.value, c.record) for name, c in resolver.golden(resolver.entity_of("crm:z").id).items()}


@pytest.mark.parametrize(
    ("rule", "town", "mail"),
    [
        ("most-frequent", ("YORK", "shop:x"), ("b@x.org", "shop:y")),
        ("newest", ("Hull", "web:b"), ("b@x.org", "shop:y")),
        ("longest", ("Leeds Central", "shop:y"), (["a@x.org", "b@x.org"], "crm:z")),
        ("preferred-source", ("York", "crm:z"), (["a@x.org", "b@x.org"], "crm:z")),
        (
            "all",
            (["YORK", "Hull", "Leeds Central"], ["shop:x", "web:b", "shop:y"]),
            (["b@x.org", "a@x.org"], ["shop:y", "crm:z"]),
        ),
        ("none", None, None),
    ],
)
def test_each_rule_before_and_after_a_rebuild(rule, town, mail, tmp_path):
    settings = (f"golden.rules.Town={rule}", f"golden.rules.mail={rule}", "golden.prefer=['gone', 'crm']")
    with Resolver(tangle(*settings), tmp_path / "state") as resolver:
        resolver.load(RECORDS)
        before = chosen(resolver)
    assert (before["name"], before.get("town"), before.get("mail")) == (("aaaaaa", "shop:x"), town, mail)
    rebuild(tmp_path / "state", tangle(*settings, "match.threshold=0.7"))
    with Resolver(state=tmp_path / "state") as resolver:
        assert chosen(resolver) == before


def test_a_sources_own_column_votes_under_the_fields_name():
    with Resolver(tangle("sources.crm.columns={name=['Title']}")) as resolver:
        resolver.load([Upsert("1", {"name": "aaaaaa"}), Upsert("z", {"Title": "aaaaab"}, "crm")])
        assert chosen(resolver) == {"name": ("aaaaab", "crm:z")}


def test_a_preferred_source_must_be_named():
    with pytest.raises(ConfigError, match=r"golden\.prefer"):
        tangle("golden.default=preferred-source")


@pytest.mark.parametrize("rule", ["most-frequent", "newest", "longest", "all"])
@pytest.mark.parametrize("cached", [5, 1_000])
def test_those_kept_incrementally_equal_those_counted_afresh(rule, cached, monkeypatch):
    monkeypatch.setattr(golden, "CACHED_RECORDS", cached)
    changes, rejected = judged_history(cached, length=300)
    with Resolver(tangle(f"golden.default={rule}")) as resolver:
        goldens = resolver.engine.view.goldens
        for change in (change for at, change in enumerate(changes) if at not in rejected):
            for outcome in resolver.engine.advance([resolver.engine.prepare(change)]):
                goldens.follow(outcome)
                for id in [*outcome.changed, *dict(outcome.edited).values()]:
                    members, found = goldens.current(id)
                    assert (sorted(members), found) == (resolver.entity(id).members, goldens.afresh(id))


@pytest.mark.parametrize("seed", range(5))
def test_a_ballot_keeps_the_commonest_spelling_of_the_commonest_meaning(seed):
    rng, ballot, cast = random.Random(seed), Ballot(), {}
    for turn in range(1, 400):
        if cast and rng.random() < (0.2 if turn % 50 < 30 else 0.8):
            ballot.withdraw(record := rng.choice(sorted(cast)))
            del cast[record]
        else:
            number, value = (
                turn if rng.random() < 0.8 else -turn,
                rng.choice(["ab", "Ab", "AB", "cd", "Cd", "e"]),
            )
            cast[str(turn)] = (number, value)
            ballot.cast(str(turn), number, [Vote("name", "most-frequent", value, value.lower(), 0, str)])
        values = [value for _, value in cast.values()]
        ranked = sorted(
            ([v.lower() for v in values].count(own.lower()), values.count(own), n, own, r)
            for r, (n, own) in cast.items()
        )
        assert ballot.result() == ({"name": GoldenValue(*ranked[-1][3:])} if cast else {})


def test_the_largest_values_are_left_out_of_one_that_would_not_fit_a_message():
    values = {
        name: GoldenValue("x" * size, "main:1")
        for name, size in zip("abc", (9, 300_000, 200_000), strict=True)
    }
    assert golden.fitted(values) == ({name: values[name] for name in "ac"}, 1)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2024-03-01T10:00:00+02:00", "2024-03-01 09:00:00"),
        ("31/01/2024", "1 Feb 2024"),
        ("01/02/2024 11:30 am", "01/02/2024 1:05 pm"),
        (1_700_000_000_500, 1_700_000_001),
        ("20231231", "1704153600"),
        ("never", "1960-01-01"),
    ],
)
def test_newest_follows_a_column_so_a_backfill_brings_nothing_back(earlier, later):
    with Resolver(tangle("golden.default=newest", "golden.newest_by=updated_at")) as resolver:
        resolver.upsert("crm:z", {"name": "aaaaaa", "town": "York", "Updated At": later})
        resolver.upsert("crm:old", {"name": "aaaaaa", "town": "Hull", "Updated At": earlier})
        assert chosen(resolver)["town"] == ("York", "crm:z")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("right", "slip", "email"),
    [("Ada Byrne", "Ada Byrn", "ada.byrne@x.org"), ("Jonathan Vy", "Jonahtan Vy", "q@x.org")],
)
def test_a_tie_does_not_go_to_a_slip(right, slip, email, order):
    with Resolver({"fields": {"name": {"kind": "person"}, "email": {"kind": "email"}}}) as resolver:
        for record, name in [("crm:z", right), ("crm:y", slip)][::order]:
            resolver.upsert(record, {"name": name, "email": email})
        assert resolver.entity_count == 1
        assert chosen(resolver)["name"] == (right, "crm:z")
