"""Reads delimited text, a workbook or Parquet as rows of named cells, each with its line or row number."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from clustering.config.schema import Input
from clustering.errors import InputError, suggest
from clustering.records.columns import column_key
from stream.formats.native import MAX_MESSAGE_BYTES
from stream.formats.opening import content_of, lines_of, opened
from stream.formats.values import plain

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
    import openpyxl  # slow to import

    with opened(path, name) as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except Exception as error:  # openpyxl raises whatever the archive leads it to
            raise InputError(f"{name} is not a workbook that can be read: {type(error).__name__}") from None
        with closing(book):
            sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some writers state them wrongly
            if wanted is None:
                used = [
                    title
                    for title, sheet in sheets.items()
                    if any(map(_extent, islice(sheet.values, _LOOKAHEAD)))
                ]
                if len(used) > 1:
                    raise InputError(
                        f"{name} has the sheets {', '.join(used)}; choose one with --set input.sheet=NAME"
                    )
                wanted = next(iter(used or sheets))
            if wanted not in sheets:
                raise InputError(f"{name} has no sheet {wanted!r}; {suggest(wanted, sheets)}")
            for number, cells in enumerate(sheets[wanted].values, start=1):
                yield number, ["" if cell is None else str(plain(cell)) for cell in cells]


def _parquet(path: Path, name: str) -> Rows:
    import pyarrow.parquet  # slow to import

    with opened(path, name) as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            columns = [
                column for column in table.schema_arrow.names if not column.startswith("__index_level_")
            ]
            _distinct(columns, name)
            batches = table.iter_batches(1_000, columns=columns)
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), start=1)
        except pyarrow.ArrowException as error:
            raise InputError(f"{name} is not Parquet that can be read: {error}") from None


def _extent(cells: Sequence[Any]) -> int:
    """How many cells there are up to the last that holds anything."""
    return next(
        (at for at in range(len(cells), 0, -1) if cells[at - 1] is not None and str(cells[at - 1]).strip()), 0
    )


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
        if (ragged and len(cells) < len(header)) or _extent(cells) > len(header):
            raise InputError(
                f"{name}, line {line}: the row has {len(cells)} cells and the header has {len(header)}"
            )
        if cells != written:  # files that were joined repeat it
            yield line, dict(zip(header, chain(cells, [""] * len(header)), strict=False))


def _header_at(rows: list[Sequence[str]]) -> int:
    """Title rows are passed over. The header is the first row that is about as wide as the table, and whose
    cells are mostly filled; or the row after, if only that one has a column `id`."""
    widths = sorted(map(_extent, rows))
    width = widths[len(widths) * 3 // 4]

    def has_id(at: int) -> bool:
        return at < len(rows) and "id" in map(column_key, rows[at])

    for at, cells in enumerate(rows):
        if has_id(at) and (_extent(cells) >= width or at == 0):
            return at
        if _extent(cells) >= width and 2 * sum(bool(cell.strip()) for cell in cells) >= width:
            return at + has_id(at + 1)
    return 0


def _distinct(header: Iterable[str], name: str) -> None:
    for key, count in Counter(map(column_key, header)).items():
        if count > 1:
            raise InputError(f"{name}: {count} columns are named {key!r}; rename all but one")
