"""Chooses how the messages of a topic, or the lines of a file, become changes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeAlias

from onefold.clustering.config.schema import Config, Format
from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import DEFAULT_SOURCE, Change
from onefold.stream.events.connect import read_payload
from onefold.stream.events.debezium import Debezium
from onefold.stream.events.keys import IdsInMemory, KnownIds
from onefold.stream.events.native import OPS, decode_change, read_json
from onefold.stream.events.registry import Registry

Decode: TypeAlias = Callable[[bytes | None, bytes | None, Mapping[str, bytes | None]], list[Change]]


def registry_of(config: Config) -> Registry | None:
    return Registry(config.kafka) if config.kafka.registry_url else None


def decoder(config: Config, source: str | None = None, known: KnownIds | None = None) -> Decode:
    """For a source's own topic or file; with None, for the dataset's changes topic."""
    name = source or DEFAULT_SOURCE
    format = (config.sources[name].format if name in config.sources else None) or config.input.format
    if format == "native":
        return lambda key, value, _: [decode_change(key, value, name)]
    debezium = Debezium(
        config,
        name,
        format == "debezium-flat",
        registry_of(config),
        IdsInMemory() if known is None else known,
    )
    if source:
        return debezium
    # Whatever else it holds, the changes topic takes what `produce` and the client send.
    return lambda key, value, headers: (
        [decode_change(key, value)] if _is_native(key, value) else debezium(key, value, headers)
    )


def _is_native(key: bytes | None, value: bytes | None) -> bool:
    if key and key[:1] in b"{\0":
        return False
    if value is None:
        return b":" in (key or b"")
    with suppress(InputError):
        return _is_ours(read_json(value))
    return False


def _is_ours(event: object) -> bool:
    if not isinstance(event, dict) or event.get("op") not in OPS:
        return False
    return "id" in event or "verdict" in event or len(event) == 1


def guess_format(value: bytes, config: Config) -> Format:
    event = read_payload(value, registry_of(config)).data
    op = event.get("op") if isinstance(event, dict) else None
    if _is_ours(event):
        return "native"
    return "debezium" if op and "source" in event and {"before", "after"} & event.keys() else "debezium-flat"
