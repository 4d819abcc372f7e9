"""Debezium's change events, in its envelope or flattened by `ExtractNewRecordState`."""

import base64
import hashlib
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Source
from onefold.clustering.errors import InputError, OnefoldError
from onefold.clustering.records.changes import Change, Delete, Upsert, check_size, record_name
from onefold.clustering.records.columns import column_key, columns_of
from onefold.stream.events import keys, mongodb
from onefold.stream.events.connect import Types, convert, read_payload
from onefold.stream.events.registry import Registry
from onefold.stream.events.values import flatten, time_at


class TruncateError(OnefoldError):
    """A table was truncated, and there is no policy for that."""


class RowEvent(NamedTuple):
    op: str  # "u" for any upsert, "d", "t" for a truncate or "m" for a logical message
    before: dict[str, Any]  # empty if it was not sent
    after: dict[str, Any]
    is_tombstone: bool = False


class Debezium:
    def __init__(
        self, config: Config, source: str, flat: bool, registry: Registry | None, known: keys.KnownIds
    ) -> None:
        self._source, self._flat, self._registry, self._known = source, flat, registry, known
        self._settings = config.sources.get(source, Source())
        fields = zip(config.fields.values(), columns_of(config, source), strict=True)
        self._dates = {column for field, columns in fields if field.kind == "date" for column in columns}
        self._unavailable = _placeholders(self._settings.unavailable)

    def __call__(
        self, key: bytes | None, value: bytes | None, headers: Mapping[str, bytes | None]
    ) -> list[Change]:
        data, types = read_payload(value, self._registry)
        if data is not None and not isinstance(data, dict):
            raise InputError("the event is not an object")
        event = (
            RowEvent("d", {}, {}, True)
            if data is None
            else _flattened(data)
            if self._flat
            else _enveloped(data)
        )
        if event.op == "t" and self._settings.truncate == "stop":
            raise TruncateError(
                f"the table of {self._source} was truncated, which does not say what records went. "
                f'Send deletes for them, and set sources.{self._source}.truncate = "ignore" to go on'
            )
        if event.op in ("t", "m"):
            return []
        columns, key_types = keys.read_key(key, self._registry)
        keyed = self._converted(columns, key_types)
        if id := self._id(keyed, self._settings.id or list(keyed)):
            other = headers.get("__debezium.newkey" if event.op == "d" else "__debezium.oldkey")
            changes = self._by_key(event, types, id, keyed, self._other_id(other, keyed, key_types))
        else:
            changes = self._by_row(event, types, keyed, is_rekeyed="__debezium.newkey" in headers)
        time = _time_of(data or {}, self._flat)
        return [replace(change, time=time) for change in changes] if time else changes

    def _by_key(
        self, event: RowEvent, types: Types, id: str, key: dict[str, Any], other: str | None
    ) -> list[Change]:
        """A changed key is a delete and a create, which may lack values that only the old row has."""
        other = other if other != id else None
        if event.op == "d":
            heir = [Upsert(other, {}, self._source, keep=True, former=id)] if other else []
            return [*heir, Delete(id, self._source)]
        own = self._settings.id or [name or "id" for name in key if not name.startswith(keys.ROUTED)]
        return [self._upsert(id, event.after, types, own, other)]

    def _by_row(self, event: RowEvent, types: Types, key: dict[str, Any], is_rekeyed: bool) -> list[Change]:
        """The id is not in the key. A delete may not say it, so the id that each key last had is kept."""
        columns, digest, is_delete = self._settings.id or ["id"], keys.digest(key), event.op == "d"
        old = self._known.find(digest) if key else None
        # Where a table has a key, `before` may hold 0 or "" in place of all other values.
        if old is None and (not key or all(self._value(c, event.before.get(c), types) for c in columns)):
            old = self._row(event.before, types, columns, key)
        new = keys.GONE if is_delete else self._row(event.after, types, columns, key)
        if new is None or (is_delete and old is None):
            raise InputError(self._why_no_id(is_delete=is_delete and bool(key)))

        changes: list[Change] = []
        former = old.id if old and old.id != new.id else ""
        if new.id:
            changes.append(self._upsert(new.id, event.after, types, columns, former or None))
        if old and former and not is_rekeyed:  # under a new key the row goes on, with its id
            changes.append(
                Delete(former, self._source, where=old.key or None)
            )  # another row may have it by now
        if key and event.is_tombstone:
            self._known.remove(digest)
        elif key and self._known.find(digest) != new:
            self._known.put(digest, new)
        return changes

    def _row(
        self, row: dict[str, Any], types: Types, columns: list[str], key: Iterable[str]
    ) -> keys.Row | None:
        id = self._id(self._converted({name: row.get(name) for name in columns}, types), columns)
        own = self._converted({name: row[name] for name in key if name in row}, types)
        return None if id is None else keys.Row(id, flatten(own))

    def _why_no_id(self, is_delete: bool) -> str:
        setting = f"sources.{self._source}.id"
        if is_delete:
            return f"the delete does not hold the columns of {setting}, and no row with its key has been read"
        if self._settings.id:
            return f"the event has no value in a column of {setting}"
        return f"the event has no id; name the columns that identify a row in {setting}"

    def _upsert(
        self, id: str, row: dict[str, Any], types: Types, id_columns: list[str], former: str | None
    ) -> Upsert:
        keep = [name for name, value in row.items() if value in self._unavailable]
        skipped = {*keep, *(id_columns if len(id_columns) == 1 else ())}
        fields = flatten(self._converted({name: v for name, v in row.items() if name not in skipped}, types))
        check_size(fields)  # before its id is noted
        return Upsert(id, fields, self._source, keep=keep or False, former=former)

    def _converted(self, row: dict[str, Any], types: Types) -> dict[str, Any]:
        return {name: self._value(name, value, types) for name, value in row.items()}

    def _value(self, name: str, value: Any, types: Types) -> Any:
        if type := self._settings.types.get(name or "id") or (types and types.get(name)):
            return convert(value, type)
        if (
            types is None
            and isinstance(value, int)
            and abs(value) < 200_000
            and column_key(name) in self._dates
        ):
            return convert(value, "date")  # with no schema, the only unit that gives a date this number
        return value

    def _id(self, values: dict[str, Any], columns: list[str]) -> str | None:
        if not columns or any(values.get(column) is None for column in columns):
            return None
        record_name(self._source, id := keys.joined({column: values[column] for column in columns}))
        return id

    def _other_id(self, header: bytes | None, key: dict[str, Any], types: Types) -> str | None:
        """That of the other half of a change of key. The header lacks the column of a routed table."""
        if not (other := keys.read_header(header)):
            return None
        if keys.BARE in key and len(other) == 1:
            other = dict.fromkeys(key, *other.values())
        try:
            values = {
                name: keys.in_form_of(self._value(name, v, types), key.get(name)) for name, v in other.items()
            }
            return self._id(key | values, self._settings.id or list(key))
        except InputError:
            return None


