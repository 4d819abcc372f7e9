"""Reads a delimited text file as rows of named cells."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from clustering.errors import InputError
from clustering.records.columns import column_key
from stream.formats.native import MAX_MESSAGE_BYTES

_DELIMITERS = ",;\t|"

csv.field_size_limit(MAX_MESSAGE_BYTES)


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that holds anything, with the line that it starts on."""
    line = 0
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            first = ""
            while not first.strip(_DELIMITERS + " \r\n") and (first := file.readline(MAX_MESSAGE_BYTES)):
                line += 1
            if not first:
                raise InputError(f"{path} is empty; it needs at least a header")
            skipped = line - 1
            delimiter = max(_DELIMITERS, key=lambda mark: len(next(csv.reader([first], delimiter=mark))))
            reader = csv.reader(chain([first], file), delimiter=delimiter, skipinitialspace=True, strict=True)
            header = _header(path, next(reader))
            line = skipped + reader.line_num + 1
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield line, _row(header, cells, f"{path}, line {line}")
                line = skipped + reader.line_num + 1
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from None
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotes there") from None


def _header(path: Path, cells: list[str]) -> list[str]:
    header = [cell.strip() for cell in cells]
    while not header[-1]:
        header.pop()
    header = [name or f"column {number}" for number, name in enumerate(header, start=1)]
    for key, count in Counter(map(column_key, header)).items():
        if count > 1:
            raise InputError(f"{path}: {count} columns are named {key!r}; rename all but one")
    return header


def _row(header: list[str], cells: list[str], where: str) -> dict[str, str]:
    if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
        raise InputError(f"{where}: the row has {len(cells)} cells and the header has {len(header)}")
    return dict(zip(header, cells, strict=False))
