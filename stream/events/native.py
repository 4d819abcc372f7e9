"""Onefold's own change events, as JSON."""

from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import (
    DEFAULT_SOURCE,
    Change,
    Delete,
    Judge,
    Settle,
    Upsert,
    checked_entity,
    checked_judge,
    checked_time,
    record_name,
    split_name,
)
from onefold.stream.events.values import MAX_DEPTH, flatten

MAX_MESSAGE_BYTES = 1_000_000
OPS = ("upsert", "delete", "judge", "settle")


def read_json(value: bytes) -> Any:
    if len(value) > MAX_MESSAGE_BYTES:
        raise InputError(
            f"the message is too large: {len(value)} bytes, over the limit of {MAX_MESSAGE_BYTES}"
        )
    try:
        return msgspec.json.decode(value.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8") from None
    except RecursionError:
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep") from None
    except msgspec.DecodeError as error:
        raise InputError(f"the message is not JSON: {error}") from None


def read_object(value: bytes) -> dict[str, Any]:
    if not isinstance(message := read_json(value), dict):
        raise InputError("the message is not a JSON object")
    return message


def decode_change(key: bytes | None, value: bytes | None, source: str = DEFAULT_SOURCE) -> Change:
    """`source` is that of a record that names none."""
    if value is None:
        if key is None:
            raise InputError("a tombstone needs the record's name as its key")
        source, id = _key_name(key, source)
        return Delete(id, source)
    change = _change(read_object(value), source)
    if key and isinstance(change, Upsert | Delete) and _key_name(key, source) != (change.source, change.id):
        raise InputError("the key contradicts the value: it must be source:id, or absent")
    return change


def encode_change(change: Change) -> tuple[bytes | None, bytes]:
    """A change's key and value."""
    if isinstance(change, Settle):
        return None, b'{"op":"settle"}'
    if isinstance(change, Judge):  # one pair's judgements stay in order, and compaction spares its records
        judge = change.checked()
        given = {name: value for name, value in msgspec.structs.asdict(judge).items() if value}
        return "\t".join(sorted(judge.records)[:2]).encode(), msgspec.json.encode({"op": "judge", **given})
    key = record_name(change.source, change.id).encode()
    event: dict[str, object] = {"op": "delete", "source": change.source, "id": change.id}
    if isinstance(change, Upsert):
        event |= {"op": "upsert", "fields": change.fields}
        optional = (("keep", change.keep), ("former", change.former), ("entity", change.entity))
        event |= {name: value for name, value in optional if value}
    elif change.where:
        event["where"] = change.where
    if change.version is not None:
        event["version"] = change.version
    if change.time:
        event["time"] = checked_time(change.time)
    return key, msgspec.json.encode(event)


def _key_name(key: bytes, source: str) -> tuple[str, str]:
    try:
        return split_name(key.decode()) if b":" in key else (source, key.decode())
    except UnicodeDecodeError:
        raise InputError("the key is not UTF-8") from None


def _change(event: dict[str, Any], default_source: str) -> Change:
    op = event.get("op")
    if op == "settle":
        return Settle()
    if op == "judge":
        return judge_in(event)
    if op not in OPS:
        raise InputError('"op" must be "upsert", "delete", "judge" or "settle"')
    id, source, version = event.get("id"), event.get("source"), event.get("version")
    if id is None:
        raise InputError('the change has no "id"')
    id = str(id) if type(id) is int else id
    source = default_source if source is None else source
    record_name(source, id)
    if version is not None and (type(version) is not int or not -(2**63) <= version < 2**63):
        raise InputError('"version" must be a whole number of at most 64 bits')
    if op == "delete":
        if not isinstance(where := event.get("where") or {}, dict):
            raise InputError('"where" must be an object')
        return Delete(id, source, version, flatten(where) or None, _time(event))
    if not isinstance(event.get("fields"), dict):
        raise InputError('an upsert needs "fields", an object')
    keep, former = event.get("keep", False), event.get("former")
    if not (
        isinstance(keep, bool) or (isinstance(keep, list) and all(isinstance(name, str) for name in keep))
    ):
        raise InputError('"keep" must be a list of columns')
    if former is not None:
        record_name(source, former)
    entity = event.get("entity")
    entity = checked_entity(str(entity) if type(entity) is int else entity)
    return Upsert(id, flatten(event["fields"]), source, version, keep, former, _time(event), entity)


def judge_in(event: dict[str, Any]) -> Judge:
    records, verdict, by, replaces = map(event.get, ("records", "verdict", "by", "replaces"))
    return checked_judge(records, verdict, _time(event), by, replaces)


def _time(event: dict[str, Any]) -> datetime | None:
    if isinstance(time := event.get("time"), str):
        with suppress(ValueError):
            time = datetime.fromisoformat(time)
    return checked_time(time)
