"""The service as users meet it, on a real broker."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor

import msgspec
from confluent_kafka.admin import NewPartitions, NewTopic

from onefold import Delete, Position, Resolver, Settle, Upsert
from onefold.stream.events.native import encode_change
from tests.support.broker import ROOT, until
from tests.support.cli import onefold
from tests.support.expected import published
from tests.support.histories import TANGLE, history, survivors, tangle
from tests.support.oracle import clusters

A = {"name": "aaaaaa"}


def test_cora_through_the_broker_agrees_with_run(service, data, tmp_path):
    table, config = data / "cora/records.csv", ROOT / "examples/thesis/cora.toml"
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rng = random.Random(0)
    chosen = rng.sample(rows, len(rows) // 10 * 2)
    changes = [Delete(row["id"]) for row in chosen[::2]]
    for row in chosen[1::2]:
        edit = rng.choice([{"title": row["title"][1:]}, {"year": ""}, rng.choice(rows)])
        changes.append(
            Upsert(row["id"], {name: value for name, value in (row | edit).items() if name != "id"})
        )
    rng.shuffle(changes)
    events = tmp_path / "changes.jsonl"
    events.write_bytes(b"\n".join(encode_change(change)[1] for change in changes))

    summary = onefold("run", table, events, "--config", config, "-o", tmp_path / "run.csv")
    with (tmp_path / "run.csv").open() as file:
        expected = {f"main:{row['id']}": row["entity"] for row in csv.DictReader(file)}
    groups = clusters(expected)
    worker = service.start(config).ready()
    onefold("produce", table, events, "--wait", *service.options)

    assert len(expected) == 1916 - 191
    assert {
        key: value["entity"] for key, value in dict(service.read("memberships")).items() if value
    } == expected
    entities = dict(service.read("entities"))
    assert {
        id: set(value["members"]) for id, value in entities.items() if value and "size" in value
    } == groups
    assert onefold("export", *service.options) == (tmp_path / "run.csv").read_text()

    names = [f"main:{row['id']}" for row in rows]
    service.send_raw("queries", [(None, json.dumps({"query_id": name, "record": name})) for name in names])
    assert json.loads(onefold("query", min(expected), *service.options))["entity"] == expected[min(expected)]
    answers = dict(service.read("answers"))
    for name in names:
        assert answers[name].get("entity") == expected.get(name)
        assert answers[name].get("members", []) == sorted(groups.get(expected.get(name), []))

    count = {
        name.removeprefix("onefold_").removesuffix("_total"): int(n) for name, n in worker.metrics().items()
    }
    assert (
        "{records:,} records in {entities:,} entities\n{changes:,} changes ({ignored:,} ".format(**count)
        in summary
    )
    assert (
        "{comparisons:,} comparisons, {merges:,} merges, {splits:,} splits, {moves:,} moves".format(**count)
        in summary
    )
    assert count["latency_seconds_count"] == count["changes"] == 1916 + 382
    assert count["rejected"] == 0


def test_bad_messages_are_rejected_with_their_cause_and_the_next_is_processed(service):
    worker = service.start(TANGLE).ready()
    service.broker.configure(f"{service.name}.changes", {"max.message.bytes": 8 << 20})
    upsert = '{"op":"upsert","id":"1","fields":%s}'
    bad = [
        ("not JSON", b"k", b"{secret-value"),
        ("not JSON", None, b""),
        ("not UTF-8", None, b'{"op":"upsert","id":"\xff"}'),
        ('no "id"', None, b'{"op":"upsert","fields":{}}'),
        ("nested", None, upsert % ('{"a":' * 1_000 + "1" + "}" * 1_000)),
        ("nested", None, "[" * 100_000),
        ("too large", None, upsert % json.dumps({"name": "x" * 2_000_000})),
        ("not a JSON object", None, b"[]"),
        ('"op" must be', None, b'{"op":"insert","id":"1"}'),
        ("contradicts", b"crm:1", upsert % "{}"),
        ("colon", None, b'{"op":"delete","source":"a:b","id":"1"}'),
        ('"version"', None, b'{"op":"delete","id":"1","version":"2"}'),
        ("tombstone", None, None),
    ]
    good = [encode_change(Upsert(str(number), A)) for number in range(len(bad))]
    service.send_raw("changes", [m for (_, *pair), next in zip(bad, good, strict=True) for m in (pair, next)])
    service.send_raw("changes", [(b"main:0", None)])
    service.apply([])

    rejected = service.read("rejected")
    assert [value["offset"] for _, value in rejected] == list(range(0, 2 * len(bad), 2))
    for (cause, _, _), (_, value) in zip(bad, rejected, strict=True):
        assert cause in value["reason"]
    assert rejected[0][0] == "k"
    assert rejected[0][1].items() >= {"topic": f"{service.name}.changes", "value": "{secret-value"}.items()
    assert service.client.record("1")["size"] == len(bad) - 1
    assert worker.metrics()["onefold_rejected_total"] == len(bad)
    assert "secret-value" not in worker.log.read_text()


def test_queries(service):
    service.start(TANGLE, "service.query_wait_seconds=3").ready()
    client, name = service.client, service.name
    assert client.record("1", after=client.upsert("1", A))["members"] == ["main:1"]
    merged = client.record("2", after=client.upsert("2", {"name": "cccccc"}))["entity"]
    assert client.entity(merged, after=client.upsert("2", A))["members"] == ["main:1", "main:2"]
    assert client.record("nobody")["found"] is False
    late = Position(f"{name}.changes", 0, 3)
    service.send_raw(
        "queries", [(None, msgspec.json.encode({"query_id": "late", "record": "1", "after": late}))]
    )
    with ThreadPoolExecutor() as pool:  # the client waits for longer than the service does
        patient = pool.submit(client.record, "1", after=late)
        assert "has not been applied" in until(lambda: dict(service.read("answers")).get("late"))["error"]
        until(lambda: sum("error" in answer for _, answer in service.read("answers")) > 1)
        client.delete("nobody")
        assert patient.result()["found"]

    service.broker.admin.create_topics([NewTopic(f"{name}.answers.mine")])[f"{name}.answers.mine"].result()
    asked = {
        "early": {"record": "3", "after": {"topic": f"{name}.changes", "partition": 0, "offset": 4}},
        "mine": {"record": "1", "reply_to": f"{name}.answers.mine"},
        "absent": {"record": "1", "reply_to": f"{name}.answers.absent"},
        "foreign": {"record": "1", "reply_to": f"{name}.changes"},
        "both": {"record": "1", "entity": "e"},
    }
    service.send_raw(
        "queries", [(None, json.dumps({"query_id": id, **query})) for id, query in asked.items()]
    )
    client.record("1")
    assert "early" not in dict(service.read("answers"))
    client.record("3", after=client.upsert("3", A))
    answers = dict(service.read("answers"))
    assert answers["early"]["size"] == 3
    assert dict(service.read("answers.mine"))["mine"]["size"] == 2
    assert "does not exist" in answers["absent"]["error"]
    assert "must begin with" in answers["foreign"]["error"]
    assert "exactly one" in answers["both"]["error"]
    assert len(service.read("rejected")) == 2

    service.apply(Upsert(f"copy{number:04}", A) for number in range(1_200))
    first = client.record("1")
    assert (first["size"], len(first["members"])) == (1_203, 1_000)
    assert len(client.record("1", cursor=first["cursor"])["members"]) == 203
    assert dict(service.read("entities"))[first["entity"]]["size"] == 1_203


def test_any_worker_answers_over_http_and_takes_over(service):
    first = service.start(TANGLE).ready()
    second = service.start(None, state="second", env={"ONEFOLD_TOKEN": "sesame"}).ready()
    service.apply([Upsert("a/b c", A, "crm")])
    token = {"Authorization": "Bearer sesame"}
    status, body = first.get("/v1/records/crm:a%2Fb%20c")
    assert (status, json.loads(body)["members"]) == (200, ["crm:a/b c"])
    assert second.get(f"/v1/entities/{json.loads(body)['entity']}", token) == (200, body)
    assert first.get("/v1/records/nobody")[0] == second.get("/v1/entities/none", token)[0] == 404
    assert second.get("/v1/records/nobody")[0] == 401
    assert first.get("/v1/records/nobody", {"Host": "elsewhere.example"})[0] == 401
    assert second.get("/healthz")[0] == second.get("/metrics")[0] == 200

    owner, other = (first, second) if first.metrics()["onefold_records"] else (second, first)
    owner.stop()
    service.apply([Upsert("2", A)])
    assert other.metrics()["onefold_records"] == 2


def test_partitions_can_be_added_to_the_changes_topic(service):
    service.start(TANGLE, "service.partitions=2").ready()
    topic = f"{service.name}.changes"
    service.broker.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    changes = list(history(seed=1))
    service.apply(changes)
    assert {message.partition() for message in service.broker.read(topic)} == {0, 1, 2}
    assert dict(service.client.memberships()).keys() == survivors(changes).keys()


def test_an_idle_worker_settles_through_the_changes_topic(service):
    service.start(TANGLE, "repair.max_work=5", "service.idle_settle_seconds=1").ready()
    changes = list(history(seed=30))
    service.client.send(changes)
    until(lambda: len(service.read("changes")) > len(changes))
    service.apply([])
    order = service.read("changes")
    at = next(index for index, (_, event) in enumerate(order) if event == {"op": "settle"})
    replayed = [*changes[:at], Settle(), *changes[at:], Settle()]
    assert service.read("memberships") == published(tangle("repair.max_work=5"), replayed)[0]


def test_a_worker_that_cannot_go_on_says_why(service):
    service.start(TANGLE).ready().stop()
    assert "does not read shop" in service.start(None, options=["--topic", "shop"]).failure()
    assert "differs from that of the dataset" in service.start(TANGLE, "match.threshold=0.9").failure()

    Resolver(tangle(), service.folder / "other" / service.name / "resolve").close()
    assert "does not belong" in service.start(TANGLE, state="other").failure()

    service.broker.configure(f"{service.name}.memberships", {"cleanup.policy": "delete"})
    assert "would lose data; set it to compact" in service.start(TANGLE).failure()


def test_a_learned_model_gives_the_same_entities_through_serve_as_through_run(service, tmp_path):
    small, large, config = tmp_path / "small.csv", tmp_path / "large.csv", tmp_path / "people.toml"
    onefold("generate", 500, "-o", small)
    onefold("generate", 2_500, "-o", large, "--seed", 1)  # so that the prior steps down twice
    onefold("init", small, "-o", config)
    service.start(config).ready().stop()
    service.start(None)
    onefold("produce", large, "--wait", *service.options)
    assert onefold("export", *service.options) == onefold("run", large, "--config", config)
