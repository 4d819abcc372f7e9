"""The stages with no broker: any number of shards, in any interleaving, equals the embedded engine."""

import json

import pytest

from onefold import Delete, Judge, Resolver, Settle, Upsert, learn, load_config
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from tests.support.expected import assert_answers_alike, assert_published
from tests.support.histories import history, judged_history, tangle
from tests.support.in_memory import InMemory


def shards(match, repair):
    return f"service.shards={match}", f"service.repair_shards={repair}", "service.idle_settle_seconds=0"


@pytest.mark.parametrize("crashes", [0, 0.1])
@pytest.mark.parametrize(
    ("match", "repair", "method"),
    [(1, 1, "center"), (2, 1, "greedy"), (1, 2, "star"), (2, 4, "merge-center"), (4, 4, "greedy")],
)
def test_messages_and_answers_equal_the_embedded_engines(match, repair, method, crashes):
    settings = (
        f"repair.method={method}",
        "repair.max_work=60",
        "repair.settle_every=97",
        "sources.a.clean=true",
    )
    config = tangle(*settings, *shards(match, repair))
    changes, contradicting = judged_history(
        match, 500, 120, letters="abcdefgh", sources=("a", "main"), share=0.1
    )
    changes += [Judge(("a:1", "a:x"), verdict) for verdict in ("same", "different")]
    contradicting.append(len(changes) - 1)
    with InMemory(config, seed=repair, crashes=crashes) as service, Resolver(config) as resolver:
        service.apply(changes)
        assert [message["offset"] for _, message in service.read("rejected")] == contradicting
        changes = [*(change for at, change in enumerate(changes) if at not in contradicting), Settle()]
        assert_published(service, config, changes)
        outcomes = resolver.apply(changes)
        assert_answers_alike(
            service, resolver, {id for outcome in outcomes for _, id in outcome.memberships if id}
        )
        assert (service.metric("records"), service.metric("entities")) == (
            resolver.record_count,
            resolver.entity_count,
        )
        assert service.metric("changes_total") == resolver.tally.changes
        assert (service.metric("moved_vertices_total") > 0) == (repair > 1)
        assert bool(service.crashed) == bool(crashes)
        assert not [problem for store in service.stores.values() for problem in problems(store)]


@pytest.mark.parametrize("counts", [(1, 1), (2, 3)])
def test_a_learned_model_with_its_falling_prior(counts):
    changes = [Upsert(id, fields) for id, fields, _ in people(1_300, seed=1)]
    config = load_config(learn(changes[:300]).config, ["blocking.limit=2000", *shards(*counts)])
    with InMemory(config, crashes=0.05) as service:
        service.apply(changes)
        assert_published(service, config, [*changes, Settle()])


def test_route_waits_for_every_match_shard():
    config, changes = tangle(*shards(2, 2)), list(history(seed=2))
    with InMemory(config) as service:
        service.send(changes)
        service.run(without=["match-1"])
        assert service.published("memberships") == []
        assert_published(service, config, changes)


def test_a_query_waits_in_sequence_for_the_change_that_it_names():
    after = {"topic": "onefold.changes", "partition": 0, "offset": 0}
    with InMemory(tangle(*shards(2, 2))) as service:
        service.send_raw("queries", [(None, json.dumps({"query_id": "q", "record": "1", "after": after}))])
        assert service.read("answers") == []
        service.send([Upsert("1", {"name": "aaaaaa"})])
        assert [answer["members"] for _, answer in service.read("answers")] == [["main:1"]]


@pytest.mark.parametrize("counts", [(1, 1), (3, 2)])
def test_runs_count_each_change_and_comparison_once_through_crashes(counts):
    config = tangle("sla.run_changes=50", *shards(*counts))
    changes = [Upsert(str(number), {"name": f"{number:06b}"}) for number in range(200)]
    with InMemory(config, crashes=0.1) as service, Resolver(config) as resolver:
        service.apply(changes)
        resolver.apply(changes)
        runs = [run for _, run in service.read("runs")]
        assert [(run["changes"], run["records"]) for run in runs] == [(50, n) for n in (50, 100, 150, 200)]
        assert sum(run["comparisons"] for run in runs) == resolver.tally.comparisons > 0
        assert runs[-1]["entities"] == resolver.entity_count


def test_a_group_larger_than_a_kafka_message_moves_in_parts():
    def copies(name, count):
        return [Upsert(f"{name}-{number}".ljust(250, "."), {"name": name}) for number in range(count)]

    # Three heavy vertices that a fourth will join; at least one of them is on another shard.
    changes = [change for name in ("aaaabb", "aaaacc", "aaaadd") for change in copies(name, 2_201)]
    bridge = [Upsert(f"bridge{at}", {"name": name}) for at, name in enumerate(("aaaabc", "aaaacd"))]
    later = [*bridge, Delete(changes[-1].id), *copies("aaaabb", 2_203)[-2:]]
    config = tangle("match.threshold=0.8", "match.floor=0.8", *shards(1, 4))
    with InMemory(config) as service, Resolver(config) as resolver:
        service.apply(changes)
        service.apply(later)
        payloads = [m.value for shard in range(4) for m in service.topics["onefold.repair", shard]]
        parts = [len(payload) for payload in payloads if b"transfer" in payload[:11]]
        assert sum(parts) > 1 << 20 > max(parts)
        resolver.load([*changes, *later])
        latest = dict(service.read("memberships"))
        assert {record: v["entity"] for record, v in latest.items() if v} == dict(resolver.memberships())
