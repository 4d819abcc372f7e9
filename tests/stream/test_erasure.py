"""A deleted record's values leave every store and every topic of the dataset."""

import re
import time
from contextlib import suppress

import lz4.frame
from kafka.record import MemoryRecords

from onefold import Delete, Resolver, Upsert, load_config
from onefold.clustering.storage.store import Store
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.faults import PEOPLE, mixed_changes
from tests.support.text_index import still_has

# No part of these repeats, so compression leaves them whole.
SECRET = {"given_name": "Qzxvw", "surname": "Jkypfbg", "email": "0wq9zj@7vkx.example", "born": "1871-05-29"}
TRACES = (b"Qzxvw", b"qzxvw", b"kypfbg", b"0wq9zj", b"18710529")
TRACES = [
    *TRACES,
    *(trace.decode().encode("utf-16-le") for trace in TRACES),
]  # as the derived files have them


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
    assert still_has(tmp_path, "jkypfbg")
    onefold("check", "--state", tmp_path, "--compact")
    assert not in_files(tmp_path)
    assert not still_has(tmp_path, "jkypfbg")


def unpacked(value):
    """Payloads between stages are compressed by themselves."""
    try:
        return lz4.frame.decompress(value[1:])
    except RuntimeError:
        return value


def in_segments(broker, name):
    """The dataset's topics that have a trace in the broker's own files, which are compressed."""
    found = set()
    for file in broker.folder.glob(f"data/{name}.*/*.log*"):
        with suppress(FileNotFoundError):
            batches = MemoryRecords(file.read_bytes())
            while batches.has_next():
                text = b"".join(
                    (record.key or b"") + unpacked(record.value or b"") for record in batches.next_batch()
                )
                if any(trace in text for trace in TRACES):
                    found.add(file.parent.name.removeprefix(f"{name}.").rpartition("-")[0])
    return found


def test_a_service_that_has_gone_quiet(service):
    broker, name = service.broker, service.name
    worker = service.start(PEOPLE, "service.shards=2", "service.repair_shards=2", "service.compact_seconds=1")
    service.apply([Upsert("secret", SECRET), *mixed_changes(200, seed=1)])
    assert in_segments(broker, name) >= {
        "changes",
        "entities",
        "log",
        "repair",
        "log-changelog",
        "match-changelog",
    }
    assert in_files(worker.state)
    assert service.client.find("jkypfbg").total == 1
    assert still_has(worker.state, "jkypfbg")
    service.apply([Delete("secret")])

    # Time is made to pass, by shortening each setting that the docs name. Nothing more is sent.
    for role in ("changes", "queries", "answers"):
        broker.configure(f"{name}.{role}", {"retention.ms": 200})
    for topic in broker.admin.list_topics().topics:
        if re.fullmatch(rf"{name}\.(.*changelog|entities)", topic):
            broker.configure(topic, {"max.compaction.lag.ms": 2_000})
        elif re.fullmatch(rf"{name}\.(log|match|route|repair)", topic):
            broker.configure(topic, {"segment.ms": 2_000})
    until(lambda: time.sleep(1) or not (in_segments(broker, name) or in_files(worker.state)), 180)

    assert "-" not in dict(service.read("entities"))
    assert worker.metrics()["onefold_task_restarts_total"] == 0
    worker.stop()
    assert not still_has(worker.state, "jkypfbg")
    for path in filter(Store.exists, worker.state.glob("*/*")):
        with Store(path) as store:
            assert not any(trace in key + value for key, value in store.rows(b"") for trace in TRACES)
