"""What can happen to a dataset's topics is seen, named, and has a way on."""

import json

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, Producer, TopicPartition

from onefold import Client, Judge, ServiceError, Upsert
from onefold.clustering.config.schema import Service
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.topics import Topics
from tests.support.broker import QUIET, Broker, until
from tests.support.cli import onefold
from tests.support.histories import TANGLE, history

A = {"name": "aaaaaa"}


def delete(service, *roles):
    admin, topics = service.broker.admin, [f"{service.name}.{role}" for role in roles]
    for future in admin.delete_topics(topics).values():
        future.result()
    until(lambda: not set(topics) & admin.list_topics().topics.keys())


def expire(service, role, before):
    for future in service.broker.admin.delete_records(
        [TopicPartition(f"{service.name}.{role}", 0, before)]
    ).values():
        future.result()


def test_lost_input_stops_the_worker_and_resume_keeps_ids_and_judgements(service):
    worker, judge = service.start(TANGLE), Judge(("main:0", "main:1"), "different")
    service.apply([Upsert("0", A), Upsert("1", A), judge])
    before = dict(service.client.memberships())
    worker.stop()

    service.client.send(Upsert(f"later{n}", A) for n in range(5))
    expire(service, "changes", 7)
    said = service.start(TANGLE).failure()
    assert f"offset 4 of {service.name}.changes partition 0 no longer exists" in said
    assert "`onefold resume`" in said
    assert "offsets 4 to 6 are lost" in onefold("resume", *service.options)
    worker = service.start(TANGLE).ready()
    service.apply([])

    delete(service, "changes")
    assert f"{service.name}.changes was deleted" in worker.failure()
    service.topics.ensure(Service(), ["changes"])
    new = [(None, json.dumps({"op": "upsert", "id": f"new{n}", "fields": A})) for n in range(20)]
    service.send_raw("changes", new)
    assert "was deleted and made anew" in service.start(TANGLE).failure()
    assert "made anew" in onefold("resume", *service.options)
    service.start(TANGLE)
    onefold("produce", "-", "--wait", *service.options, input="id,name\nlast,bbbbbb\n")
    after = dict(service.client.memberships())
    assert before.items() <= after.items()
    assert len(after) == 2 + 2 + 20 + 1
    assert list(service.client.judgements()) == [judge]


@pytest.mark.parametrize("shards", [1, 2])
def test_deleted_results_are_published_again(service, shards):
    settings = (f"service.shards={shards}", f"service.repair_shards={shards}")
    worker = service.start(TANGLE, *settings)
    service.apply(history(seed=2, length=200))

    def published():
        return [
            {k: v for k, v in dict(service.read(role)).items() if v} for role in ("memberships", "entities")
        ]

    before = published()
    assert any("merged_into" in value for value in before[1].values())
    delete(service, "memberships", "entities", "rejected")
    assert f"{service.name}.memberships, {service.name}.rejected was deleted" in worker.failure()
    service.send_raw("queries", [(None, '{"query_id":"q","status":true}')] * 2)
    expire(service, "queries", -1)
    if shards == 1:
        service.start(TANGLE, *settings).ready()
    else:
        until(lambda: not service.topics.workers())
        onefold("rebuild", *service.options, "--set", "service.shards=3")
        delete(service, "config")
        service.start(TANGLE, "service.shards=3", "service.repair_shards=2", state="new").ready()
        assert service.client.record(min(before[0]))["found"]
    assert published() == before


