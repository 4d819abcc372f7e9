"""Finds each configured field among a record's columns."""

from collections.abc import Callable
from functools import lru_cache

from onefold.clustering.config.schema import Config, Field
from onefold.clustering.memo import Memo
from onefold.clustering.steps import Fields
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.names import FILLER_NAMES
from onefold.clustering.values.normalise import MAX_VALUE_CHARACTERS, Normaliser, as_text
from onefold.clustering.values.text import fold, words


@lru_cache(maxsize=8192)
def column_key(name: str) -> str:
    """`First Name`, `first_name` and `firstName` are one column."""
    return "".join(words(fold(name))) or name


class FieldReader:
    """Reads a record's raw columns as normalised values, one for each field."""

    def __init__(self, config: Config) -> None:
        names, fields = list(config.fields), list(config.fields.values())
        self._readers = [_reader(field) for field in fields]
        self._columns = {source: columns_of(config, source) for source in (None, *config.sources)}
        self._subtractions = [
            (index, [names.index(name) for name in field.without])
            for index, field in enumerate(fields)
            if field.without
        ]
        self._name = name_fields(config)

    def __call__(self, fields: Fields, source: str | None = None) -> tuple[str, ...]:
        row = {column_key(name): value for name, value in fields.items()}
        wanted = self._columns.get(source) or self._columns[None]
        values = [read(row, columns) for read, columns in zip(self._readers, wanted, strict=True)]
        for index, others in self._subtractions:
            repeated = {word for other in others for word in values[other].split()}
            values[index] = " ".join(word for word in values[index].split() if word not in repeated)
        if " ".join([values[index] for index in self._name]) in FILLER_NAMES:
            for index in self._name:
                values[index] = ""
        return tuple(values)


def _reader(field: Field) -> Callable[[Fields, list[str]], str]:
    """Reads a field from its own columns, or failing that from those that it is a part of."""
    if field.role == "bookkeeping":
        return lambda row, columns: ""
    normalise, find = Normaliser(field), KINDS[field.kind].within
    wholes = [column_key(column) for column in field.within]
    parts: Memo[str, str] = Memo(lambda whole: normalise(find(as_text(whole))) if find else "")

    def read(row: Fields, columns: list[str]) -> str:
        if len(columns) == 1:
            value = normalise(row.get(columns[0]))
        else:
            cells = [row.get(column) for column in columns]
            items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
            value = normalise((field.separator or " ").join(filter(None, map(as_text, items))))
        for column in wholes:
            if not value and isinstance(whole := row.get(column), str):
                value = parts[whole[:MAX_VALUE_CHARACTERS]]
        return value

    return read


def name_fields(config: Config) -> list[int]:
    """The indexes of the given name and the surname, or none."""
    kinds = [field.kind if not field.without else None for field in config.fields.values()]
    if "given-name" in kinds and "surname" in kinds:
        return [kinds.index("given-name"), kinds.index("surname")]
    return (
        [index for index, kind in enumerate(kinds) if kind == "person"][:2]
        if kinds.count("person") > 1
        else []
    )


def columns_of(config: Config, source: str | None) -> list[list[str]]:
    """For each field, the keys of its columns in this source."""
    own = config.sources[source].columns if source is not None and source in config.sources else {}
    return [
        [column_key(column) for column in own.get(name) or field.columns or [name]]
        for name, field in config.fields.items()
    ]
