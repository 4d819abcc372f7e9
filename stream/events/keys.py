"""The keys of Debezium's events, and the record ids that they and the rows give."""

import re
from collections.abc import Mapping
from decimal import Decimal
from hashlib import blake2b
from typing import Any, Protocol

import msgspec

from onefold.clustering.errors import InputError
from onefold.clustering.steps import Fields
from onefold.stream.events import mongodb
from onefold.stream.events.connect import Payload, read_payload
from onefold.stream.events.registry import Registry
from onefold.stream.events.values import plain

BARE = ""  # the column of a key that is only a value
ROUTED = "__dbz__"  # begins the column by which routed tables' keys stay apart

_STRUCT = re.compile(r"Struct\{(\w+=.*)\}", re.DOTALL)
_read_exactly = msgspec.json.Decoder(float_hook=Decimal).decode


class Row(msgspec.Struct, array_like=True, frozen=True):
    id: str
    key: Fields  # its key's columns, as its record holds them


GONE = Row("", {})


class KnownIds(Protocol):
    """For each key's digest, its row as it last was."""

    def find(self, key: bytes) -> Row | None: ...

    def put(self, key: bytes, row: Row) -> None: ...

    def remove(self, key: bytes) -> None: ...


class IdsInMemory(dict[bytes, Row]):
    def find(self, key: bytes) -> Row | None:
        return self.get(key)

    def put(self, key: bytes, row: Row) -> None:
        self[key] = row

    def remove(self, key: bytes) -> None:
        self.pop(key, None)


def read_key(raw: bytes | None, registry: Registry | None) -> Payload:
    """Its data is its columns, and empty if there is no key."""
    try:
        data, types = read_payload(raw, registry)
    except InputError:
        if not raw or raw[:1] in b"{\0":
            raise
        data, types = _text(raw), None  # as Connect's StringConverter writes it
    if isinstance(data, float | bool) and raw:
        data = _text(raw)
    if isinstance(data, str) and (struct := _STRUCT.fullmatch(data)):
        data = dict(column.split("=", 1) for column in re.split(r",(?=\w+=)", struct[1]))
    if isinstance(data, dict) and data.keys() == {"id"} and isinstance(data["id"], str):
        data = {"id": mongodb.id_in(data["id"])}
    return Payload(
        data if isinstance(data, dict) else {BARE: data} if isinstance(data, str | int) else {}, types
    )


def _text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise InputError("the key is not UTF-8") from None


def read_header(raw: bytes | None) -> dict[str, Any]:
    """A key in a header, which has a converter of its own: no schema, and decimals as bare numbers."""
    try:
        data = _read_exactly(raw or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, ArithmeticError):
        return {}
    if isinstance(data, dict) and data.keys() == {"schema", "payload"}:
        data = data["payload"]
    return data if isinstance(data, dict) else {}


def in_form_of(value: Any, model: Any) -> Any:
    """A header's value as the key's own column would have it: 13.5 is 13.50 at a scale of two."""
    if not isinstance(value, int | Decimal) or isinstance(value, bool):
        return value
    if isinstance(model, Decimal) and abs(Decimal(value).adjusted()) < 1_000:
        return Decimal(f"{Decimal(value):.{max(0, -int(model.as_tuple().exponent))}f}")
    return float(value) if isinstance(value, Decimal) else value


def joined(columns: Mapping[str, Any]) -> str:
    """The columns of a composite id are taken by name, and joined by bars."""
    parts = [str(plain(value)) for _, value in sorted(columns.items())]
    if len(parts) > 1:
        parts = [part.replace("\\", "\\\\").replace("|", "\\|") for part in parts]
    return "|".join(parts)


def digest(columns: Mapping[str, Any]) -> bytes:
    return blake2b(joined(columns).encode(), digest_size=16).digest()
