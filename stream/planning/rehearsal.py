"""Runs a sample through the service's own stages, with lists for topics, and times each stage."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple, TypeAlias

from confluent_kafka import Producer
from msgspec.structs import replace

from onefold.clustering.config.schema import Config
from onefold.clustering.garbage import uncollected
from onefold.clustering.records.changes import Change
from onefold.clustering.storage.store import Store
from onefold.stream.events.native import encode_change
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.pieces import WHOLE_BYTES
from onefold.stream.kafka.reader import Message, log
from onefold.stream.kafka.transactions import SENDING
from onefold.stream.runtime.processor import Processor
from onefold.stream.runtime.runner import INPUT_MESSAGES
from onefold.stream.runtime.tasks import Task, tasks_of
from onefold.stream.stages.stage import Setup

Assemble: TypeAlias = Callable[[Setup, Task, Store], Processor]


class Rehearsed(NamedTuple):
    seconds: list[dict[str, float]]  # for each stretch of the changes, the CPU time of each stage's tasks
    records: int
    stored_bytes: int


@uncollected
def rehearse(
    config: Config,
    changes: Sequence[Change],
    shards: int,
    repair_shards: int,
    assemble: Assemble,
    stretches: int,
) -> Rehearsed:
    service = replace(config.service, shards=shards, repair_shards=repair_shards, idle_settle_seconds=0)
    config = replace(config, service=service, match=replace(config.match, learn_again=False))
    setup, size = Setup(Dataset(), config), -(-len(changes) // stretches)
    tasks = [
        t
        for t in tasks_of(setup.dataset, setup.config, lambda _: 1)
        if t.is_internal or t.name == "intake-changes-0"
    ]
    with ExitStack() as held:
        stores = {task: held.enter_context(Store()) for task in tasks}
        run = _Run(stores, {task: assemble(setup, task, store) for task, store in stores.items()})
        seconds = [
            run.take(setup.dataset.topic("changes"), changes[at : at + size])
            for at in range(0, len(changes), size)
        ]
        for store in stores.values():
            store.compact()
        files = [file for store in stores.values() for file in store.path.rglob("*") if file.is_file()]
        records = sum(store.count("records") for store in stores.values())
        return Rehearsed(seconds, records, sum(file.stat().st_size for file in files))


class _Run:
    """What the tasks write is also sent to the imitation of a broker that Kafka's client has built in."""

    def __init__(self, stores: dict[Task, Store], processors: dict[Task, Processor]) -> None:
        self._stores, self._processors = stores, processors
        self._unread: dict[tuple[str, int], list[Message]] = {(t.inbox, t.partition): [] for t in stores}
        self._offset = 0
        self._producer = Producer({"test.mock.num.brokers": 1, "logger": log, "log_level": 0, **SENDING})
        for processor in processors.values():
            processor.start()

    def take(self, topic: str, changes: Sequence[Change]) -> dict[str, float]:
        seconds: dict[str, float] = defaultdict(float)
        for change in changes:
            self._deliver(topic, 0, *encode_change(change))
        while busy := [task for task in self._stores if self._unread[task.inbox, task.partition]]:
            for task in busy:
                began = time.process_time()
                self._step(task)
                seconds[task.stage] += time.process_time() - began
        return seconds

    def _step(self, task: Task) -> None:
        processor, store = self._processors[task], self._stores[task]
        unread = self._unread[task.inbox, task.partition]
        messages, now, producer = unread[:INPUT_MESSAGES], time.time(), self._producer
        urgent = processor.hurry(messages, now)
        taken, outputs, _ = processor.step(messages, now)
        del unread[:taken]
        rows = store.pending(local=False)
        for topic, key, value, partition, _ in urgent + outputs:
            self._deliver(topic, partition, key, value)
            producer.produce(topic, value and value[:WHOLE_BYTES], key, 0)
        for key, value in rows:
            producer.produce(task.changelog, value and value[:WHOLE_BYTES], key, 0)
        producer.flush()
        store.commit(rows)

    def _deliver(self, topic: str, partition: int, key: bytes | None, value: bytes | None) -> None:
        if (unread := self._unread.get((topic, partition))) is not None:
            self._offset += 1
            unread.append(Message(self._offset, key, value, time.time(), {}))
