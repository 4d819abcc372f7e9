"""Typed values from databases, spreadsheets and frames, as the text or numbers that a record holds."""

import base64
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import MAX_FIELDS, check_size
from onefold.clustering.steps import Fields

MAX_DEPTH = 16

_TEXT = frozenset({str})


def plain(value: Any) -> Any:
    match value:
        case None | str() | bool():
            return value
        case int():
            return value if -(2**63) <= value < 2**63 else str(value)
        case float():
            return (
                None if value != value else int(value) if value.is_integer() and abs(value) < 2**53 else value
            )
        case datetime():
            return value.date().isoformat() if value.time() == time() else value.isoformat()
        case date() | time():
            return value.isoformat()
        case Decimal():
            return f"{value:f}"
        case bytes():
            return base64.b64encode(value).decode()
        case timedelta():
            return value.total_seconds()
    return str(value)


def time_at(milliseconds: object) -> datetime | None:
    """Since 1970; None for what can be no change's time."""
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 1e14:
        return datetime.fromtimestamp(round(milliseconds) / 1000, UTC)
    return None


def text_of(cell: Any) -> str:
    value = plain(cell)
    return "" if value is None else str(value).strip()


def flatten(row: dict[str, Any]) -> Fields:
    """`{"home": {"city": ...}}` is the column `home.city`. Whatever lies within a list is a list."""
    if _TEXT.issuperset(map(type, row.values())):
        return dict(row)
    fields: Fields = {}
    for name, value in row.items():
        if type(value) is str:
            fields[name] = value
        else:
            _flatten(fields, name, value, 1, False)
    return fields


def _flatten(fields: Fields, name: str, value: Any, depth: int, listed: bool) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the message is nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        if len(name) > 1_000:  # or a long name over many short ones would be copied for each
            raise InputError("the name of a nested field is longer than 1,000 characters")
        for inner, item in value.items():
            _flatten(fields, f"{name}.{inner}", item, depth + 1, listed)
            if len(fields) > MAX_FIELDS:
                check_size(fields)
    elif isinstance(value, list | tuple):
        for item in value:
            _flatten(fields, name, item, depth + 1, True)
    elif name not in fields:
        fields[name] = [plain(value)] if listed else plain(value)
    elif isinstance(items := fields[name], list):
        items.append(plain(value))
    else:
        fields[name] = [items, plain(value)]
