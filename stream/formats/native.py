"""Onefold's own change events, as JSON."""

from typing import Any

import msgspec

from clustering.errors import InputError
from clustering.records.changes import DEFAULT_SOURCE, Change, Delete, Settle, Upsert, record_name, split_name
from clustering.steps import Fields

MAX_MESSAGE_BYTES = 1_000_000
MAX_DEPTH = 16


def read_object(value: bytes) -> dict[str, Any]:
    """A message's JSON object."""
    if len(value) > MAX_MESSAGE_BYTES:
        raise InputError(
            f"the message is too large: {len(value)} bytes, over the limit of {MAX_MESSAGE_BYTES}"
        )
    try:
        message = msgspec.json.decode(value.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("the message is not UTF-8") from None
    except RecursionError:
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep") from None
    except msgspec.DecodeError as error:
        raise InputError(f"the message is not JSON: {error}") from None
    if not isinstance(message, dict):
        raise InputError("the message is not a JSON object")
    return message


def decode_change(key: bytes | None, value: bytes | None) -> Change:
    if value is None:
        if key is None:
            raise InputError("a tombstone needs the record's name as its key")
        source, id = _key_name(key)
        return Delete(id, source)
    change = _change(read_object(value))
    if key and not isinstance(change, Settle) and _key_name(key) != (change.source, change.id):
        raise InputError("the key contradicts the value: it must be source:id, or absent")
    return change


def encode_change(change: Change) -> tuple[bytes | None, bytes]:
    """A change's key and value."""
    if isinstance(change, Settle):
        return None, b'{"op":"settle"}'
    key = record_name(change.source, change.id).encode()
    event: dict[str, object] = {"op": "delete", "source": change.source, "id": change.id}
    if isinstance(change, Upsert):
        event |= {"op": "upsert", "fields": change.fields}
    if change.version is not None:
        event["version"] = change.version
    return key, msgspec.json.encode(event)


def _key_name(key: bytes) -> tuple[str, str]:
    try:
        return split_name(key.decode())
    except UnicodeDecodeError:
        raise InputError("the key is not UTF-8") from None


def _change(event: dict[str, Any]) -> Change:
    op = event.get("op")
    if op == "settle":
        return Settle()
    if op not in ("upsert", "delete"):
        raise InputError('"op" must be "upsert", "delete" or "settle"')
    id, source, version = event.get("id"), event.get("source"), event.get("version")
    if id is None:
        raise InputError('the change has no "id"')
    id = str(id) if type(id) is int else id
    source = DEFAULT_SOURCE if source is None else source
    record_name(source, id)
    if version is not None and (type(version) is not int or not -(2**63) <= version < 2**63):
        raise InputError('"version" must be a whole number of at most 64 bits')
    if op == "delete":
        return Delete(id, source, version)
    if not isinstance(event.get("fields"), dict):
        raise InputError('an upsert needs "fields", an object')
    fields: Fields = {}
    for name, value in event["fields"].items():
        _flatten(fields, name, value, 1)
    return Upsert(id, fields, source, version)


def _flatten(fields: Fields, name: str, value: Any, depth: int, listed: bool = False) -> None:
    """`{"home": {"city": ...}}` is the column `home.city`. Whatever lies within a list is a list."""
    if depth > MAX_DEPTH:
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        for inner, item in value.items():
            _flatten(fields, f"{name}.{inner}", item, depth + 1, listed)
    elif isinstance(value, list):
        for item in value:
            _flatten(fields, name, item, depth + 1, True)
    else:
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            value = str(value)
        if name not in fields:
            fields[name] = [value] if listed else value
        elif isinstance(items := fields[name], list):
            items.append(value)
        else:
            fields[name] = [items, value]
