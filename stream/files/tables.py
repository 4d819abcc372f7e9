"""Reads delimited text, a workbook or Parquet as rows of named cells, each with its line or row number."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from onefold.clustering.config.schema import Input
from onefold.clustering.errors import InputError
from onefold.clustering.learning.headers import hints_of
from onefold.clustering.records.columns import column_key
from onefold.stream.events.native import MAX_MESSAGE_BYTES
from onefold.stream.files.opening import content_of, lines_of, opened

Rows: TypeAlias = Iterator[tuple[int, dict[str, Any]]]
Grid: TypeAlias = Iterator[tuple[int, Sequence[Any]]]

_DELIMITERS = ",;\t|"
_LOOKAHEAD = 40  # rows, in which the header is looked for
_DEFAULTS = Input()

csv.field_size_limit(MAX_MESSAGE_BYTES)


def read_rows(path: Path, name: str | None = None, settings: Input = _DEFAULTS) -> Rows:
    name = name or str(path)
    match content_of(path, name, settings.encoding):
        case "parquet":
            return _parquet(path, name)
        case "xlsx":
            return _named(_workbook(path, name, settings.sheet), name, ragged=False)
        case _:
            return _named(_delimited(lines_of(path, name, settings.encoding), name), name, ragged=True)


def _delimited(lines: Iterator[str], name: str) -> Grid:
    head = list(islice(lines, _LOOKAHEAD))

    def regularity(delimiter: str) -> tuple[bool, int, int]:
        """Whether it parts the rows at all, how many it parts alike, and into how many cells."""
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(len(cells) for cells in csv.reader(head, delimiter=delimiter) if cells)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        return width > 1, rows, width

    best = max(_DELIMITERS, key=regularity)
    # A file of one column has no delimiter, and a comma in it is then text.
    first = next((line for line in head if line.strip()), "")
    delimiter = best if regularity(best)[0] or best in first else "\x1f"
    reader = csv.reader(chain(head, lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}; check the quotes there") from None


def _workbook(path: Path, name: str, wanted: str | None) -> Grid:
    from onefold.stream.files.workbooks import sheet_rows  # slow to import

    with opened(path, name) as file:
        yield from sheet_rows(file, name, wanted)


def _parquet(path: Path, name: str) -> Rows:
    from onefold.stream.files.parquet import parquet_rows  # slow to import

    with opened(path, name) as file:
        for number, (columns, values) in enumerate(parquet_rows(file, name), start=1):
            if number == 1:
                _distinct(columns, name)
            yield number, dict(zip(columns, values, strict=True))


def _extent(cells: Sequence[Any]) -> int:
    """How many cells there are up to the last that holds anything."""
    end = len(cells)
    while end and (cells[end - 1] is None or not str(cells[end - 1]).strip()):
        end -= 1
    return end


def _named(grid: Grid, name: str, *, ragged: bool) -> Rows:
    """With `ragged`, a short row is a mistake; a workbook just leaves its last cells out."""
    filled = ((line, cells) for line, cells in grid if _extent(cells))
    head = list(islice(filled, _LOOKAHEAD))
    if not head:
        raise InputError(f"{name} is empty; it needs at least a header")
    at = _header_at([cells for _, cells in head])
    written = head[at][1]
    header = [cell.strip() or f"column {n}" for n, cell in enumerate(written[: _extent(written)], start=1)]
    _distinct(header, name)
    for line, cells in chain(head[at + 1 :], filled):
        if len(cells) == len(header) and cells != written:
            yield line, dict(zip(header, cells, strict=True))
            continue
        # A last column may have no header; but in text, the header has a cell for it.
        is_long = _extent(cells) > len(header) and len(cells) > len(written)
        if ragged and (len(cells) < len(header) or is_long):
            raise InputError(
                f"{name}, line {line}: the row has {len(cells)} cells and the header has {len(header)}"
            )
        if cells != written:  # files that were joined repeat it
            names = header + [f"column {n + 1}" for n in range(len(header), _extent(cells))]
            yield line, dict(zip(names, chain(cells, [""] * len(header)), strict=False))


def _header_at(rows: list[Sequence[str]]) -> int:
    """Title rows are passed over. The header is the first row that is about as wide as the table, and whose
    cells are mostly filled; unless the row before or after it is plainly one."""
    widths = sorted(map(_extent, rows))
    width = widths[len(widths) * 3 // 4]

    def is_filled(at: int) -> bool:
        return 2 * sum(bool(cell.strip()) for cell in rows[at]) >= width

    def heads_ids(at: int) -> bool:
        """ID is also Idaho, and Indonesia."""
        keys = list(map(column_key, rows[at])) if at < len(rows) else []
        below = [
            row[keys.index("id")] for row in rows[at + 1 :] if "id" in keys and keys.index("id") < len(row)
        ]
        return "id" in keys and 2 * sum(map(_has_digit, below)) > len(below)

    if "id" in map(column_key, rows[0]):
        return 0
    wide = next((at for at in range(len(rows)) if _extent(rows[at]) >= width and is_filled(at)), 0)
    if heads_ids(wide) or heads_ids(wide + 1):
        return wide if heads_ids(wide) else wide + 1
    has_blank_end = wide > 0 and is_filled(wide - 1) and _headerness(rows[wide - 1]) > _headerness(rows[wide])
    return wide - 1 if has_blank_end else wide


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _headerness(cells: Sequence[str]) -> int:
    """Known words of headers count for it, and numbers and emails against."""
    return sum(-1 if cell[:1].isdigit() or "@" in cell else bool(hints_of(cell)) for cell in cells)


def _distinct(header: Iterable[str], name: str) -> None:
    for key, count in Counter(map(column_key, header)).items():
        if count > 1:
            raise InputError(f"{name}: {count} columns are named {key!r}; rename all but one")
