"""Messages for the rejected topic."""

import msgspec
from msgspec import Struct

from stream.broker.dataset import Dataset
from stream.broker.reader import Message
from stream.pipeline.stage import Output

KEPT_BYTES = 64 << 10  # of a bad message's key, and of its value


class Original(Struct, array_like=True, frozen=True):
    """An input message, as far as its rejection quotes it."""

    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None


def original(topic: str, partition: int, message: Message) -> Original:
    key, value = (part and part[:KEPT_BYTES] for part in (message.key, message.value))
    return Original(topic, partition, message.offset, key, value)


def rejection(dataset: Dataset, message: Original, reason: str) -> Output:
    body = {
        "reason": reason,
        "topic": message.topic,
        "partition": message.partition,
        "offset": message.offset,
        "value": None if message.value is None else message.value.decode(errors="backslashreplace"),
    }
    return Output(dataset.topic("rejected"), message.key, msgspec.json.encode(body))
