"""Notices records that matching is not set up for: new sources, new columns, and fields that run dry."""

import logging
import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from onefold.clustering.config.model import MAX_SOURCES
from onefold.clustering.config.schema import NO_FIELDS_YET, Config
from onefold.clustering.records.columns import column_key, columns_of
from onefold.clustering.steps import Fields
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

OTHER_SOURCES = "(others)"  # all that come after MAX_SOURCES
ADVICE = "If that is meant, run `onefold rebuild` with no configuration."

_MAX_COLUMNS, _MAX_NAME, _MAX_FINDINGS = 50, 100, 100
# A field has run dry after so many records without it, if chance explains that less than once in e ** 25.
_SHORTEST_GAP, _SURPRISE = 50, 25
_LOOK_EVERY = 10  # writes
_SOON_OUTGROWN = 25  # a model of fewer records takes up new sources and columns within as many more

log = logging.getLogger("onefold")


class Drift(Struct, frozen=True):
    kind: Literal["unknown-source", "unknown-column", "unfilled-field"]
    source: str
    name: str | None  # of the column or the field
    records: int  # the live ones; for a field, those in a row that have lacked it

    def __str__(self) -> str:
        if self.kind == "unknown-source":
            return f"The model has not seen the source {self.source!r}"
        if self.kind == "unknown-column":
            return f"The column {self.name!r} of {self.source!r} is unknown, and is not matched on"
        return f"The field {self.name!r} of {self.source!r} is no longer filled"


class _Source(Struct, array_like=True, gc=False):
    filled: list[int]  # by field: how many writes have had a value,
    last: list[int]  # and which did last
    written: int = 0
    live: int = 0
    unknown: dict[str, int] = {}  # by column, the live records that have it


class DriftWatch:
    def __init__(self, config: Config, store: Store) -> None:
        self._config, self._store = config, store
        self._origin = config.model.origin if config.model else None
        self._sources = store.table(Tables.SOURCES, str, _Source)
        self._unknown_among = lru_cache(maxsize=256)(self._unknown_columns)
        self._logged: set[str] = set()
        is_passing = self._origin and config.match.learn_again and self._origin.records < _SOON_OUTGROWN
        self.is_quiet = bool(is_passing) or config.fields == NO_FIELDS_YET  # in the log

    def come(self, source: str, fields: Fields, values: tuple[str, ...]) -> None:
        name = source if self._sources.find(source) else self._open(source)
        seen = self._sources[name]
        self._sources.touch(name)
        seen.live += 1
        written = seen.written = seen.written + 1
        filled, last = seen.filled, seen.last
        for at, value in enumerate(values):
            if value:
                filled[at] += 1
                last[at] = written
        is_new = written == 1
        for column in self._unknown_among(source, *fields):
            if column in seen.unknown or len(seen.unknown) < _MAX_COLUMNS:
                is_new |= column not in seen.unknown
                seen.unknown[column] = seen.unknown.get(column, 0) + 1
        if (is_new or written % _LOOK_EVERY == 0) and not self.is_quiet:
            self._log(name, seen)

    def leave(self, source: str, fields: Fields) -> None:
        name = source if self._sources.find(source) else OTHER_SOURCES
        seen = self._sources[name]
        self._sources.touch(name)
        seen.live -= 1
        for column in self._unknown_among(source, *fields):
            if (count := seen.unknown.pop(column, 0)) > 1:
                seen.unknown[column] = count - 1

    def sources(self) -> list[str]:
        return [name for name, seen in self._sources.scan() if seen.live]

    def records_of(self, source: str) -> int:
        seen = self._sources.find(source)
        return seen.live if seen else 0

    def found(self) -> list[Drift]:
        """Those of the most records first."""
        found = (drift for name, seen in self._sources.scan() for drift in self._drift_in(name, seen))
        return sorted(found, key=lambda drift: (-drift.records, str(drift)))[:_MAX_FINDINGS]

    def _open(self, source: str) -> str:
        if self._store.count("sources") >= MAX_SOURCES:
            source = OTHER_SOURCES
        if self._sources.find(source) is None:
            self._store.add("sources", 1)
            self._sources.put(source, _Source([0] * len(self._config.fields), [0] * len(self._config.fields)))
        return source

    def _unknown_columns(self, source: str, *header: str) -> list[str]:
        """With no model to say which columns there were, others count only where most fields have none."""
        fields = zip(self._config.fields.values(), columns_of(self._config, source), strict=True)
        wanted = [{*columns, *map(column_key, field.within)} for field, columns in fields]
        known, keys = set[str]().union(*wanted), set(map(column_key, header))
        if self._origin:
            known.update(self._origin.columns)
        elif 2 * sum(map(keys.isdisjoint, wanted)) <= len(wanted):
            return []
        unknown = (name[:_MAX_NAME] for name in header if column_key(name) not in known)
        return list(dict.fromkeys(islice(unknown, _MAX_COLUMNS)))

    def _drift_in(self, source: str, seen: _Source) -> Iterator[Drift]:
        if not seen.live:
            return
        known = self._origin.sources if self._origin else {}
        if 0 < len(known) < MAX_SOURCES and source not in known and source not in self._config.sources:
            yield Drift("unknown-source", source, None, seen.live)
        for column, count in seen.unknown.items():
            yield Drift("unknown-column", source, column, count)
        for name, filled, last in zip(self._config.fields, seen.filled, seen.last, strict=True):
            gap = seen.written - last
            if gap >= _SHORTEST_GAP and filled and gap * -math.log1p(-filled / (last + 1)) > _SURPRISE:
                yield Drift("unfilled-field", source, name, gap)

    def _log(self, source: str, seen: _Source) -> None:
        for text in map(str, self._drift_in(source, seen)):
            if text not in self._logged and len(self._logged) < _MAX_FINDINGS:
                self._logged.add(text)
                log.warning("%s. %s", text, ADVICE)
