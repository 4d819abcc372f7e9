"""Reads files as changes: a table's rows are upserts, and a `.jsonl` file holds change events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from clustering.errors import InputError, suggest
from clustering.records.changes import DEFAULT_SOURCE, MAX_FIELDS, Change, Upsert, record_name
from clustering.records.columns import column_key
from clustering.steps import Fields
from clustering.storage.store import Store
from stream.formats.native import MAX_MESSAGE_BYTES, decode_change, encode_change
from stream.formats.tables import read_rows

_EVENT_SUFFIXES = (".jsonl", ".ndjson")


class InputFile(NamedTuple):
    path: Path
    source: str = DEFAULT_SOURCE  # of a table's rows that name none

    @classmethod
    def parse(cls, argument: str) -> Self:
        """`FILE`, or `SOURCE=FILE`."""
        source, equals, path = argument.partition("=")
        return cls(Path(path), source) if equals and not Path(argument).exists() else cls(Path(argument))


@dataclass
class Survey:
    changes: int = 0
    columns: set[str] = field(default_factory=set)  # as `column_key` gives them
    replaced: int = 0  # rows whose record an earlier table holds too


class Inputs:
    """The changes in some files, in order. It can be read more than once."""

    def __init__(self, files: Sequence[InputFile], id_column: str | None = None) -> None:
        for file in files:
            if not file.path.is_file():
                raise InputError(f"{file.path}: there is no such file")
        self._files = files
        self._id_column = id_column

    def __iter__(self) -> Iterator[Change]:
        return (change for _, _, change in self._located())

    def survey(self) -> Survey:
        """Read everything once, so that a mistake is found before any change is applied."""
        survey = Survey()
        with Store() as scratch:
            seen = scratch.table(b"s", str, tuple[int, int])
            for index, line, change in self._located():
                survey.changes += 1
                if not isinstance(change, Upsert):
                    continue
                path = self._files[index].path
                survey.columns.update(map(column_key, change.fields))
                if len(change.fields) > MAX_FIELDS or len(encode_change(change)[1]) > MAX_MESSAGE_BYTES:
                    limits = f"{MAX_FIELDS} fields and {MAX_MESSAGE_BYTES} bytes"
                    raise InputError(f"{path}, line {line}: the record is over the limit of {limits}")
                if path.suffix.lower() not in _EVENT_SUFFIXES:
                    name = f"{change.source}:{change.id}"
                    if (earlier := seen.find(name)) and earlier[0] == index:
                        raise InputError(f"{path}, line {line}: the id repeats that of line {earlier[1]}")
                    survey.replaced += earlier is not None
                    seen.put(name, (index, line))
                    if survey.changes % 10_000 == 0:
                        scratch.commit()
        return survey

    def _located(self) -> Iterator[tuple[int, int, Change]]:
        row_numbers: dict[str, Iterator[int]] = {}
        for index, file in enumerate(self._files):
            if file.path.suffix.lower() in _EVENT_SUFFIXES:
                changes = _events(file.path)
            else:
                changes = self._upserts(file, row_numbers.setdefault(file.source, count(1)))
            yield from ((index, line, change) for line, change in changes)

    def _upserts(self, file: InputFile, row_numbers: Iterator[int]) -> Iterator[tuple[int, Change]]:
        columns = None
        for line, row in read_rows(file.path):
            if columns is None:
                columns = {column_key(name): name for name in row}
                id_column = columns.get(column_key(self._id_column or "id"))
                if self._id_column and not id_column:
                    fix = suggest(self._id_column, row)
                    raise InputError(f"{file.path} has no column {self._id_column!r}; {fix}")
            id = row.pop(id_column).strip() if id_column else str(next(row_numbers))
            source = row.pop(columns.get("source", ""), "").strip() or file.source
            try:
                record_name(source, id)
            except InputError as error:
                raise InputError(f"{file.path}, line {line}: {error}") from None
            fields: Fields = {**row}
            yield line, Upsert(id, fields, source)


def _events(path: Path) -> Iterator[tuple[int, Change]]:
    with path.open("rb") as file:
        for line, text in enumerate(iter(lambda: file.readline(MAX_MESSAGE_BYTES + 1), b""), start=1):
            if text.strip():
                try:
                    yield line, decode_change(None, text)
                except InputError as error:
                    raise InputError(f"{path}, line {line}: {error}") from None
