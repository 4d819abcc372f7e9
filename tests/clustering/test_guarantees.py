"""Determinism, no residue and stable ids, over random histories, for both scorers and every method."""

import os
import subprocess
import sys
from collections import defaultdict
from itertools import product

import networkx
import pytest

from onefold import Delete, Resolver, Settle, Upsert
from onefold.clustering.check import problems
from onefold.clustering.storage import table
from tests.support import oracle
from tests.support.broker import ROOT
from tests.support.histories import history, learned, people_history, survivors, tangle

METHODS = ("greedy", "center", "merge-center", "star")
FILTERS = ("random", "least-cohesive", "most-neighbours", "max-degree", "max-weight", "min-connectivity")
SETTINGS = [
    *(
        (f"repair.method={method}", f"repair.cover={cover}")
        for method, cover in product(METHODS, ("direct", "monotone", "connected"))
    ),
    *((f"repair.method={method}", "repair.refine=true") for method in METHODS[1:]),
    *((f"repair.filter={name}", "repair.budget=0", "repair.settle_every=17") for name in FILTERS),
    *((f"repair.method={method}", "repair.max_work=25", "repair.settle_every=23") for method in METHODS),
]
every_setting = pytest.mark.parametrize("settings", SETTINGS, ids=" ".join)
LEARNED = [(), *((f"repair.method={method}",) for method in METHODS[1:]), ("repair.max_work=25",)]
every_scorer_and_setting = pytest.mark.parametrize(
    ("configure", "history", "settings"),
    [
        *(pytest.param(tangle, history, s, id=" ".join(s)) for s in SETTINGS),
        *(pytest.param(learned, people_history, s, id=" ".join(["learned", *s])) for s in LEARNED),
    ],
)


def outcomes(config, changes):
    with Resolver(config) as resolver:
        return resolver.apply([*changes, Settle()])


@every_scorer_and_setting
@pytest.mark.parametrize("limit", [1000, 3])
def test_batches_restarts_and_caches_alter_nothing(
    configure, history, settings, limit, tmp_path, monkeypatch
):
    config = configure(*settings, f"blocking.limit={limit}")
    changes = [*history(seed=limit, length=150), Settle()]
    expected = outcomes(config, changes)
    monkeypatch.setattr(table, "CACHED_ROWS", 2)
    found = []
    for start in range(0, len(changes), 60):
        with Resolver(config, tmp_path) as resolver:
            size = 1 + start // 10
            part = changes[start : start + 60]
            for at in range(0, len(part), size):
                found += resolver.apply(part[at : at + size])
    assert found == expected


