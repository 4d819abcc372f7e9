"""A table's row as an upsert."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any

from onefold.clustering.errors import InputError, suggest
from onefold.clustering.records.changes import DEFAULT_SOURCE, Upsert, checked_entity, record_name
from onefold.clustering.records.columns import column_key
from onefold.clustering.values.normalise import as_text
from onefold.stream.events.values import flatten, text_of

ROW_NUMBER = "#"  # in place of a column of ids


class RowReader:
    """Rows with no id are numbered, on from one table to the next of the same source."""

    def __init__(
        self, id_column: str | None, source_column: str | None = None, entity_column: str | None = None
    ) -> None:
        self._entity_column = entity_column
        self._id_column, self._source_column = id_column, source_column
        self._numbers: dict[str, Iterator[int]] = {}
        self.lacked_id = False  # the last row did, and nobody had asked for row numbers

    def __call__(self, row: dict[str, Any], source: str | None) -> Upsert:
        """If the table's `source` is named, a column that happens to be called so is data."""
        entity = self._entity_of(row) if self._entity_column else None
        by_number = self._id_column == ROW_NUMBER and ROW_NUMBER not in row
        id = None if by_number else _take(row, self._id_column, "id")
        self.lacked_id = id is None and not by_number
        if id is None:
            id = str(next(self._numbers.setdefault(source or DEFAULT_SOURCE, count(1))))
        source = _take(row, self._source_column, None if source else "source") or source or DEFAULT_SOURCE
        record_name(source, id)
        return Upsert(id, flatten(row), source, entity=entity)

    def _entity_of(self, row: dict[str, Any]) -> str | None:
        """The column may also be that of the records' own ids."""
        is_also_the_id = column_key(self._entity_column or "") == column_key(self._id_column or "id")
        text = _take(dict(row) if is_also_the_id else row, self._entity_column, None)
        return checked_entity(text) if text and as_text(text) else None


def _take(row: dict[str, Any], named: str | None, default: str | None) -> str | None:
    wanted = named or default
    if wanted and (column := named if named in row else _column_among(wanted, *row)):
        return text_of(row.pop(column))
    if named:
        raise InputError(f"there is no column {named!r}; {suggest(named, row)}")
    return None


@lru_cache(maxsize=64)
def _column_among(wanted: str, *header: str) -> str | None:
    return {column_key(name): name for name in header}.get(column_key(wanted))
