"""An id stays with its owner: whatever is undone, each record has the id that it had."""

import random

import pytest

from benchmarks.labelled import learned_for, load
from onefold import Delete, Judge, Resolver, Upsert, load_config, rebuild
from onefold.clustering.check import problems
from onefold.clustering.entities.naming import Naming
from tests.support.histories import history, survivors, tangle
from tests.support.oracle import partition

# Records match if they have either key in common, so any two can be bridged.
KEYS = {
    "fields": {"keys": {"kind": "code", "compare": "exact", "separator": ";"}, "row": {"weight": 0}},
    "blocking": {"keys": [["keys"]]},
    "repair": {"no_edge_cost": 0.001},
}


def keyed(id, *keys):
    return Upsert(str(id), {"keys": ";".join(f"k{key}" for key in keys), "row": str(id)})


def ids(resolver):
    return dict(resolver.memberships())


def mistake(rng, key_of):
    """A change that joins strangers, and the one that takes it back."""
    a, b = rng.sample(sorted(key_of), 2)
    pair = (f"main:{a}", f"main:{b}")
    return rng.choice(
        [
            (Judge(pair, "same"), Judge(pair, "clear")),
            (keyed(a, key_of[b]), keyed(a, key_of[a])),
            (keyed(a, key_of[a], key_of[b]), keyed(a, key_of[a])),
            (keyed(f"{a}-{b}", key_of[a], key_of[b]), Delete(f"{a}-{b}")),
        ]
    ), (a, b)


@pytest.mark.parametrize("seed", range(20))
def test_every_id_comes_back_when_merges_are_undone_in_any_order(seed):
    rng = random.Random(seed)
    key_of = {id: rng.randrange(12) for id in range(25)}
    with Resolver(load_config(KEYS)) as resolver:
        resolver.apply(keyed(id, key) for id, key in key_of.items())
        before, merges = ids(resolver), 0
        for _ in range(15):
            free, corrections = dict(key_of), []
            for _ in range(rng.randint(1, 3)):
                (wrong, right), records = mistake(rng, free)
                free = {id: key for id, key in free.items() if id not in records}
                merges += sum(len(outcome.merged) for outcome in resolver.apply([wrong]))
                corrections.append(right)
            resolver.apply(rng.sample(corrections, len(corrections)))
            assert ids(resolver) == before
        assert merges > 5
        assert not list(problems(resolver.engine.store))


@pytest.mark.parametrize("seed", range(10))
def test_every_id_comes_back_among_doubtful_records(seed):
    rng, changes = random.Random(seed), list(history(seed, length=80))
    live, undone = survivors(changes), 0
    with Resolver(tangle()) as resolver:
        resolver.load(changes)
        for _ in range(40):
            before, (a, b) = ids(resolver), rng.sample(sorted(live), 2)
            if verdict := rng.choice(["same", "different", None]):
                resolver.apply([Judge((a, b), verdict), Judge((a, b), "clear")])
            else:
                resolver.upsert(a, live[b])
                resolver.upsert(a, live[a])
            if verdict or partition(ids(resolver)) == partition(before):  # an update may find a better place
                assert ids(resolver) == before
                undone += 1
    assert undone > 30


@pytest.mark.parametrize("by_rebuild", [False, True])
@pytest.mark.parametrize("growing", [1, 2])
def test_an_id_comes_back_however_the_sides_have_grown(tmp_path, growing, by_rebuild):
    with Resolver(load_config(KEYS), tmp_path / "s") as resolver:
        resolver.apply([keyed("a", 1), keyed("b", 2), keyed("c", 2)])
        before = ids(resolver)
        resolver.apply([keyed("bridge", 1, 2), *(keyed(n, growing) for n in range(10))])
        assert resolver.entity_count == 1
        if not by_rebuild:
            resolver.delete("bridge")
    if by_rebuild:
        rebuild(tmp_path / "s", load_config(KEYS, ["fields.keys.separator=','"]))
    with Resolver(state=tmp_path / "s") as resolver:
        assert before.items() <= ids(resolver).items()
        assert resolver.entity(before["main:a"]).id == before["main:a"]
        assert not list(problems(resolver.engine.store))


def test_a_redirect_follows_its_record():
    with Resolver(load_config(KEYS)) as resolver:
        resolver.apply([keyed(1, 1), keyed(2, 1), keyed(3, 3), keyed(4, 3), keyed("lone", 9)])
        before = ids(resolver)
        resolver.apply([keyed("lone", 1)])
        (outcome,) = resolver.apply([keyed("lone", 3)])
        assert outcome.redirected == [(before["main:lone"], before["main:3"])]
        resolver.apply([keyed("lone", 9)])
        assert ids(resolver) == before


def test_clearing_a_verdict_from_the_queue_restores_entities_and_ids(data):
    upserts, _ = load("chicago_ece")
    with Resolver(learned_for("chicago_ece", upserts)) as resolver:
        resolver.load(upserts)
        before = ids(resolver)
        for doubt in resolver.review(100):
            resolver.apply([Judge(doubt.records, "different"), Judge(doubt.records, "clear")])
        assert ids(resolver) == before


def judged(*verdicts):
    return [Judge((a, b), verdict) for a, b, verdict in map(str.split, verdicts)]


@pytest.mark.parametrize(
    "changes",
    [
        judged("a b1 same", "b1 c1 same", "a b1 clear", "b1 c1 clear"),
        judged("a d same", "d c1 same", "a d clear", "d c1 clear"),
        judged("b1 b2 different", "a b2 same", "b1 b2 clear", "a b2 clear"),
        [keyed("c1", "a"), *judged("a c1 same"), keyed("c1", "c"), *judged("a c1 clear")],
    ],
)
def test_overlapping_verdicts_that_are_cleared_in_their_own_order(changes):
    with Resolver(load_config(KEYS)) as resolver:
        resolver.apply(keyed(id, id[0]) for id in ("a", "b1", "b2", "c1", "c2", "c3", "d"))
        before = ids(resolver)
        resolver.apply(changes)
        assert ids(resolver) == before


def test_clearing_a_verdict_does_not_bring_back_what_has_been_corrected_since():
    ada, typo, bob = ({"name": name} for name in ("aaaaaa", "aaaaab", "cccccc"))
    with Resolver(tangle()) as resolver:
        resolver.apply([Upsert("a", ada), Upsert("a2", typo), Upsert("b", bob)])
        before = ids(resolver)
        resolver.apply([Upsert("a2", bob), *judged("a b same"), Upsert("a2", typo), *judged("a b clear")])
        assert partition(ids(resolver)) == partition(before)


@pytest.mark.parametrize("settings", [(), ("repair.max_work=5",)])
def test_a_change_that_moves_nothing_is_closed_as_any_other_would_be(monkeypatch, settings):
    def results():
        with Resolver(tangle(*settings)) as resolver:
            outcomes = resolver.apply(history(8, 600))
            clustering = resolver.engine.directory.clustering
            return outcomes, dict(clustering.clusters.scan()), dict(clustering.deferred.scan())

    with_shortcut = results()
    monkeypatch.setattr(Naming, "_if_nothing_moved", lambda *_: None)
    assert results() == with_shortcut
