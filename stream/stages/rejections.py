"""Messages for the rejected topic."""

import msgspec
from msgspec import Struct

from onefold.clustering.records.changes import Change, Delete, Upsert, split_name
from onefold.clustering.steps import Prepared
from onefold.stream.events.native import encode_change
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output

KEPT_BYTES = 64 << 10  # of a bad message's key, and of its value
KEPT_REASON = 2_000


class Original(Struct, array_like=True, frozen=True):
    """An input message, as far as its rejection quotes it."""

    topic: str
    partition: int
    offset: int
    key: bytes | None = None
    value: bytes | None = None


def original(topic: str, partition: int, message: Message) -> Original:
    key, value = (part and part[:KEPT_BYTES] for part in (message.key, message.value))
    return Original(topic, partition, message.offset, key, value)


def restated(origin: Original, entry: Prepared) -> Original:
    """Only intake sees the message. A later stage quotes the change that it made, as a native event."""
    source, id = split_name(entry.record)
    change: Change = Delete(id, source, entry.version, entry.where)
    if entry.content:
        former = entry.former and split_name(entry.former)[1]
        change = Upsert(id, entry.content.fields, source, entry.version, entry.keep, former)
    return Original(origin.topic, origin.partition, origin.offset, *encode_change(change))


def rejection(dataset: Dataset, message: Original, reason: str) -> Output:
    value = message.value and message.value[:KEPT_BYTES]
    body = {
        "reason": reason[:KEPT_REASON],
        "topic": message.topic,
        "partition": message.partition,
        "offset": message.offset,
        "value": None if value is None else value.decode(errors="backslashreplace"),
    }
    return Output(dataset.topic("rejected"), message.key, msgspec.json.encode(body))


def unmatched(dataset: Dataset, origin: Original, record: str, cause: str) -> Output:
    """Once a change has its number, later ones build on it, so the shards cannot take it back."""
    origin = msgspec.structs.replace(origin, key=record.encode())
    return rejection(
        dataset, origin, f"the record is stored, and may stand alone until a rebuild: it met {cause}"
    )
