"""Finds each configured field among a record's columns."""

from functools import lru_cache

from clustering.config.schema import Config
from clustering.records.kinds import Normaliser, as_text
from clustering.records.text import fold, words
from clustering.steps import Fields


@lru_cache(maxsize=8192)
def column_key(name: str) -> str:
    """`First Name`, `first_name` and `firstName` are one column."""
    return "".join(words(fold(name))) or name


class FieldReader:
    """Reads a record's raw columns as normalised values, one for each field."""

    def __init__(self, config: Config) -> None:
        names = list(config.fields)
        self._normalisers = [Normaliser(field) for field in config.fields.values()]
        self._columns = {source: columns_of(config, source) for source in (None, *config.sources)}
        self._subtractions = [
            (index, [names.index(name) for name in field.without])
            for index, field in enumerate(config.fields.values())
            if field.without
        ]

    def __call__(self, fields: Fields, source: str | None = None) -> tuple[str, ...]:
        row = {column_key(name): value for name, value in fields.items()}
        values = []
        wanted = self._columns.get(source) or self._columns[None]
        for columns, normalise in zip(wanted, self._normalisers, strict=True):
            if len(columns) == 1:
                values.append(normalise(row.get(columns[0])))
            else:
                parts = [row.get(column) for column in columns]
                items = [item for part in parts for item in (part if isinstance(part, list) else [part])]
                values.append(normalise(" ".join(filter(None, map(as_text, items)))))
        for index, others in self._subtractions:
            repeated = {word for other in others for word in values[other].split()}
            values[index] = " ".join(word for word in values[index].split() if word not in repeated)
        return tuple(values)


def columns_of(config: Config, source: str | None) -> list[list[str]]:
    """For each field, the keys of its columns in this source."""
    own = config.sources[source].columns if source is not None and source in config.sources else {}
    return [
        [column_key(column) for column in own.get(name) or field.columns or [name]]
        for name, field in config.fields.items()
    ]