def _time_of(event: dict[str, Any], is_flat: bool) -> datetime | None:
    """When the database committed it."""
    if is_flat:
        return time_at(event.get("__source_ts_ms"))
    return time_at(event["source"].get("ts_ms")) if isinstance(event.get("source"), dict) else None


def _placeholders(text: str) -> tuple[object, ...]:
    """An unchanged large value is sent as a placeholder, in the shape of its column."""
    raw = bytes.fromhex(text[4:]) if text.startswith("hex:") else text.encode()
    as_uuid = str(uuid.UUID(bytes=hashlib.md5(raw, usedforsecurity=False).digest(), version=3))
    hstore = {text: text}
    as_bytes = (raw, base64.b64encode(raw).decode())
    return text, *as_bytes, [text], [*raw], [as_uuid], hstore, msgspec.json.encode(hstore).decode()


def _enveloped(event: dict[str, Any]) -> RowEvent:
    op, before, after = event.get("op"), _row(event.get("before")), _row(event.get("after"))
    if op not in ("c", "r", "u", "d", "t", "m"):
        raise InputError(
            'the event has no "op" of Debezium\'s; if it is flattened, use the format debezium-flat'
        )
    if op in ("d", "t", "m"):
        return RowEvent(op, before or {}, {})
    if after is None:
        advice = "; use capture.mode=change_streams_update_full" if "updateDescription" in event else ""
        raise InputError(f'the event has no row in "after"{advice}')
    return RowEvent("u", before or {}, after)


def _row(sent: Any) -> dict[str, Any] | None:
    if isinstance(sent, str) and isinstance(sent := mongodb.read_document(sent), dict):
        sent.pop("_id", None)  # the key has it
    return sent if isinstance(sent, dict) else None


def _flattened(event: dict[str, Any]) -> RowEvent:
    """The transform drops truncates and logical messages; but one that is told to pass them on may not."""
    if isinstance(event.get("source"), dict) and event.get("op") in ("t", "m"):
        return RowEvent(event["op"], {}, {})
    if {"op", "before", "after", "source"} <= event.keys():
        raise InputError("the event is in an envelope; use the format debezium")
    row = {name: value for name, value in event.items() if not name.startswith("__")}
    if event.get("__op") in ("t", "m"):
        return RowEvent(event["__op"], {}, {})
    is_deleted = event.get("__deleted") in ("true", True) or event.get("__op") == "d"
    return RowEvent("d", row, {}) if is_deleted else RowEvent("u", {}, row)
