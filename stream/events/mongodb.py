"""MongoDB's extended JSON, in which Debezium sends a document and its id."""

import base64
from contextlib import suppress
from decimal import Decimal
from typing import Any

from onefold.clustering.errors import InputError
from onefold.stream.events.connect import convert
from onefold.stream.events.native import read_json
from onefold.stream.events.values import MAX_DEPTH, plain

_WRAPPERS = {
    "$oid": str,
    "$numberLong": int,
    "$numberInt": int,
    "$numberDouble": float,
    "$numberDecimal": Decimal,
}


def read_document(text: str) -> Any:
    try:
        document = _unwrapped(read_json(text.encode()), 0)
    except (ValueError, TypeError, ArithmeticError):
        raise InputError("the document is not MongoDB's extended JSON") from None
    return document


def id_in(text: str) -> str:
    """The key holds the id as JSON: text is in quotes, and an ObjectId in a wrapper."""
    if text.startswith(('"', '{"$')):
        with suppress(InputError):
            id = read_document(text)
            return text if isinstance(id, dict) else str(plain(id))
    return text


def _unwrapped(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH + 2:  # a wrapper may hold another
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep")
    if isinstance(value, list):
        return [_unwrapped(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    for wrapper in value.keys() & _WRAPPERS.keys():
        return _WRAPPERS[wrapper](value[wrapper])
    if "$date" in value:
        return convert(_unwrapped(value["$date"], depth + 1), "timestamp")
    if isinstance(value.get("$binary"), str):
        return base64.b64decode(value["$binary"])
    return {name: _unwrapped(item, depth + 1) for name, item in value.items()}
