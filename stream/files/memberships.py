"""The `id,source,entity` file."""

import csv
import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import DEFAULT_SOURCE, split_name
from onefold.clustering.records.columns import column_key
from onefold.stream.events.values import text_of
from onefold.stream.files.tables import read_rows

# What a spreadsheet would run as a formula, behind any number of the apostrophes that disarm it. Where lists
# are parted by semicolons or tabs, it begins a new cell at those too, within quotes or not.
_CELL_START = r"(?<![^;\t\r\n])"
_FORMULA = r"""(?='*(?:"|[^\S\t\r\n])*(?:[=@]|[+-](?![\d.]*\Z)))"""
_ARMED, _DISARMED = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")


def as_cell(text: str) -> str:
    return text if text.isalnum() else _ARMED.sub("'", text)


def from_cell(cell: str) -> str:
    return _DISARMED.sub("", cell)


class _UnixLines:
    """`csv` quotes a carriage return only if its lines end with one."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, line: str) -> None:
        self._file.write(line.removesuffix("\r\n") + "\n")


@contextmanager
def replacing(path: Path | None) -> Iterator[TextIO]:
    """A file that takes the place of `path` once it is whole; with None, standard output."""
    if path is None:
        yield sys.stdout
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
    else:
        path = path.resolve()
        partial = path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.partial")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}")
        try:
            with partial.open("x", encoding="utf-8", newline="") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_table(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> int:
    def cell(value: object) -> str:
        items = value if isinstance(value, list) else [value]
        return as_cell("; ".join(str(item) for item in items if item is not None))

    writer, written = csv.writer(_UnixLines(file)), 0
    writer.writerow(map(cell, header))
    for row in rows:
        writer.writerow([as_cell(value) if type(value) is str else cell(value) for value in row])
        written += 1
    return written


def write_memberships(file: TextIO, memberships: Iterable[tuple[str, str]]) -> int:
    rows = ((*reversed(split_name(record)), entity) for record, entity in memberships)
    return write_table(file, ("id", "source", "entity"), rows)


def write_confidences(file: TextIO, memberships: Iterable[tuple[str, str, float]]) -> int:
    rows = (
        (*reversed(split_name(record)), entity, f"{chance:.4f}") for record, entity, chance in memberships
    )
    return write_table(file, ("id", "source", "entity", "confidence"), rows)


def read_memberships(path: Path) -> dict[tuple[str | None, str], str]:
    """Each record's entity, by source and id. The source is None if the file has no such column."""
    memberships: dict[tuple[str | None, str], str] = {}
    for line, cells in read_rows(path):
        row = {column_key(name): from_cell(text_of(cell)) for name, cell in cells.items()}
        if not row.get("id") or not row.get("entity"):
            raise InputError(f"{path}, line {line}: each row needs an id and an entity, in columns so named")
        record = (row["source"] or DEFAULT_SOURCE if "source" in row else None, row["id"])
        if record in memberships:
            raise InputError(f"{path}, line {line}: the id repeats an earlier one")
        memberships[record] = row["entity"]
    return memberships
