"""A record's columns under the names that all sources share, to be shown or to vote for a golden record."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from onefold.clustering.config.schema import Config, GoldenRule
from onefold.clustering.entities.golden import Value, Vote
from onefold.clustering.memo import Memo
from onefold.clustering.records.columns import column_key, columns_of
from onefold.clustering.steps import Fields, Scalar
from onefold.clustering.values.normalise import Normaliser, as_text

SHOWN_VALUE, SHOWN_RECORD = 1_000, 4_000  # characters


class _Column(NamedTuple):
    name: str
    rule: GoldenRule
    preference: int
    read: Callable[[Scalar], str]


class Columns:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._normalisers = {
            name: lru_cache(4_096, typed=True)(Normaliser(field)) for name, field in config.fields.items()
        }
        self._rules = {column_key(name): rule for name, rule in config.golden.rules.items()}
        self._columns: Memo[str, Memo[str, _Column]] = Memo(
            lambda source: Memo(partial(self._column, source))
        )

    def _column(self, source: str, spelling: str) -> _Column:
        """A column that is all of a field takes the field's name."""
        golden, key = self._config.golden, column_key(spelling)
        fields = dict(zip(self._config.fields, columns_of(self._config, source), strict=True))
        whole = [name for name, columns in fields.items() if columns == [key]]
        name = next((name for name in whole if column_key(name) == key), whole[0] if whole else spelling)
        rule = self._rules.get(column_key(name)) or self._rules.get(key, golden.default)
        ranked = [*golden.prefer, source]
        preference = -ranked.index(source) if rule == "preferred-source" else 0
        return _Column(name, rule, preference, self._normalisers[name] if whole else as_text)

    def votes(self, record: str, fields: Fields) -> list[Vote]:
        """A blank or a placeholder is no vote."""
        columns, votes = self._columns[record.partition(":")[0]], {}
        for spelling, raw in fields.items():
            name, rule, preference, read = columns[spelling]
            values: list[tuple[Value, str]]
            if not isinstance(raw, list):
                values = [(raw, read(raw))]
            elif rule == "all":
                values = [(item, read(item)) for item in raw]
            else:
                values = [(tuple(raw), " ".join(sorted(filter(None, map(read, raw)))))]
            for value, meaning in values:
                if meaning and rule != "none":
                    votes[name, meaning if rule == "all" else ""] = Vote(
                        name, rule, value, meaning, preference, type(value)
                    )
        return list(votes.values())

    def excerpt(self, record: str, fields: Fields) -> dict[str, str]:
        """As text, and cut short where it is very long. The columns that are matched on come first."""
        columns, shown, room = self._columns[record.partition(":")[0]], {}, SHOWN_RECORD
        for spelling in sorted(fields, key=lambda spelling: columns[spelling].name not in self._normalisers):
            raw, name = fields[spelling], columns[spelling].name[:SHOWN_VALUE]
            text = "; ".join(
                str(item) for item in (raw if isinstance(raw, list) else [raw]) if item is not None
            )
            if text and room > 0:
                shown[name] = text if len(text) <= SHOWN_VALUE else f"{text[:SHOWN_VALUE]}…"
                room -= len(name) + len(shown[name])
        return shown
