"""A table's row as an upsert."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from clustering.errors import InputError, suggest
from clustering.records.changes import Upsert, record_name
from clustering.records.columns import column_key
from stream.formats.values import flatten, plain


class RowReader:
    """Rows with no id are numbered, on from one table to the next of the same source."""

    def __init__(self, id_column: str | None) -> None:
        self._id_column = id_column
        self._numbers: dict[str, Iterator[int]] = {}

    def __call__(self, row: dict[str, Any], source: str) -> Upsert:
        columns = {column_key(name): name for name in row}
        id_column = columns.get(column_key(self._id_column or "id"))
        if self._id_column and not id_column:
            raise InputError(f"there is no column {self._id_column!r}; {suggest(self._id_column, row)}")
        id = _text(row.pop(id_column)) if id_column else str(next(self._numbers.setdefault(source, count(1))))
        source = _text(row.pop(columns.get("source", ""), None)) or source
        record_name(source, id)
        return Upsert(id, flatten(row), source)


def _text(cell: Any) -> str:
    value = plain(cell)
    return "" if value is None else str(value).strip()
