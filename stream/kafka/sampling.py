"""A user's topic as changes, to learn from."""

import logging
import time
from collections.abc import Iterator

from onefold.clustering.config.schema import Config, Format
from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import Change
from onefold.stream.events.decoders import decoder, guess_format
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.reader import Message, Reader
from onefold.stream.kafka.topics import Topics

log = logging.getLogger("onefold")


def _messages(dataset: Dataset, topic: str) -> Iterator[Message]:
    """Those that are there when each partition is reached, so that a busy topic has an end too."""
    with Topics(dataset) as topics, dataset.explaining():
        partitions = topics.partitions(topic)
    if not partitions:
        raise ServiceError(f"there is no topic {topic} at {dataset.brokers}")
    for partition in range(partitions):
        with Reader(dataset, topic, partition, None) as reader:
            end = None
            for messages in reader.until_end():
                yield from messages
                if reader.position >= (end := end or reader.end()):
                    break


def wait_for_rows(dataset: Dataset, topic: str) -> None:
    def has_any() -> bool:
        with Topics(dataset) as topics, dataset.explaining():
            return bool(topics.partitions(topic)) and any(m.value for m in _messages(dataset, topic))

    if not has_any():
        log.warning("the topic %s is empty, does not exist, or may not be read; waiting for a message", topic)
        while not has_any():
            time.sleep(2)


def format_of(dataset: Dataset, topic: str, config: Config) -> Format:
    value = next((message.value for message in _messages(dataset, topic) if message.value), None)
    if value is None:
        raise ServiceError(f"the topic {topic} has nothing to learn from yet")
    return guess_format(value, config)


def changes_in(dataset: Dataset, topic: str, config: Config, source: str | None) -> Iterator[Change]:
    decode, good, bad, reason = decoder(config, source), 0, 0, ""
    for message in _messages(dataset, topic):
        try:
            yield from decode(message.key, message.value, message.headers)
            good += 1
        except InputError as error:
            bad, reason = bad + 1, reason or f"at offset {message.offset}, {error}"
    if bad > good:
        raise InputError(f"most messages of {topic} cannot be read: {reason}")
    if bad:
        log.warning("%d messages of %s cannot be read, and were passed over: %s", bad, topic, reason)
