"""Reads files as changes: a table's rows are upserts, and JSON Lines hold rows or change events."""

import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError, OnefoldError
from onefold.clustering.garbage import uncollected
from onefold.clustering.records.changes import DEFAULT_SOURCE, MAX_FIELDS, Change, Upsert
from onefold.clustering.records.columns import column_key
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.table import CACHED_ROWS
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.decoders import decoder
from onefold.stream.events.keys import IdsInMemory
from onefold.stream.events.native import MAX_MESSAGE_BYTES, decode_change, encode_change, read_object
from onefold.stream.files.opening import content_of, lines_of
from onefold.stream.files.rows import RowReader
from onefold.stream.files.tables import read_rows

KEPT_BYTES = 24 << 20  # of rows as JSON; a larger input is read again each time


class InputFile(NamedTuple):
    path: Path
    name: str
    source: str | None  # if it is given as SOURCE=FILE


class ChangeInFile(msgspec.Struct, gc=False):
    file: int
    line: int
    change: Change
    is_row: bool
    lacks_id: bool


class _Seen(msgspec.Struct, array_like=True, gc=False):
    file: int
    line: int
    lacks_id: bool


@dataclass
class Survey:
    changes: int = 0
    columns: set[str] = field(default_factory=set)  # as `column_key` gives them
    replaced: int = 0  # rows whose record an earlier table holds too
    numbered: int = 0  # rows that have no id


