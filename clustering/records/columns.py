"""Finds each configured field among a record's columns."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from operator import getitem, itemgetter
from typing import Any, NamedTuple, TypeAlias

from onefold.clustering.config.schema import Config, Field
from onefold.clustering.memo import Memo
from onefold.clustering.steps import Fields, Scalar
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.names import FILLER_NAMES
from onefold.clustering.values.normalise import Normaliser, as_text
from onefold.clustering.values.text import fold, words

Cells: TypeAlias = tuple[Scalar | list[Scalar], ...]  # a record's, and then None for any column that it lacks

ONLY_TEXT = frozenset({str, type(None)})


@lru_cache(maxsize=8192)
def column_key(name: str) -> str:
    """`First Name`, `first_name` and `firstName` are one column."""
    return "".join(words(fold(name))) or name


class _Plan(NamedTuple):
    """Where each field's columns are, among the cells of the records that have one source and one header."""

    own: list[Callable[[Cells], Any]]  # for each field, gives its cell or a tuple of several
    wholes: list[tuple[int, Memo[str, str], list[int]]]  # how to find a field that is a part of others


class FieldReader:
    """Reads a record's raw columns as normalised values, one for each field."""

    def __init__(self, config: Config) -> None:
        names, self._fields = list(config.fields), list(config.fields.values())
        self._normalisers = list(map(Normaliser, self._fields))
        self._readers = [
            partial(_value_of, *both) for both in zip(self._fields, self._normalisers, strict=True)
        ]
        self._known = [Memo(read) for read in self._readers]
        self._parts = [Memo(partial(self._part, index)) for index in range(len(names))]
        self._columns = {source: columns_of(config, source) for source in (None, *config.sources)}
        self._plan = lru_cache(maxsize=256)(self._plan_for)
        self._subtractions = [
            (index, [names.index(name) for name in field.without])
            for index, field in enumerate(self._fields)
            if field.without
        ]
        self._name = name_fields(config)

    def __call__(self, fields: Fields, source: str | None = None) -> tuple[str, ...]:
        """A field comes from its own columns, or failing that from those that it is a part of."""
        plan, cells = (
            self._plan(source if source in self._columns else None, *fields),
            (*fields.values(), None),
        )
        picked = [pick(cells) for pick in plan.own]
        if ONLY_TEXT.issuperset(map(type, cells)):
            values = list(map(getitem, self._known, picked))
        else:  # a list is no key, and 1 and true would be one
            values = [read(cell) for read, cell in zip(self._readers, picked, strict=True)]
        for index, parts, places in plan.wholes:
            for place in places:
                if not values[index] and isinstance(whole := cells[place], str):
                    values[index] = parts[whole]
        for index, others in self._subtractions:
            repeated = {word for other in others for word in values[other].split()}
            values[index] = " ".join(word for word in values[index].split() if word not in repeated)
        if self._name and f"{values[self._name[0]]} {values[self._name[1]]}" in FILLER_NAMES:
            values[self._name[0]] = values[self._name[1]] = ""
        return tuple(values)

    def _plan_for(self, source: str | None, *header: str) -> _Plan:
        places, plan = {column_key(name): place for place, name in enumerate(header)}, _Plan([], [])
        for index, (field, columns) in enumerate(zip(self._fields, self._columns[source], strict=True)):
            is_read = field.role != "bookkeeping"
            plan.own.append(itemgetter(*(places.get(column, -1) if is_read else -1 for column in columns)))
            if is_read and (
                wholes := [places[key] for key in map(column_key, field.within) if key in places]
            ):
                plan.wholes.append((index, self._parts[index], wholes))
        return plan

    def _part(self, index: int, whole: str) -> str:
        find = KINDS[self._fields[index].kind].within
        return self._known[index][find(as_text(whole))] if find else ""


def _value_of(field: Field, normalise: Normaliser, picked: Any) -> str:
    if not isinstance(picked, tuple):
        return normalise(picked)
    items = [item for cell in picked for item in (cell if isinstance(cell, list) else [cell])]
    return normalise((field.separator or " ").join(filter(None, map(as_text, items))))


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


def naming_fields(config: Config) -> list[list[str]]:
    """The sets of fields that each name what a record is about. A book's author, who is shared, does not."""

    def of_kinds(*kinds: str) -> list[str]:
        return [name for kind in kinds for name, field in config.fields.items() if field.kind == kind]

    def is_own(name: str) -> bool:
        return config.fields[name].role == "individual"

    texts = [name for name in of_kinds("text") if is_own(name)] or of_kinds("text")[:1]
    titles = [name for name in texts if re.search("name|title", column_key(name))]
    person = [of_kinds("given-name", "middle-name", "surname", "generation"), of_kinds("person")[:2]]
    choices = (person, [of_kinds("organisation")[:1]], [titles[:1] or texts[:2]], [list(config.fields)[:1]])
    possible = [groups for choice in choices if (groups := list(filter(None, choice)))]
    own = (groups for groups in possible[:-1] if any(is_own(name) for group in groups for name in group))
    return next(own, possible[0])


def columns_of(config: Config, source: str | None) -> list[list[str]]:
    """For each field, the keys of its columns in this source."""
    own = config.sources[source].columns if source is not None and source in config.sources else {}
    return [
        [column_key(column) for column in own.get(name) or field.columns or [name]]
        for name, field in config.fields.items()
    ]
