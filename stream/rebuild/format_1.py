"""Converts the payloads that format 1 left between stages. They held figures for metering among the rest."""

from typing import Any

from msgspec import msgpack

from onefold.stream.stages.messages import MatchResult


def upgraded(raw: bytes) -> bytes:
    """A payload of today's format stays as it is, and one that is no longer needed becomes empty."""
    match msgpack.decode(raw):
        case ["outline", serial, shards, entries, *_]:
            return msgpack.encode(["batch", serial, shards, _entries(entries)])
        case ["matched", serial, shard, found, searched, *_]:
            return msgpack.encode(MatchResult(serial, shard, found, searched))
        case ["order", serial, exports, imports, entries]:
            return msgpack.encode(["repair", serial, exports, imports, _entries(entries)])
        case ["lap", *_]:  # the run that it is of ends with the format
            return b""
        case [str(topic), int(partition), int(end), list(entries), list(times), float() | int()]:
            return msgpack.encode(["log", topic, partition, end, entries, times, [end - 1] * len(entries)])
    return raw


def _entries(entries: list[Any]) -> list[Any]:
    converted = []
    for entry in entries:
        match entry:
            case ["step", steps, copy, produced, _, found]:
                converted.append(["increment", steps, copy, produced, None, found])
            case ["end", _]:
                pass
            case _:
                converted.append(entry)
    return converted
