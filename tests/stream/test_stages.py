"""The stages with no broker: any number of shards, in any interleaving, equals the embedded engine."""

import json

import lz4.frame
import pytest

from onefold import Delete, Judge, Resolver, Settle, Upsert, learn, load_config
from onefold.clustering.check import problems
from onefold.clustering.edges import unpack_edges
from onefold.clustering.evaluation.people import people
from onefold.clustering.queries.review import Review
from onefold.clustering.repair.graph import Graph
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
    config = load_config(
        learn(changes[:300]).config, ["blocking.limit=2000", "match.learn_again=false", *shards(*counts)]
    )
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
        payloads = [
            lz4.frame.decompress(m.value[1:])
            for shard in range(4)
            for m in service.topics["onefold.repair", shard]
        ]
        parts = [len(payload) for payload in payloads if b"transfer" in payload[:11]]
        assert sum(parts) > 1 << 20 > max(parts)
        resolver.load([*changes, *later])
        latest = dict(service.read("memberships"))
        assert {record: v["entity"] for record, v in latest.items() if v} == dict(resolver.memberships())


def ask(service, **queries):
    service.send_raw(
        "queries", [(None, json.dumps({"query_id": id} | query)) for id, query in queries.items()]
    )


@pytest.mark.parametrize("counts", [(1, 1), (2, 1), (2, 3)])
def test_a_lookup_overtakes_a_backlog_at_every_stage_and_is_answered_once(counts):
    config, later = tangle(*shards(*counts)), [Upsert(f"n{n}", {"name": f"z{n:05}"}) for n in range(30)]
    with InMemory(config, crashes=0.1) as service:
        service.apply([Upsert("1", {"name": "aaaaaa"})])
        ((_, first),) = service.read("memberships")
        internal = [name for name, task in service.tasks.items() if task.is_internal]
        for at, stalled in enumerate([("repair",), ("repair", "route"), ("repair", "route", "sequence")]):
            service.send(later[10 * at : 10 * at + 10])
            service.run(without=[name for name in internal if name.startswith(("resolve", *stalled))])
        after = {"topic": "onefold.changes", "partition": 0, "offset": 31}
        ask(service, record={"record": "1"}, id={"entity": first["entity"]}, none={"record": "x"})
        ask(service, waits={"record": "n29", "after": after}, details={"record": "1", "details": True})
        service.hurry("intake-queries-0", *internal)
        answers = {id: answer.get("members") for id, answer in service.published("answers")}
        assert answers == {"record": ["main:1"], "id": ["main:1"], "none": None}
        assert len(service.published("memberships")) == 1
        assert sorted(id for id, _ in service.read("answers")) == ["details", "id", "none", "record", "waits"]
        assert dict(service.read("answers"))["waits"]["found"]


@pytest.mark.parametrize("seed", range(2))
def test_a_lookup_finds_a_record_and_its_id_while_they_move_between_shards(seed):
    changes = [
        Upsert(str(n), change.fields)
        for n, change in enumerate(history(seed, 200, 200, letters="abcdefgh"))
        if isinstance(change, Upsert)
    ]
    with InMemory(tangle(*shards(1, 3)), seed) as service:
        for at in range(0, len(changes), 10):
            known = dict(service.published("memberships"))
            service.send(changes[at : at + 10])
            service.run(without=[f"repair-{at % 3}"])
            ask(service, **{f"{at} {name}": {"record": name} for name in known})
            ask(service, **{f"{at} id {name}": {"entity": seen["entity"]} for name, seen in known.items()})
            service.hurry("intake-queries-0", "sequence", "route", "repair-0", "repair-1", "repair-2")
            service.run()
        answers = service.read("answers")
        assert service.metric("moved_vertices_total") > 0
        assert len(answers) == len(dict(answers)) > 1_000
        assert all(answer["found"] for _, answer in answers)
        assert all(id.split()[1] in answer["members"] for id, answer in answers if " id " not in id)


