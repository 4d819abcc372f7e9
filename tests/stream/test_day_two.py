"""Learning again, given ids, events and drift in the stages, with no broker."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest

from onefold import Delete, Judge, JudgementError, Resolver, Settle, Upsert, learn
from onefold.clustering import growing
from onefold.clustering.check import problems
from onefold.clustering.settings.load import read_config
from onefold.stream.monitoring import metrics
from tests.support.expected import assert_answers_alike, assert_events_give_the_memberships, assert_published
from tests.support.faults import mixed_changes
from tests.support.histories import decided_history, judged_history, learned, tangle, with_claims
from tests.support.in_memory import InMemory


def shards(match, repair):
    return f"service.shards={match}", f"service.repair_shards={repair}", "service.idle_settle_seconds=0"


@pytest.mark.parametrize(("first", "counts", "seed"), [(0, (1, 1), 0), (0, (2, 3), 1), (30, (2, 2), 2)])
def test_a_service_learns_again_at_the_same_changes_as_a_store(first, counts, seed):
    changes = [*mixed_changes(300, seed=5), Settle()]
    config = read_config(learn(changes[:first]).config if first else {}, shards(*counts))
    with InMemory(config, seed, crashes=0.05) as service, Resolver(config) as resolver:
        for start in range(0, len(changes), 70):
            service.send(changes[start : start + 70])
            service.run()
        outcomes = resolver.apply(changes)
        assert resolver.config.model.records > 90
        latest = {
            record: value["entity"] for record, value in dict(service.read("memberships")).items() if value
        }
        assert latest == dict(resolver.memberships())
        entities = {
            id: value for id, value in dict(service.read("entities")).items() if value and "size" in value
        }
        assert {id: value["size"] for id, value in entities.items()} == {
            g.entity: g.size for g in resolver.goldens()
        }
        assert_events_give_the_memberships(service)
        assert_answers_alike(service, resolver, {id for o in outcomes for _, id in o.memberships if id})
        assert not [problem for store in service.stores.values() for problem in problems(store)]


@pytest.mark.parametrize("seed", range(3))
def test_given_ids_are_the_same_on_any_shards(seed):
    changes, rejected = judged_history(seed, 300, 90, letters="abcdefgh", share=0.05)
    changes = with_claims((change for at, change in enumerate(changes) if at not in rejected), seed)
    config = tangle(*shards(2, 1 + seed))
    with InMemory(config, seed, crashes=0.05) as service:
        for start in range(0, len(changes), 25):
            service.send(changes[start : start + 25])
            service.run()
        assert_published(service, config, changes)


def test_each_kind_of_event_has_its_cause_and_its_changes_own_time():
    def at(day):
        return datetime(2030, 1, day, tzinfo=UTC)

    changes = [
        Upsert("1", {"name": "aaaaaa"}, time=at(1)),
        Upsert("2", {"name": "aaaaab"}, time=at(2)),
        Judge(("1", "2"), "different", at(3)),
        Judge(("1", "2"), "clear", at(4)),
        Delete("1", time=at(5)),
        Delete("2", time=at(6)),
    ]
    with InMemory(tangle()) as service, Resolver(tangle()) as resolver:
        service.apply(changes)
        events = [event for _, event in service.read("events")]
        resolver.apply(changes[:4])
        assert [event.time for event in resolver.history(events[0]["after"])] == [
            e["time"] for e in events[3:1:-1]
        ]
    assert [(event["kind"], event["cause"]["op"]) for event in events] == [
        ("new", "insert"), ("join", "insert"), ("split", "different"), ("merge", "clear"),
        ("leave", "delete"), ("emptied", "delete"),
    ]  # fmt: skip
    assert [event["time"] for event in events] == [f"2030-01-0{day}T00:00:00Z" for day in range(1, 7)]


def test_drift_shows_in_the_metrics_until_its_records_are_gone(monkeypatch):
    monkeypatch.setattr(metrics, "_DRIFT_SECONDS", -1)
    with InMemory(learned(*shards(2, 1))) as service:
        service.apply([Upsert(str(n), {"first": "Ada", "last": "Byrne"}, "shop") for n in range(3)])
        assert [
            service.metric("drifted_records", kind=f"unknown-{what}") for what in ("source", "column")
        ] == [3, 3]
        service.apply([Delete(str(n), "shop") for n in range(3)])
        assert service.metric("drifted_records", kind="unknown-column") == 0


def test_a_fault_in_learning_costs_only_that_model(monkeypatch):
    changes = list(mixed_changes(70, seed=6))
    config = read_config(learn(changes[:20]).config, shards(2, 2))
    monkeypatch.setattr(growing, "learn", lambda *_: {}["planted"])
    with InMemory(config) as service:
        service.apply(changes)
        assert_published(service, read_config(config, ["match.learn_again=false"]), [*changes, Settle()])


@pytest.mark.parametrize("seed", range(3))
def test_joins_and_takings_out_are_the_same_on_any_shards(seed):
    config, changes, applied = tangle(*shards(2, 1 + seed)), list(decided_history(seed, 120, 30)), []
    with InMemory(config, seed, crashes=0.05) as service, Resolver(config) as resolver:
        for change in changes:
            with suppress(JudgementError):
                resolver.apply([change])
                applied.append(change)
        for start in range(0, len(changes), 25):
            service.send(changes[start : start + 25])
            service.run()
            service.send_raw("queries", [(None, '{"query_id": "on the way", "text": "aaa"}')])
        assert_published(service, config, applied)
        assert len(service.read("rejected")) == len(changes) - len(applied) > 0
        assert_answers_alike(service, resolver)
