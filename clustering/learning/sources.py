"""Finds the columns that sources call by different names, from the likeness of their values."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from clustering.records.changes import Upsert
from clustering.records.columns import column_key
from clustering.records.kinds import as_text

_ALIKE = 0.5
_VALUES = 2_000


def map_columns(records: Iterable[Upsert]) -> dict[str, dict[str, str]]:
    """For each source that needs it: its own column, and the earlier source's that it stands for."""
    values: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for name, raw in record.fields.items():
            if len(column := values[record.source][name]) < _VALUES and not isinstance(raw, list):
                column.append(as_text(raw))
    known: dict[str, tuple[str, dict[str, float]]] = {}
    mapping: dict[str, dict[str, str]] = defaultdict(dict)
    for source in sorted(values):
        own = {column_key(name): (name, _trigrams(column)) for name, column in values[source].items()}
        candidates = sorted(
            (
                -sum(weight * known[theirs][1].get(gram, 0) for gram, weight in own[ours][1].items()),
                ours,
                theirs,
            )
            for ours in own.keys() - known.keys()
            for theirs in known.keys() - own.keys()
        )
        for unlikeness, ours, theirs in candidates:
            if -unlikeness >= _ALIKE and ours in own and known[theirs][0] not in mapping[source].values():
                mapping[source][own.pop(ours)[0]] = known[theirs][0]
        known = own | known
    return {source: columns for source, columns in mapping.items() if columns}


def _trigrams(values: list[str]) -> dict[str, float]:
    counts = Counter(
        padded[at : at + 3] for value in values for padded in [f" {value} "] for at in range(len(value))
    )
    total = math.sqrt(counts.total())
    return {gram: math.sqrt(count) / total for gram, count in counts.items()}
