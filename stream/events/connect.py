"""Kafka Connect's framing and logical types, as its JSON and Avro converters write them."""

import base64
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from onefold.clustering.errors import InputError
from onefold.stream.events.native import read_json
from onefold.stream.events.registry import Registry

# The unit of each way of counting time from 1970, in microseconds.
_UNITS = {"date": 86_400_000_000, "timestamp": 1_000, "microtimestamp": 1, "nanotimestamp": 0.001}
_DECIMAL = re.compile(r"decimal\((\d{1,3})\)")
_EPOCH = datetime(1970, 1, 1)


# The logical types of a row's columns or of their items, as in `sources.NAME.types`; None with no schema.
Types: TypeAlias = dict[str, str] | None


class Payload(NamedTuple):
    data: Any
    types: Types


def read_payload(raw: bytes | None, registry: Registry | None) -> Payload:
    """A key or a value, with or without its schema."""
    if raw is None:
        return Payload(None, None)
    if raw[:1] == b"\0":
        if registry is None:
            raise InputError("the message looks like Avro; set kafka.registry_url to read it")
        data, schema, named = registry.read(raw)
        return Payload(data, _avro_types(schema, named))
    data = read_json(raw)
    # A table may have columns called schema and payload; a wrapper's schema is null or has a type.
    if isinstance(data, dict) and data.keys() == {"schema", "payload"}:
        schema = data["schema"]
        if schema is None or (isinstance(schema, dict) and "type" in schema):
            return Payload(data["payload"], schema and _json_types(schema))
    return Payload(data, None)


def _logical(name: object, parameters: object) -> str | None:
    if not isinstance(name, str) or not name.startswith(("io.debezium.", "org.apache.kafka.connect.data.")):
        return None
    kind = name.rpartition(".")[2].lower()
    if kind == "decimal" and isinstance(parameters, dict):
        return f"decimal({parameters.get('scale', 0)})"
    return kind if kind in _UNITS or kind == "variablescaledecimal" else None


def _json_types(schema: dict[str, Any]) -> dict[str, str]:
    try:
        fields = {field["field"]: field for field in schema.get("fields", ())}
        if "op" in fields and "after" in fields and "fields" in fields["after"]:
            return _json_types(fields["after"])
        items = {name: field.get("items", field) for name, field in fields.items()}
        found = {name: _logical(item.get("name"), item.get("parameters")) for name, item in items.items()}
    except (TypeError, KeyError, AttributeError):
        raise InputError("the message's schema is not one of Kafka Connect's") from None
    return {name: kind for name, kind in found.items() if kind}


def _avro_types(schema: Any, named: dict[str, Any]) -> dict[str, str]:
    def defined(type: Any) -> dict[str, Any]:
        """A type is defined once, and then referred to by name."""
        choices = (
            named.get(t) if isinstance(t, str) else t for t in (type if isinstance(type, list) else [type])
        )
        found = next((choice for choice in choices if isinstance(choice, dict)), {})
        return defined(found["items"]) if "items" in found else found

    fields = {field["name"]: defined(field["type"]) for field in defined(schema).get("fields", ())}
    if "op" in fields and "after" in fields:
        fields = {field["name"]: defined(field["type"]) for field in fields["after"].get("fields", ())}
    found = {name: _logical(t.get("connect.name"), t.get("connect.parameters")) for name, t in fields.items()}
    return {name: kind for name, kind in found.items() if kind}


def convert(value: Any, type: str) -> Any:
    """A value that a converter has already made readable stays as it is."""
    if isinstance(value, list):
        return [item if isinstance(item, list) else convert(item, type) for item in value]
    try:
        if type in _UNITS and isinstance(value, int):
            return _EPOCH + timedelta(microseconds=value * _UNITS[type])
        if type == "variablescaledecimal" and isinstance(value, dict):
            return _decimal(value["value"], value["scale"])
        if (found := _DECIMAL.fullmatch(type)) and isinstance(value, str | bytes):
            return _decimal(value, int(found[1]))
    except OverflowError:  # PostgreSQL's infinity
        return None
    except (ValueError, TypeError, KeyError, ArithmeticError):
        raise InputError(f"a value is not the {type} that its column should hold") from None
    return value


def _decimal(unscaled: str | bytes, scale: int) -> Decimal:
    raw = base64.b64decode(unscaled, validate=True) if isinstance(unscaled, str) else unscaled
    if len(raw) > 500 or abs(scale) > 1_000:
        raise ValueError
    return Decimal(f"{int.from_bytes(raw, signed=True)}E{-scale}")
