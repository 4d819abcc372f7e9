"""Keeps a task from running far ahead of the tasks that it feeds, so that a backlog waits in the input."""

from collections import Counter
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaException, TopicPartition

from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.deadline import dispose
from onefold.stream.kafka.reader import log
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.tasks import Task

WINDOW = 32  # offsets in one partition, each a batch or a transaction marker


class Throttle:
    """It asks the broker how far they are only when it has used up what it last heard there was room for."""

    def __init__(self, dataset: Dataset, task: Task) -> None:
        self._room = dict.fromkeys(task.feeds, 0)
        # All of the match shards write to the route stage's inbox too, and all repair shards to each other's.
        self._window = WINDOW * max(1, len(task.feeds))
        self._wide = {dataset.topic("route"), dataset.topic("repair")}
        settings = {
            "group.id": dataset.topic("progress"),
            "isolation.level": "read_uncommitted",
            "logger": log,
        }
        self._consumer = Consumer({**dataset.native_settings, **settings}) if task.feeds else None

    def is_open(self) -> bool:
        full = [TopicPartition(*where) for where, room in self._room.items() if room <= 0]
        if full and self._consumer:
            try:
                for done in self._consumer.committed(full, 2):
                    start, end = self._consumer.get_watermark_offsets(done, 2) or (0, 2**62)
                    window = self._window if done.topic in self._wide else WINDOW
                    self._room[done.topic, done.partition] = window - (end - max(done.offset, start))
            except KafkaException:
                return False
        return all(room > 0 for room in self._room.values())

    def spend(self, outputs: Sequence[Output]) -> None:
        if self._room:
            for where, count in Counter((output.topic, output.partition) for output in outputs).items():
                if where in self._room:
                    self._room[where] -= count + 1

    def close(self) -> None:
        if self._consumer:
            dispose(self._consumer.close)
