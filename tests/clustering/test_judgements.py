"""Judgements hold through everything, and leave nothing behind when they are cleared."""

import pytest

from onefold import Delete, InputError, Judge, Resolver, Upsert, learn, rebuild
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from onefold.clustering.records import decisions
from tests.clustering.test_guarantees import METHODS, every_setting
from tests.support import oracle
from tests.support.histories import implied, judged_history, survivors, tangle

A, B, OTHER = ({"name": name} for name in ("aaaaaa", "aaaaab", "cccccc"))


def assert_honoured(resolver, stated):
    entity_of = dict(resolver.memberships())
    for (a, b), verdict in implied(stated).items():
        if a in entity_of and b in entity_of:
            assert (entity_of[a] == entity_of[b]) == (verdict == "same")
    assert {judge.records: judge.verdict for judge in resolver.judgements()} == stated


@every_setting
@pytest.mark.parametrize("seed", range(2))
def test_random_judgements_hold_through_updates_restarts_and_rebuilds(settings, seed, tmp_path):
    settings = (*settings, "sources.a.clean=true", f"blocking.limit={(1000, 3)[seed]}")
    changes, rejected = judged_history(len(str(settings)) + seed, records=9, sources=("a", "main"))
    state, stated = tmp_path / "state", {}
    Resolver(tangle(*settings), state).close()
    for start in range(0, len(changes), 60):
        with Resolver(state=state) as resolver:
            for at, change in list(enumerate(changes))[start : start + 60]:
                if at in rejected:
                    with pytest.raises(InputError, match="earlier judgements"):
                        resolver.apply([change])
                    continue
                resolver.apply([change])
                if isinstance(change, Judge):
                    stated = {
                        p: v for p, v in (stated | {change.records: change.verdict}).items() if v != "clear"
                    }
                assert_honoured(resolver, stated)
            assert not list(problems(resolver.engine.store))
        if start == 60:
            rebuild(state, tangle(*settings, "match.threshold=0.7", "match.clean_sources=true"))
    assert stated


@pytest.mark.parametrize("seed", range(12))
def test_cleared_judgements_leave_the_graph_of_the_survivors_and_deletes_leave_nothing(seed):
    changes, rejected = judged_history(seed)
    with Resolver(tangle()) as resolver:
        resolver.apply(change for at, change in enumerate(changes) if at not in rejected)
        resolver.apply([Judge(judge.records, "clear") for judge in resolver.judgements()])
        edges = oracle.graph(survivors(changes))
        assert oracle.stored_graph(resolver) == edges
        resolver.settle()
        assert not list(oracle.Penalty(edges, 0.15).improvements(dict(resolver.memberships())))
        resolver.apply(Delete(name.partition(":")[2]) for name in survivors(changes))
        assert {key[:1] for key, _ in resolver.engine.store.rows(b"")} <= {b"#", b"!", b"S", b"x"}


@pytest.mark.parametrize("method", METHODS)
def test_a_judgement_may_precede_its_records_and_outlives_them(method):
    with Resolver(tangle(f"repair.method={method}")) as resolver:
        resolver.apply([Judge(("1", "2"), "different"), Judge(("1", "3"), "same")])
        for _ in range(2):
            resolver.apply([Upsert("1", A), Upsert("2", A), Upsert("3", OTHER), Upsert("4", OTHER)])
            assert resolver.entity_of("1").members == ["main:1", "main:3", "main:4"]
            resolver.apply(Delete(id) for id in "1234")


def test_same_overrules_a_veto_and_a_clean_source():
    with Resolver(tangle("match.clean_sources=true")) as resolver:
        resolver.apply([Upsert("1", A | {"sex": "f"}), Upsert("2", A | {"sex": "m"}), Upsert("3", A)])
        resolver.judge("1", "2", "same")
        assert resolver.entity_of("1").members == ["main:1", "main:2"]


def test_a_judgement_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(decisions, "MAX_GROUP", 3)
    monkeypatch.setattr(decisions, "MAX_FOR_A_RECORD", 3)
    with Resolver(tangle()) as resolver:
        resolver.apply([Judge(("1", "2"), "same"), Judge(("1", "3"), "same"), Judge(("1", "4"), "different")])
        with pytest.raises(InputError, match="at most 3 records"):
            resolver.judge("2", "5", "same")
        with pytest.raises(InputError, match="at most 3 judgements"):
            resolver.judge("1", "5", "different")
        assert len(list(resolver.judgements())) == 3


def test_judgements_among_the_changes_are_labels():
    records = [Upsert(id, fields) for id, fields, _ in people(300, seed=1)]
    judged = [Judge((records[0].id, record.id), "same") for record in records[1:3]]
    labels = {tuple(sorted(f"main:{id}" for id in judge.records)): True for judge in judged}
    gone = Judge(("no", "more"), "same")
    learned = (learn([*records, *judged, gone]), learn(records, labels=labels), learn(records))
    by_judgements, by_labels, unlabelled = (each.config.model.fields for each in learned)
    assert by_judgements == by_labels != unlabelled