@pytest.mark.slow
def test_the_hash_seed_alters_nothing():
    program = f"""
from tests.clustering.test_guarantees import *
print([outcomes(tangle(*settings), history(5)) for settings in {SETTINGS}])
print(outcomes(learned(), people_history(5)))"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert b"merged=[(" in first
    assert first == second


@every_setting
@pytest.mark.parametrize("seed", range(3))
def test_the_graph_is_that_of_the_survivors(settings, seed):
    changes = list(history(seed))
    with Resolver(tangle(*settings)) as resolver:
        for end in range(10, len(changes) + 1, 10):
            resolver.apply([*changes[end - 10 : end], Settle()])
            live = survivors(changes[:end])
            edges = oracle.graph(live)
            assert oracle.stored_graph(resolver) == edges
            memberships = dict(resolver.memberships())
            assert memberships.keys() == live.keys()
            matches = networkx.Graph(pair for pair, s in edges.items() if s != oracle.BARRED and s >= 6_500)
            for group in oracle.partition(memberships):
                assert len(group) == 1 or networkx.is_connected(matches.subgraph(group))
                assert oracle.Penalty(edges, 0.15).allows(group)


@pytest.mark.parametrize("seed", range(4))
def test_the_learned_graph_is_that_of_the_survivors(seed):
    changes = list(people_history(seed, length=300))
    live = [Upsert(name.partition(":")[2], fields) for name, fields in sorted(survivors(changes).items())]
    with Resolver(learned()) as lived, Resolver(learned()) as fresh:
        lived.apply(changes)
        fresh.apply(live)
        assert oracle.stored_graph(lived) == oracle.stored_graph(fresh) != {}
        assert lived.tally.merges
        assert lived.tally.splits


@every_scorer_and_setting
@pytest.mark.parametrize("limit", [1000, 2])
def test_deleting_everything_leaves_only_counters_and_redirects(configure, history, settings, limit):
    changes = list(history(seed=7))
    with Resolver(configure(*settings, f"blocking.limit={limit}")) as resolver:
        resolver.apply(changes)
        resolver.apply(Delete(name.partition(":")[2]) for name in survivors(changes))
        assert {key[:1] for key in resolver.engine.store._db.keys()} <= {b"#", b"!", b"S", b"x"}  # noqa: SIM118
        assert (resolver.record_count, resolver.entity_count) == (0, 0)


@every_scorer_and_setting
@pytest.mark.parametrize("seed", range(3))
def test_ids_stay_with_their_records_and_never_lead_to_strangers(configure, history, settings, seed):
    entity_of, named, leads = {}, defaultdict(set), {}
    with Resolver(configure(*settings)) as resolver:
        for change in [*history(seed + 10, length=150), Settle()]:
            for outcome in resolver.engine.advance([resolver.engine.prepare(change)]):
                before = oracle.clusters(entity_of)
                assert all(entity_of.get(record) != entity for record, entity in outcome.memberships)
                entity_of = {r: e for r, e in (entity_of | dict(outcome.memberships)).items() if e}
                after = oracle.clusters(entity_of)
                assert entity_of == dict(resolver.memberships())
                assert resolver.entity_count == len(after)
                assert outcome.changed == sorted(id for id in after if after[id] != before.get(id))
                assert {*outcome.emptied, *dict(outcome.merged)} == before.keys() - after.keys()
                leads |= dict(outcome.merged + outcome.redirected)
                leads = {id: survivor for id, survivor in leads.items() if survivor and id not in after}
                assert leads == dict(resolver.engine.directory.redirects.scan())
                for id, records in named.items():
                    records.intersection_update(entity_of)
                    if (heir := resolver.entity(id)) and records:
                        assert records & set(heir.members)
                    assert records or id not in after.keys() - before.keys()
                assert all(resolver.entity(id) for id in before if before[id] & entity_of.keys())
                for id, members in after.items():
                    named[id] |= members
        resolver.engine.store.commit()
        assert not list(problems(resolver.engine.store))


@pytest.mark.parametrize("cover", ["direct", "monotone", "connected"])
@pytest.mark.parametrize("cost", [0.5, 0.15])
@pytest.mark.parametrize("seed", range(5))
def test_greedy_never_raises_the_penalty_and_leaves_nothing_to_gain(cover, cost, seed):
    changes = list(history(seed + 20, records=20))
    with Resolver(
        tangle("repair.filter=none", f"repair.cover={cover}", f"repair.no_edge_cost={cost}")
    ) as resolver:
        for end, change in enumerate(changes, start=1):
            before = dict(resolver.memberships())
            resolver.apply([change])
            after = dict(resolver.memberships())
            penalty = oracle.Penalty(oracle.graph(survivors(changes[:end])), cost)
            # Repair begins with the changed record where it was, or alone if it cannot stay.
            stayed = {record: before.get(record) for record in after}
            alone = {record: None if record == f"main:{change.id}" else stayed[record] for record in after}
            assert penalty(after) <= max(penalty(stayed), penalty(alone)) + 1e-3
            assert not list(penalty.improvements(after))


@pytest.mark.parametrize("limited", [*(f"repair.filter={name}" for name in FILTERS), "repair.max_work=10"])
def test_a_settle_finishes_what_was_deferred(limited):
    deferred = gained = 0
    for seed in range(6):
        changes = list(history(seed + 30))
        with Resolver(tangle(limited, "repair.budget=0", "repair.share=0.1")) as resolver:
            resolver.apply(changes)
            deferred += resolver.engine.directory.deferred_count
            penalty = oracle.Penalty(oracle.graph(survivors(changes)), 0.15)
            before = penalty(dict(resolver.memberships()))
            resolver.settle()
            after = dict(resolver.memberships())
            assert penalty(after) <= before + 1e-3
            gained += penalty(after) < before - 1e-3
            assert not list(penalty.improvements(after))
            assert resolver.settle() == []
    assert deferred
    assert gained or limited != "repair.max_work=10"


def test_many_changes_as_one_increment():
    changes = list(history(seed=3, length=200))
    entity_of = {}
    with Resolver(tangle("repair.filter=none")) as resolver:
        for end in range(40, 201, 40):
            (outcome,) = resolver.apply_together(changes[end - 40 : end])
            entity_of = {r: e for r, e in (entity_of | dict(outcome.memberships)).items() if e}
            edges = oracle.graph(survivors(changes[:end]))
            assert entity_of == dict(resolver.memberships())
            assert oracle.stored_graph(resolver) == edges
            assert not list(oracle.Penalty(edges, 0.15).improvements(entity_of))
