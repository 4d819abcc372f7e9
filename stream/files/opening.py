"""Opens a file by what it holds, whatever its name."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, TypeAlias
from zlib import error as ZlibError

import webencodings

from onefold.clustering.errors import ConfigError, InputError
from onefold.stream.events.native import MAX_MESSAGE_BYTES

Content: TypeAlias = Literal["xlsx", "parquet", "jsonl", "text"]


@contextmanager
def opened(path: Path, name: str) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # type: ignore[misc]
        except (EOFError, gzip.BadGzipFile, ZlibError):
            raise InputError(f"{name} is a damaged or incomplete gzip file") from None


def lines_of(path: Path, name: str, encoding: str) -> Iterator[str]:
    """A byte order mark, as on a spreadsheet's "Unicode text", overrules the encoding."""
    if webencodings.lookup(encoding) is None:
        raise ConfigError("input.encoding", f"{encoding!r} is not known; try windows-1252, gbk or shift_jis")
    with opened(path, name) as file:
        codec = webencodings.decode(file.read(4), encoding)[1].codec_info.name
        file.seek(0)
        text = io.TextIOWrapper(file, codec, newline="")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_MESSAGE_BYTES + 1), ""), start=1):
                if len(line) > MAX_MESSAGE_BYTES:
                    raise InputError(f"{name}, line {number}: longer than {MAX_MESSAGE_BYTES} bytes")
                if "\0" in line:
                    raise UnicodeError
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError:
            raise InputError(
                f"{name} is not {codec.upper()}, or holds a NUL character. "
                "Name its encoding, as in --set input.encoding=windows-1252 "
                '(what Excel writes in western Europe and America), or save it as "CSV UTF-8"'
            ) from None


def content_of(path: Path, name: str, encoding: str) -> Content:
    with opened(path, name) as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{name} is an old or encrypted Excel file; save it as plain .xlsx or as CSV")
    if magic in (b"PK\x03\x04", b"PAR1"):
        return "parquet" if magic == b"PAR1" else "xlsx"
    first = next((line.strip() for line in lines_of(path, name, encoding) if line.strip()), "")
    if first.startswith("[") and (first == "[" or first[1:].lstrip().startswith("{")):
        raise InputError(f"{name} is a JSON array; write one object on each line, as JSON Lines")
    return "jsonl" if first.startswith("{") or {".jsonl", ".ndjson"} & set(Path(name).suffixes) else "text"
