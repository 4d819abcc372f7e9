"""A deleted record's values leave every store and every topic of the dataset."""

import time

from confluent_kafka import TopicPartition

from clustering.storage.store import Store
from onefold import Delete, Resolver, Upsert, load_config
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.faults import PEOPLE, mixed_changes

# No part of these repeats, so compression leaves them whole.
SECRET = {"given_name": "Qzxvw", "surname": "Jkypfbg", "email": "0wq9zj@7vkx.example", "born": "1871-05-29"}
TRACES = (b"Qzxvw", b"qzxvw", b"kypfbg", b"0wq9zj", b"18710529")


def in_files(folder):
    def read(file):
        try:
            return file.read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            return b""

    return [file for file in folder.rglob("*") if any(trace in read(file) for trace in TRACES)]


def test_an_embedded_store(tmp_path):
    with Resolver(load_config(PEOPLE), tmp_path) as resolver:
        resolver.load([Upsert("secret", SECRET), *mixed_changes(200, seed=1)])
    assert in_files(tmp_path)
    with Resolver(state=tmp_path) as resolver:
        resolver.delete("secret")
    assert in_files(tmp_path)
    onefold("check", "--state", tmp_path, "--compact")
    assert not in_files(tmp_path)


def test_the_service(service):
    broker, name = service.broker, service.name
    worker = service.start(PEOPLE, "service.shards=2", "service.repair_shards=2", "service.compact_seconds=1")
    service.apply([Upsert("secret", SECRET), *mixed_changes(200, seed=1)])
    topics = [topic for topic in broker.admin.list_topics().topics if topic.startswith(f"{name}.")]

    def in_topics():
        texts = {
            topic: b"".join(
                (m.key() or b"") + (m.value() or b"") for m in broker.read(topic, "read_uncommitted")
            )
            for topic in topics
        }
        return {topic for topic, text in texts.items() if any(trace in text for trace in TRACES)}

    assert in_topics() >= {
        f"{name}.{role}" for role in ("changes", "entities", "log-changelog", "match-changelog")
    }
    assert in_files(worker.state)
    (deleted,) = service.client.send([Delete("secret")])
    service.apply([])

    # Time is made to pass: the changes expire, and the changelogs and golden records are compacted at once.
    for future in broker.admin.delete_records([TopicPartition(deleted.topic, 0, deleted.offset)]).values():
        future.result()
    for topic in topics:
        if topic.endswith(("changelog", "entities")):
            broker.configure(
                topic, {"max.compaction.lag.ms": 200, "segment.ms": 200, "delete.retention.ms": 200}
            )

    def erased():
        service.apply(
            [Upsert("later", {"note": time.time(), "phone": f"020 7946 {time.time_ns() % 10_000:04}"})]
        )
        return not in_topics() and not in_files(worker.state)

    until(erased, 180)
    worker.stop()
    for path in filter(Store.exists, worker.state.glob("*/*")):
        with Store(path) as store:
            assert not any(trace in key + value for key, value in store.rows(b"") for trace in TRACES)