class Inputs:
    """The changes in some files, each given as `FILE` or `SOURCE=FILE`. It can be read more than once."""

    def __init__(
        self,
        arguments: Sequence[str | Path],
        id_column: str | None = None,
        config: Config | None = None,
        source_column: str | None = None,
        entity_column: str | None = None,
    ) -> None:
        self._spooled: list[Any] = []
        self.files = [self._file(str(argument)) for argument in arguments]
        self._columns = (id_column, source_column, entity_column)
        self.config = config or Config()
        self._surveyed: list[Change] = []  # all the rows, if they are few enough to keep
        self._are_distinct_rows = False

    def _file(self, argument: str) -> InputFile:
        is_named = "=" in argument and not Path(argument).exists()
        source, name = argument.split("=", 1) if is_named else (None, argument)
        name = name or ""
        path = Path(name)
        if name != "-" and (not path.exists() or path.is_dir()):
            raise InputError(f"{name}: there is no such file")
        if name == "-" or not path.is_file():  # a pipe can be read only once
            self._spooled.append(copy := NamedTemporaryFile(prefix="onefold-"))  # noqa: SIM115
            with sys.stdin.buffer if name == "-" else path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            path, name = Path(copy.name), "standard input" if name == "-" else name
        return InputFile(path, name, source)

    def __iter__(self) -> Iterator[Change]:
        """Rows that bring an entity id come first, so that no id of ours is given out only to be replaced."""
        if self._columns[2] and self._are_distinct_rows:
            return chain(filter(_has_entity, self._in_order()), filterfalse(_has_entity, self._in_order()))
        return self._in_order()

    def _in_order(self) -> Iterator[Change]:
        return iter(self._surveyed) if self._surveyed else (located.change for located in self._located())

    def numbered(self) -> Iterator[Upsert]:
        """The rows that have no id."""
        return (at.change for at in self._located() if at.lacks_id and isinstance(at.change, Upsert))

    @uncollected
    def survey(self) -> Survey:
        """Read everything once, so that a mistake is found before any change is applied."""
        survey, headers, kept, room = Survey(), set[str](), list[Change](), KEPT_BYTES
        rows = 0
        with Store() as scratch:
            seen = scratch.table(Tables.SCRATCH, str, _Seen)
            for index, line, change, is_row, lacks_id in map(astuple, self._located()):
                survey.changes += 1
                rows += is_row
                if lacks_id:
                    survey.numbered += 1
                size = len(msgspec.json.encode(change))
                room = room - size if is_row else 0  # how an event is read depends on the configuration
                if room > 0:
                    kept.append(change)
                if not isinstance(change, Upsert):
                    continue
                if not headers.issuperset(change.fields):
                    headers.update(change.fields)
                    survey.columns.update(map(column_key, change.fields))
                if len(change.fields) > MAX_FIELDS or _is_too_large(change, size):
                    limits = f"{MAX_FIELDS} fields and {MAX_MESSAGE_BYTES} bytes"
                    raise self._error(index, line, f"the record is over the limit of {limits}")
                if is_row:
                    name = f"{change.source}:{change.id}"
                    if (earlier := seen.find(name)) and earlier.file == index:
                        raise self._error(index, line, f"the id repeats that of line {earlier.line}")
                    if earlier and (lacks_id or earlier.lacks_id):
                        raise self._error(
                            index,
                            line,
                            f"a row of {self.files[earlier.file].name} has the same id, which is "
                            "only a row number; name each file's source: crm=a.csv shop=b.csv",
                        )
                    if earlier:
                        survey.replaced += 1
                    seen.put(name, _Seen(index, line, lacks_id))
                    if survey.changes % CACHED_ROWS == 0:
                        scratch.commit()
        self._surveyed = kept if room > 0 else []
        self._are_distinct_rows = rows == survey.changes and not survey.replaced
        return survey

    def _error(self, file: int, line: int, cause: str) -> InputError:
        return InputError(f"{self.files[file].name}, line {line}: {cause}")

    def _located(self) -> Iterator[ChangeInFile]:
        self._known_ids: dict[str, IdsInMemory] = defaultdict(IdsInMemory)
        as_upsert = RowReader(*self._columns)
        for index, file in enumerate(self.files):
            items, read, is_row = self._reader(file, as_upsert)
            for line, item in items:
                try:
                    changes = read(item)
                except OnefoldError as error:
                    raise self._error(index, line, str(error)) from None
                for change in changes:
                    yield ChangeInFile(index, line, change, is_row, is_row and as_upsert.lacked_id)

    def _reader(
        self, file: InputFile, as_upsert: RowReader
    ) -> tuple[Iterator[tuple[int, Any]], Callable[[Any], list[Change]], bool]:
        """The file's items, how one becomes changes, and whether they are a table's rows."""
        settings = self.config.input
        if content_of(file.path, file.name, settings.encoding) != "jsonl":
            return read_rows(file.path, file.name, settings), lambda row: [as_upsert(row, file.source)], True
        numbered = enumerate(lines_of(file.path, file.name, settings.encoding), start=1)
        lines = ((line, text.encode()) for line, text in numbered if text.strip())
        if (first := next(lines, None)) is None:
            return iter(()), list, False
        lines, keys = chain([first], lines), _keys(first[1])  # type: ignore[assignment]
        name = file.source or DEFAULT_SOURCE
        source = self.config.sources.get(name)
        if ((source and source.format) or settings.format) != "native":
            decode = decoder(self.config, name, self._known_ids[name])
            return lines, lambda text: decode(*_message(read_object(text))), False
        if keys and keys <= {"key", "value", "headers"} and "key" in keys:
            raise InputError(
                f"{file.name} holds Kafka messages; say which kind, as in --set input.format=debezium"
            )
        if "op" in keys or "fields" in keys:
            return lines, lambda text: [decode_change(None, text, name)], False
        return lines, lambda text: [as_upsert(read_object(text), file.source)], True


def _has_entity(change: Change) -> bool:
    return isinstance(change, Upsert) and change.entity is not None


def _is_too_large(change: Upsert, rough_size: int) -> bool:
    return rough_size >= MAX_MESSAGE_BYTES // 2 and len(encode_change(change)[1]) > MAX_MESSAGE_BYTES


def _keys(line: bytes) -> set[str]:
    try:
        return set(read_object(line))
    except InputError:
        return set()  # it is reported with its line


def _message(line: dict[str, Any]) -> tuple[bytes | None, bytes | None, dict[str, bytes | None]]:
    """Dumps of a topic give a key and a value either as JSON, or as the text of that JSON."""

    def raw(part: Any) -> bytes | None:
        if isinstance(part, str) and (part.startswith("{") or part == "null"):
            return part.encode()
        return None if part is None else msgspec.json.encode(part)

    if "value" not in line:
        raise InputError('the line needs a "key" and a "value"')
    headers = line["headers"] if isinstance(line.get("headers"), dict) else {}
    return raw(line.get("key")), raw(line["value"]), {name: raw(value) for name, value in headers.items()}
