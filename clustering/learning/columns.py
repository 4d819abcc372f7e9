"""Chooses the fields: one for each column, less ids, empty columns and columns that repeat others."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

from msgspec import convert, to_builtins
from msgspec.structs import replace

from clustering.config.schema import Field
from clustering.learning.kinds import infer_field
from clustering.records.columns import column_key
from clustering.records.kinds import as_text
from clustering.records.text import words
from clustering.steps import Fields

ROWS = 2_000  # are enough to tell a column's kind

_UUID = re.compile(r"\{?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?")
_COUNTER = re.compile(r"(\D*)(\d{1,15})")
_AXES = (("lat", "lon"), ("lat", "lng"), ("lat", "long"), ("latitude", "longitude"))
_NEARLY_ALWAYS = 0.9


def choose_fields(
    rows: Sequence[Fields], population: int, given: Mapping[str, Field]
) -> tuple[dict[str, Field], dict[str, str]]:
    """The fields, and for each column why it is, or is not, one. The rows are a sample of `population`."""
    rows = rows[:ROWS]
    names = {column_key(name): name for name in given}
    taken = {column_key(column) for field in given.values() for column in field.columns}
    columns: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for index, row in enumerate(rows):
        for name, raw in row.items():
            name = names.setdefault(column_key(name), name)
            if items := [
                text for item in (raw if isinstance(raw, list) else [raw]) if (text := as_text(item))
            ]:
                columns[name][index] = items
    fields: dict[str, Field] = {}
    reasons: dict[str, str] = {}
    for name in sorted(names.values(), key=lambda name: name not in given):
        values = [item for items in columns[name].values() for item in items]
        if name in given:
            fields[name], reasons[name] = given[name], "as configured"
            if (
                given[name].kind == "text"
                and given[name].compare is None
                and values
                and not given[name].columns
            ):
                inferred, reasons[name] = infer_field(name, values)
                fields[name] = convert(to_builtins(inferred) | to_builtins(given[name]), Field)
        elif column_key(name) in taken:
            reasons[name] = "a part of a configured field"
        elif not values:
            reasons[name] = "left out: it is empty"
        elif _is_id(values, len(rows), population):
            reasons[name] = "left out: it numbers the rows"
        else:
            fields[name], reasons[name] = infer_field(name, values)
    _join_coordinates(fields, reasons, names)
    tokens = {
        name: {i: set(words(" ".join(items))) for i, items in columns[name].items()}
        for name in fields
        if name not in given
    }
    _drop_repeats(fields, reasons, tokens)
    return fields, reasons


def _is_id(values: list[str], rows: int, population: int) -> bool:
    """Unique, and a UUID or a counter. Other unique codes may be evidence; learning will tell."""
    if len(values) < max(rows * _NEARLY_ALWAYS, 3) or len(set(values)) < len(values):
        return False
    if all(map(_UUID.fullmatch, values)):
        return True
    counters = [found for value in values if (found := _COUNTER.fullmatch(value))]
    if len(counters) < len(values) or len({found[1] for found in counters}) > 5:
        return False
    numbers = [int(found[2]) for found in counters]
    return max(numbers) - min(numbers) <= 20 * population


def _join_coordinates(fields: dict[str, Field], reasons: dict[str, str], names: dict[str, str]) -> None:
    for axes in _AXES:
        pair = [names.get(axis, "") for axis in axes]
        if all(name in fields and fields[name].kind in ("number", "code") for name in pair):
            fields[pair[0]] = Field(kind="coordinates", columns=pair)
            del fields[pair[1]]
            reasons[pair[0]], reasons[pair[1]] = f"with {pair[1]}, it is a point", f"a part of {pair[0]}"


def _drop_repeats(
    fields: dict[str, Field], reasons: dict[str, str], tokens: dict[str, dict[int, set[str]]]
) -> None:
    """A column that holds other columns' words keeps only the words that it adds, if it adds any."""
    parts: dict[str, list[str]] = defaultdict(list)
    for whole, part in permutations(tokens, 2):
        small, large = tokens[part], tokens[whole]
        within = sum(1 for row, found in small.items() if row in large and found <= large[row])
        if len(small) >= max(5, len(large) / 2) and within >= _NEARLY_ALWAYS * len(small):
            parts[whole].append(part)
    sizes = {name: (sum(map(len, found.values())), -at) for at, (name, found) in enumerate(tokens.items())}
    for whole in sorted(parts, key=sizes.__getitem__):  # of two equal columns, the later goes
        # Of the columns that it holds, those that hold none of the others.
        inside = [part for part in parts[whole] if part in fields]
        held = [a for a in inside if not any(b in parts[a] and a not in parts[b] for b in inside)]
        if not held:
            continue
        rest = [
            found.difference(*(tokens[p].get(row, ()) for p in held)) for row, found in tokens[whole].items()
        ]
        if sum(map(bool, rest)) <= (1 - _NEARLY_ALWAYS) * len(rest):
            del fields[whole]
            reasons[whole] = f"left out: it repeats {' and '.join(held)}"
        elif fields[whole].kind in ("text", "person", "organisation", "address"):
            fields[whole] = replace(fields[whole], without=held)
            reasons[whole] += f"; it counts for what it adds to {' and '.join(held)}"
    for name in tokens.keys() & fields.keys():  # a part may have been left out since
        fields[name] = replace(
            fields[name], without=[part for part in fields[name].without if part in fields]
        )
