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
        self._fields = [
            ([column_key(column) for column in field.columns or [name]], Normaliser(field))
            for name, field in config.fields.items()
        ]

    def __call__(self, fields: Fields) -> tuple[str, ...]:
        row = {column_key(name): value for name, value in fields.items()}
        values = []
        for columns, normalise in self._fields:
            if len(columns) == 1:
                values.append(normalise(row.get(columns[0])))
            else:
                parts = [row.get(column) for column in columns]
                items = [item for part in parts for item in (part if isinstance(part, list) else [part])]
                values.append(normalise(" ".join(filter(None, map(as_text, items)))))
        return tuple(values)