def test_a_lookup_overtakes_a_backlog_in_which_its_record_changes_shard():
    changes = [
        Upsert(str(n), change.fields)
        for n, change in enumerate(history(0, 200, 200, letters="abcdefgh"))
        if isinstance(change, Upsert)
    ]
    repairing = [f"repair-{shard}" for shard in range(3)]
    with InMemory(tangle(*shards(1, 3))) as service:
        service.apply(changes[:40])
        known, moved = dict(service.published("memberships")), service.metric("moved_vertices_total")
        service.send(changes[40:])
        service.run(without=repairing)
        assert service.metric("moved_vertices_total") > moved
        ask(service, **{name: {"record": name} for name in known})
        service.hurry("intake-queries-0", "sequence", "route", *repairing)
        answers = {name: answer["entity"] for name, answer in service.published("answers")}
        assert answers == {name: seen["entity"] for name, seen in known.items()}
        assert len(service.read("answers")) == len(known)


@pytest.mark.parametrize("seed", range(4))
def test_weak_edges_between_shards_follow_every_change_and_serve_every_query(seed):
    config = tangle(
        "match.threshold=0.8",
        "match.floor=0.3",
        "sources.a.clean=true",
        f"repair.cover={('direct', 'connected')[seed // 2]}",
        *shards(1 + seed % 2, 3),
    )
    changes, contradicting = judged_history(
        seed, 600, 150, letters="abcdef", sources=("a", "main", "b"), share=0.05
    )
    changes = [change for at, change in enumerate(changes) if at not in contradicting]
    with InMemory(config, seed, crashes=0.05) as service, Resolver(config) as resolver:
        for at in range(0, len(changes), 20):
            service.send(changes[at : at + 20])
            service.run()
        resolver.apply(changes)
        assert_published(service, config, changes)
        graphs = [dict(Graph(service.stores[f"repair-{shard}"]).vertices.scan()) for shard in range(3)]
        edges = {vertex: unpack_edges(row.edges) for graph in graphs for vertex, row in graph.items()}
        assert edges == {
            vertex: unpack_edges(row.edges) for vertex, row in resolver.engine.graph.vertices.scan()
        }
        assert (
            sum(other not in graph for graph in graphs for vertex in graph for other in edges[vertex]) > 100
        )
        assert_answers_alike(service, resolver)
        assert not [problem for store in service.stores.values() for problem in problems(store)]


def test_a_lookup_does_not_overtake_the_clearing_of_a_verdict_that_moves_its_record():
    same = {"name": "aaaaaa"}
    with InMemory(tangle(*shards(2, 2))) as service:
        service.apply(
            [Upsert("1", same), Upsert("2", same), Judge(("1", "2"), "different"), Upsert("3", same)]
        )
        service.send([Judge(("1", "2"), "clear")])
        service.run(without=["route"])
        ask(service, q={"record": "2"})
        service.hurry("intake-queries-0", "sequence", "route", "repair-0", "repair-1")
        assert dict(service.read("answers"))["q"]["members"] == ["main:1", "main:2", "main:3"]


def test_a_lookup_waits_for_its_own_record_and_no_longer():
    with InMemory(tangle(*shards(2, 1))) as service:
        for number in range(20):
            service.send([Upsert(str(number), {"name": f"z{number:05}"})])
            service.run(without=["repair-0"])
        ask(service, q={"record": "0"})
        service.run(without=["repair-0"])
        service.hurry("repair-0")
        assert not service.published("answers")
        service.hurry("repair-0", but_for=1)
        assert [answer["found"] for _, answer in service.published("answers")] == [True]
        assert len(service.published("memberships")) == 1


def test_a_question_of_two_rounds_never_sets_a_record_beside_itself():
    with Resolver(tangle("match.threshold=0.8", "match.floor=0.3")) as resolver:
        engine = resolver.engine
        resolver.apply(
            [
                Upsert(id, {"name": name})
                for id, name in zip("1234", ("aaaaaa", "aaaaaa", "aaaabb", "aaaabb"), strict=True)
            ]
        )
        for record, name in (("1", "aaaabb"), ("3", "aaaaaa")):
            asked = [Review(10), engine.questions.locate(record, details=True)]
            second = [question.conclude([question.look(engine.view)]) for question in asked]
            resolver.upsert(record, {"name": name})
            queue, details = map(engine.answer, second)
            assert all(a != b for a, b in (doubt.records for doubt in queue.doubts))
            shown = [record for node in details.nodes for record in node.records]
            assert len(shown) == len(set(shown)) > 1
