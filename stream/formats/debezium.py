"""Debezium's change events, in its envelope or flattened by `ExtractNewRecordState`."""

import base64
import hashlib
import uuid
from collections.abc import Mapping
from typing import Any

from clustering.config.schema import Config, Source
from clustering.errors import InputError, OnefoldError
from clustering.records.changes import Change, Delete, Upsert, record_name
from clustering.records.columns import column_key, columns_of
from stream.formats.connect import Payload, convert, read_payload
from stream.formats.registry import Registry
from stream.formats.values import flatten, plain


class TruncateError(OnefoldError):
    """A table was truncated, and there is no policy for that."""


class Debezium:
    def __init__(self, config: Config, source: str, flat: bool, registry: Registry | None) -> None:
        self._source, self._flat, self._registry = source, flat, registry
        self._settings = config.sources.get(source, Source())
        fields = zip(config.fields.values(), columns_of(config, source), strict=True)
        self._dates = {column for field, columns in fields if field.kind == "date" for column in columns}
        # An unchanged large value is sent as a placeholder, in the shape of its column.
        text = self._settings.unavailable
        raw = bytes.fromhex(text[4:]) if text.startswith("hex:") else text.encode()
        as_uuid = str(uuid.UUID(bytes=hashlib.md5(raw, usedforsecurity=False).digest(), version=3))
        self._unavailable = (
            text,
            raw,
            base64.b64encode(raw).decode(),
            [text],
            [*raw],
            [as_uuid],
            {text: text},
        )

    def __call__(
        self, key: bytes | None, value: bytes | None, headers: Mapping[str, bytes | None]
    ) -> list[Change]:
        event = read_payload(value, self._registry)
        if event.data is not None and not isinstance(event.data, dict):
            raise InputError("the event is not an object")
        op, row = self._flattened(event.data) if self._flat else self._enveloped(event.data)
        if op == "t" and self._settings.truncate == "stop":
            raise TruncateError(
                f"the table of {self._source} was truncated, which does not say what records went. "
                f'Send deletes for them, and set sources.{self._source}.truncate = "ignore" to go on'
            )
        if op in ("t", "m"):
            return []
        # A configured id is read from the row first, since the key may be of other columns.
        keyed, rowed = read_payload(key, self._registry), Payload(row, event.types)
        id, columns = self._id(*((rowed, keyed) if self._settings.id else (keyed, rowed)))
        if op == "d":
            # A changed key is a delete and a create, which may lack values that only the old row has.
            new = self._other_key(headers.get("__debezium.newkey"), keyed)
            heir = [Upsert(new, {}, self._source, keep=True, former=id)] if new and new != id else []
            return [*heir, Delete(id, self._source)]
        if not isinstance(row, dict):
            raise InputError('the event has no row in "after"')
        keep = [name for name, value in row.items() if value in self._unavailable]
        skipped = {*keep, *(columns if len(columns) == 1 else ())}
        fields = flatten(
            {name: self._value(name, v, event.types) for name, v in row.items() if name not in skipped}
        )
        former = self._other_key(headers.get("__debezium.oldkey"), keyed)
        return [Upsert(id, fields, self._source, keep=keep or False, former=former)]

    def _enveloped(self, event: dict[str, Any] | None) -> tuple[str, Any]:
        if event is None:
            return "d", None
        op = event.get("op")
        if op not in ("c", "r", "u", "d", "t", "m"):
            raise InputError(
                'the event has no "op" of Debezium\'s; if it is flattened, use the format debezium-flat'
            )
        return op, event.get("before" if op == "d" else "after")

    def _flattened(self, event: dict[str, Any] | None) -> tuple[str, Any]:
        if event is None:
            return "d", None
        if {"op", "before", "after", "source"} <= event.keys():
            raise InputError("the event is in an envelope; use the format debezium")
        deleted = event.get("__deleted") in ("true", True) or event.get("__op") == "d"
        return "d" if deleted else "u", {name: v for name, v in event.items() if not name.startswith("__")}

    def _value(self, name: str, value: Any, types: dict[str, str]) -> Any:
        if type := self._settings.types.get(name) or types.get(name):
            return convert(value, type)
        if isinstance(value, int) and abs(value) < 200_000 and column_key(name) in self._dates:
            return convert(value, "date")  # with no schema, the only unit that gives a date this number
        return value

    def _id(self, *candidates: Payload) -> tuple[str, list[str]]:
        """The id, and its columns. Those of a composite key are taken by name, and joined by bars."""
        for payload in candidates:
            data = payload.data
            if isinstance(data, str | int):  # a key that `ExtractField` has reduced to its one column
                data = dict.fromkeys(self._settings.id[:1] or ["id"], data)
            if not isinstance(data, dict):
                continue
            is_key = payload is candidates[0] and not self._settings.id
            own = [column for column in data if not column.startswith("__dbz__")] if is_key else ["id"]
            columns = sorted(self._settings.id or own)
            if columns and all(data.get(column) is not None for column in columns):
                parts = [str(plain(self._value(column, data[column], payload.types))) for column in columns]
                if len(parts) > 1:
                    parts = [part.replace("\\", "\\\\").replace("|", "\\|") for part in parts]
                record_name(self._source, id := "|".join(parts))
                return id, columns
        raise InputError(
            f"the event has no key; name the columns that identify a row in sources.{self._source}.id"
        )

    def _other_key(self, header: bytes | None, key: Payload) -> str | None:
        """Headers have a converter of their own, which writes no schema; the key's serves."""
        try:
            return self._id(Payload(read_payload(header, None).data, key.types))[0] if header else None
        except InputError:
            return None
