"""A record's columns under the names that all sources share, to be shown or to vote for a golden record."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from onefold.clustering.config.schema import Config, GoldenRule
from onefold.clustering.entities.ballot import NUMBER_BITS, Value, Vote
from onefold.clustering.matching.frequencies import Frequencies
from onefold.clustering.memo import Memo
from onefold.clustering.records.columns import ONLY_TEXT, column_key, columns_of, naming_fields
from onefold.clustering.steps import Fields, Scalar, Written
from onefold.clustering.values.moments import read_moment
from onefold.clustering.values.nicknames import given_names
from onefold.clustering.values.normalise import Normaliser, as_text

SHOWN_RECORD, WHOLE_RECORD = 4_000, 40_000  # characters: of each in a list, and of one by itself
_LONGEST_NAME = 100


class _Column(NamedTuple):
    name: str
    rule: GoldenRule
    preference: int
    read: Callable[[Scalar], str]
    field: int  # where a profile has what `read` gives for a text, unless it has nothing; or -1


class Columns:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._normalisers = {
            name: lru_cache(4_096, typed=True)(Normaliser(field)) for name, field in config.fields.items()
        }
        self._rules = {column_key(name): rule for name, rule in config.golden.rules.items()}
        self._dating = column_key(config.golden.newest_by or "")
        orders = (field.date_order for field in config.fields.values() if field.kind == "date")
        self._date_order = "mdy" if "mdy" in orders else "dmy"
        self._frequencies = Memo[str, list[Frequencies]](self._frequencies_of)
        self.familiarity = lru_cache(4_096)(self._familiarity)
        self._naming = naming_fields(config)
        self._voting = lru_cache(maxsize=256)(self._voting_in)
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
        if not whole:
            return _Column(name, rule, preference, as_text, -1)
        is_own = not (self._config.fields[name].within or self._config.fields[name].without)
        return _Column(
            name, rule, preference, self._normalisers[name], list(fields).index(name) if is_own else -1
        )

    def _voting_in(self, source: str, *header: str) -> list[tuple[str, _Column]] | None:
        """The columns that vote, by name. None if two of them have one name."""
        columns = [(spelling, self._columns[source][spelling]) for spelling in header]
        if len({column.name for _, column in columns}) < len(columns):
            return None
        return sorted((both for both in columns if both[1].rule != "none"), key=lambda both: both[1].name)

    def votes(self, record: str, written: Written) -> list[Vote]:
        """In the order of their columns. A blank or a placeholder is no vote."""
        source, fields, values = record.partition(":")[0], written.fields, (*written.values, "")
        voting = self._voting(source, *fields)
        if not (voting and written.values and ONLY_TEXT.issuperset(map(type, fields.values()))):
            return self._votes_of_any(source, fields)
        texts: Any = fields
        return [
            Vote(name, rule, raw, meaning, preference, str)
            for spelling, (name, rule, preference, read, field) in voting
            if (raw := texts[spelling]) and (meaning := values[field] or read(raw))
        ]

    def _votes_of_any(self, source: str, fields: Fields) -> list[Vote]:
        columns, votes = self._columns[source], {}
        for spelling, raw in fields.items():
            name, rule, preference, read, _ = columns[spelling]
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
        return sorted(votes.values(), key=lambda vote: vote.column)

    def recency(self, written: Written) -> int:
        if not self._dating:
            return written.number
        raw = next((raw for name, raw in written.fields.items() if column_key(name) == self._dating), None)
        return read_moment(raw, self._date_order) << NUMBER_BITS | written.number

    def _familiarity(self, column: str, meaning: str) -> int:
        """How many of its words are common in the model's data, or are known given names."""
        field, words = self._config.fields.get(column), meaning.split()
        whole, by_word = self._frequencies[column]
        names = given_names() if field and field.kind in ("person", "given-name", "middle-name") else ()
        return len(words) * bool(whole(meaning)) + sum(
            bool(by_word(word)) + (word in names) for word in words
        )

    def _frequencies_of(self, column: str) -> list[Frequencies]:
        field = self._config.model.fields.get(column) if self._config.model else None
        return list(map(Frequencies, (field.values, field.words) if field else ("", "")))

    def excerpt(self, record: str, fields: Fields, room: int = SHOWN_RECORD) -> dict[str, str]:
        """As text, and cut short where it is very long. The columns that are matched on come first."""
        columns, shown, longest = self._columns[record.partition(":")[0]], {}, room // 4
        for spelling in sorted(fields, key=lambda spelling: columns[spelling].name not in self._normalisers):
            name, text = columns[spelling].name[:longest], _as_text(fields[spelling])
            if text and room > 0:
                shown[name] = text if len(text) <= longest else f"{text[:longest]}…"
                room -= len(name) + len(shown[name])
        return shown

    def entered(self, record: str, written: Written) -> dict[str, str]:
        """For each field, the columns that it was read from."""
        cells, own = _cells(written.fields), columns_of(self._config, record.partition(":")[0])
        return {
            name: " ".join(_picked(cells, keys, field.within if value else ()).values())
            for (name, field), keys, value in zip(
                self._config.fields.items(), own, written.values, strict=True
            )
        }

    def name_of(self, record: str, fields: Fields) -> str:
        """As it was entered. It is empty if the record has none."""
        config, cells = self._config, _cells(fields)
        keys, names = dict(zip(config.fields, columns_of(config, record.partition(":")[0]), strict=True)), []
        for group in self._naming:
            parts = (_picked(cells, keys[name], config.fields[name].within) for name in group)
            names.append(" ".join({key: text for part in parts for key, text in part.items()}.values()))
        name = max(names, key=lambda name: min(len(name.split()), 2))
        return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"


def _cells(fields: Fields) -> dict[str, str]:
    return {column_key(name): _as_text(raw)[: WHOLE_RECORD // 20] for name, raw in fields.items()}


def _picked(cells: dict[str, str], keys: list[str], within: Sequence[str]) -> dict[str, str]:
    own = {key: cells[key] for key in keys if cells.get(key)}
    return own or dict([(key, cells[key]) for key in map(column_key, within) if cells.get(key)][:1])


def _as_text(raw: Any) -> str:
    return "; ".join(str(item) for item in (raw if isinstance(raw, list) else [raw]) if item is not None)