def test_a_quiet_worker_shows_its_true_lag(service):
    env = {"WEB_BIND": "192.0.2.1", "WEB_PORT": "x", "APP_VERSION": "1.2.3"}  # which Faust would read
    worker = service.start(TANGLE, "sla.run_changes=1", env=env).ready()
    service.send_raw("runs", [(None, b"stray"), (None, None)])
    service.apply([Upsert("1", A)])
    until(lambda: json.loads(worker.get("/v1/runs")[1])["runs"])
    onefold("report", *service.options)

    producer = Producer(
        {"bootstrap.servers": service.broker.address, "transactional.id": service.name, **QUIET}
    )
    producer.init_transactions()
    producer.begin_transaction()
    for _ in range(7):
        producer.produce(f"{service.name}.changes", b'{"op":"settle"}')
    producer.flush()
    until(
        lambda: worker.metrics()["onefold_lag_messages"] == 7 and worker.metrics()["onefold_lag_seconds"] > 0
    )
    producer.commit_transaction()
    until(lambda: worker.metrics()["onefold_lag_messages"] == 0)

    def committed():
        asked = ConsumerGroupTopicPartitions(group, [TopicPartition(f"{service.name}.changes", 0)])
        return (
            service.broker.admin.list_consumer_group_offsets([asked])[group]
            .result()
            .topic_partitions[0]
            .offset
        )

    group = f"{service.name}.progress"
    until(lambda: committed() == 10)
    service.broker.admin.delete_consumer_groups([group])[group].result()  # as a quiet week would
    until(lambda: committed() == 10)
    assert "than is documented (max.compaction.lag.ms)" in worker.log.read_text()


def test_a_session_that_the_broker_refuses_is_named(service):
    assert (
        "service.session_seconds: the broker refuses 1"
        in service.start(TANGLE, "service.session_seconds=1").failure()
    )


def test_only_settings_that_would_lose_data_are_refused(service):
    topics, name = service.topics, service.name
    topics.ensure(Service(), ["entities", "log"])
    service.broker.configure(f"{name}.entities", {"cleanup.policy": "delete", "retention.ms": -1})
    topics.ensure(Service(), ["entities"])
    assert any("grows" in shortfall for shortfall in topics.unguaranteed(["entities"]))
    service.broker.configure(f"{name}.log", {"max.message.bytes": 500_000})
    with pytest.raises(ServiceError, match=r"max\.message\.bytes=500000"):
        topics.ensure(Service(), ["log"])


def test_a_broker_that_is_down_still_gets_its_replicas(broker, tmp_path):
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    first = Broker(tmp_path / "first")
    second = Broker(tmp_path / "second", joining=first)
    first.start()
    try:
        second.start()
        second.stop()
        until(lambda: len(first.admin.list_topics().brokers) == 1)
        with Topics(Dataset(first.address, "open-a")) as topics:
            topics.ensure(Service(), ["memberships"])
            assert not topics.unguaranteed(["memberships"])
        (partition,) = first.admin.list_topics().topics["open-a.memberships"].partitions.values()
        assert len(partition.replicas) == 2
    finally:
        first.stop()


SLOW_TO_COMPILE = """
import runpy, time
from onefold.stream.worker import worker
from pathlib import Path

def compile_kernels(real=worker.compile_kernels):
    while not Path({go!r}).exists():
        time.sleep(0.1)
    real()

worker.compile_kernels = compile_kernels
runpy.run_module("onefold", run_name="__main__")
"""


def test_a_client_waits_for_a_first_worker_that_is_still_compiling(service, monkeypatch, tmp_path):
    monkeypatch.setattr("onefold.stream.kafka.client.LAUNCH_SECONDS", 0)
    with pytest.raises(ServiceError, match="start `onefold serve` first"):
        service.client.record("main:0")

    go = tmp_path / "go"
    service.start(TANGLE, launcher=("-c", SLOW_TO_COMPILE.format(go=str(go))))
    until(lambda: service.topics.partitions(f"{service.name}.config"))
    with (
        Client(service.broker.address, service.name, timeout=0.5) as hasty,
        pytest.raises(ServiceError, match="no worker is ready yet"),
    ):
        hasty.record("main:0")
    go.touch()
    service.apply([Upsert("0", A)])
    assert service.client.record("main:0")["members"] == ["main:0"]
