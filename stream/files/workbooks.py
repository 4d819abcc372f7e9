"""Reads a sheet of an Excel workbook as the texts that its cells show."""

import re
import shutil
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from onefold.clustering.errors import InputError, suggest
from onefold.stream.events.values import plain

_LOOKAHEAD = 40  # rows, in which a sheet must hold something to count as used
_PADDED = re.compile(r"0[0\\ -]*0")  # a format such as 00000 or 000\-00\-0000
# "Strict Open XML" differs only in these names, which openpyxl does not know.
_STRICT = b"http://purl.oclc.org/ooxml/"
_PARTS = (b"spreadsheetml", b"officeDocument", b"drawingml")


def sheet_rows(file: IO[bytes], name: str, wanted: str | None) -> Iterator[tuple[int, list[str]]]:
    try:
        with ExitStack() as held:
            with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
                book = openpyxl.load_workbook(_transitional(file, held), read_only=True, data_only=True)
            held.enter_context(closing(book))
            for number, cells in enumerate(_chosen(book, name, wanted).rows, start=1):
                yield number, list(map(_text, cells))
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever the archive leads it to
        raise InputError(f"{name} is damaged, or is not a workbook: {type(error).__name__}") from None


def _transitional(file: IO[bytes], held: ExitStack) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        if _STRICT not in archive.read("_rels/.rels"):
            return file
        copy = held.enter_context(TemporaryFile())  # noqa: SIM115
        with zipfile.ZipFile(copy, "w") as renamed:
            for member in archive.namelist():
                with archive.open(member) as source, renamed.open(member, "w", force_zip64=True) as target:
                    start = source.read(1 << 20)  # the names are declared at the top
                    for part in _PARTS:
                        start = start.replace(
                            _STRICT + part, b"http://schemas.openxmlformats.org/%s/2006" % part
                        )
                    target.write(start)
                    shutil.copyfileobj(source, target)
        return copy


def _chosen(book: Any, name: str, wanted: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some writers state them wrongly
    if wanted is None:
        used = [
            title
            for title, sheet in sheets.items()
            if any(_text(cell).strip() for cells in islice(sheet.rows, _LOOKAHEAD) for cell in cells)
        ]
        if len(used) > 1:
            raise InputError(
                f"{name} has the sheets {', '.join(used)}; choose one with --set input.sheet=NAME"
            )
        wanted = next(iter(used or sheets))
    if wanted not in sheets:
        raise InputError(f"{name} has no sheet {wanted!r}; {suggest(wanted, sheets)}")
    return sheets[wanted]


def _text(cell: Any) -> str:
    value = plain(cell.value)
    if value is None or cell.data_type == "e":  # such as #REF!
        return ""
    if type(value) is int and value >= 0 and _PADDED.fullmatch(cell.number_format):
        form = str(cell.number_format).replace("\\", "")
        digits = str(value).zfill(form.count("0"))
        extra = len(digits) - form.count("0")
        return digits[:extra] + form.replace("0", "{}").format(*digits[extra:])
    return unescape(value).encode(errors="replace").decode() if isinstance(value, str) else str(value)
