"""Reads the committed messages of one partition, from a given offset, and never skips any."""

import logging
import re
from collections.abc import Callable, Iterator
from operator import methodcaller
from typing import Any, NamedTuple, Self

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.deadline import dispose

# librdkafka gives the same code when it merely cannot ask for the offset.
_OUT_OF_RANGE = re.compile("offset out of range|truncation", re.IGNORECASE)

log = logging.getLogger("onefold.kafka")


class LostError(ServiceError):
    """Messages were deleted before they were read."""


class Message(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes | None
    time: float
    headers: dict[str, Any]


class Reader:
    """It uses confluent-kafka: the pure-Python clients fail on the empty batches that compaction leaves."""

    def __init__(
        self, dataset: Dataset, topic: str, partition: int, offset: int | None, *, may_skip: bool = False
    ) -> None:
        """With `may_skip`, it passes over messages that have expired."""
        self._where = TopicPartition(topic, partition)
        self.at_end = False
        self.position = offset or 0  # past all that was read, markers and aborted messages included
        self._consumer = Consumer(
            {
                **dataset.native_settings,
                "group.id": dataset.topic("progress"),  # never joined; it shows our offsets to lag tools
                "isolation.level": "read_committed",
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest" if may_skip else "error",
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 100,
                "fetch.max.bytes": 8 << 20,
                "fetch.queue.backoff.ms": 10,
                "queued.max.messages.kbytes": 16_384,
                "logger": log,
            }
        )
        self._consumer.assign(
            [TopicPartition(topic, partition, OFFSET_BEGINNING if offset is None else offset)]
        )
        self.group = self._consumer.consumer_group_metadata()

    def read(self, limit: int, timeout: float) -> list[Message]:
        """Up to `limit` messages, waiting only for the first."""
        first = self._consumer.poll(timeout)
        messages = []
        for raw in [] if first is None else [first, *self._consumer.consume(limit - 1, 0)]:
            error = raw.error()
            if error is None:
                self.at_end = False
                messages.append(
                    Message(
                        raw.offset() or 0,
                        raw.key(),
                        raw.value(),
                        raw.timestamp()[1] / 1000,
                        _headers(raw),
                    )
                )
            elif error.code() == KafkaError._PARTITION_EOF:
                self.at_end, self.position = True, raw.offset() or 0
            elif error.code() == KafkaError._AUTO_OFFSET_RESET and _OUT_OF_RANGE.search(error.str()):
                raise LostError(
                    f"offset {messages[-1].offset + 1 if messages else self.position} of {self._where.topic} "
                    f"partition {self._where.partition} no longer exists: messages were deleted before they "
                    "were read, by retention or by hand"
                )
            elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise ServiceError(f"this user may not read the topic {self._where.topic}")
            else:
                raise KafkaException(error)
        if messages:
            self.position = max(self.position, messages[-1].offset + 1)
        return messages

    def until_end(self, check: Callable[[], None] = lambda: None) -> Iterator[list[Message]]:
        """All that is there. The last offset may be a marker or compacted away, so it is not awaited."""
        while not self.at_end:
            check()
            if messages := self.read(10_000, 0.1):
                yield messages

    def until(self, offset: int, check: Callable[[], None] = lambda: None) -> Iterator[list[Message]]:
        """All before this offset, and perhaps more. It waits for transactions that are open there."""
        while self.position < offset:
            check()
            if messages := self.read(10_000, 0.1):
                yield messages

    def end(self) -> int:
        """The end of the partition, as of the last fetch."""
        return int(self._consumer.get_watermark_offsets(self._where, cached=True)[1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        dispose(self._consumer.close)


def _headers(message: Any) -> dict[str, Any]:
    """For a key that is not UTF-8, confluent-kafka returns a list with a hole in it, and an error set.

    A plain call, once Python has optimised it, would miss the error and crash on the hole. This one cannot.
    """
    try:
        return dict(methodcaller("headers")(message) or ())
    except (SystemError, UnicodeDecodeError):
        return {}
