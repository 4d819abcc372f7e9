"""The prepare step: validates a change, normalises it and packs it for the kernels. It keeps no state."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from typing import TypeAlias, TypeVar

import msgspec
from msgspec.structs import replace

from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.records.changes import (
    MAX_FIELDS,
    MAX_RECORD_BYTES,
    Change,
    Judge,
    Settle,
    Upsert,
    check_size,
    checked_entity,
    checked_time,
    record_name,
    split_name,
)
from onefold.clustering.records.columns import FieldReader
from onefold.clustering.steps import Content, Fields, Prepared, Profile


class _Raw(msgspec.Struct, array_like=True, gc=False, tag="raw"):
    """A valid upsert that is not yet normalised."""

    record: str
    source: str
    fields: Fields
    version: int | None = None
    keep: list[str] | bool = False
    former: str | None = None
    time: datetime | None = None
    entity: str | None = None


T = TypeVar("T")
Ready: TypeAlias = Prepared | Settle | Judge
Checked: TypeAlias = Ready | _Raw

_TEXT = frozenset({str})
_SURELY_SMALL = MAX_RECORD_BYTES // 8  # in MessagePack; JSON spells a control character in six bytes
_encode = msgspec.msgpack.Encoder().encode
_decode_fields = msgspec.msgpack.Decoder(Fields).decode


class Preparer:
    def __init__(self, config: Config, scorer: Scorer) -> None:
        self._config = config
        self._read = FieldReader(config)
        self.keys = KeyMaker(config, scorer.layout)
        self._scorer = scorer
        self.takes_any_size = False  # set for records that are stored already

    def __call__(self, change: Change) -> Ready:
        return self.many([change])[0]

    def many(self, changes: Iterable[Change]) -> list[Ready]:
        """The same as one by one, and faster."""
        return self.complete(list(map(self.check, changes)))

    def check(self, change: Change) -> Checked:
        """The first half, which alone can refuse a change."""
        if isinstance(change, Settle):
            return change
        if isinstance(change, Judge):
            return change.checked()
        name, version = record_name(change.source, change.id), change.version
        if version is not None and not (isinstance(version, int) and -(2**63) <= version < 2**63):
            raise InputError("the version must be a whole number of at most 64 bits")
        time = checked_time(change.time)
        if not isinstance(change, Upsert):
            return Prepared(
                name, version, None, where=change.where and self._storable(change.where), time=time
            )
        former = None if change.former is None else record_name(change.source, change.former)
        fields, entity = self._storable(change.fields), checked_entity(change.entity)
        return _Raw(name, change.source, fields, version, change.keep, former, time, entity)

    def complete(self, changes: list[Checked]) -> list[Ready]:
        """The second half. Another process may do it."""
        contents = self._contents([change for change in changes if isinstance(change, _Raw)])
        return [
            Prepared(c.record, c.version, next(contents), c.keep, c.former, None, c.time, c.entity)
            if isinstance(c, _Raw)
            else c
            for c in changes
        ]

    def again(self, entries: list[T]) -> list[T | Prepared]:
        """For changes, among other things, that were prepared under another configuration."""
        upserts = {
            at: (entry, _Raw(entry.record, split_name(entry.record)[0], entry.content.fields))
            for at, entry in enumerate(entries)
            if isinstance(entry, Prepared) and entry.content
        }
        contents = self._contents([raw for _, raw in upserts.values()])
        return [
            replace(upserts[at][0], content=next(contents)) if at in upserts else entry
            for at, entry in enumerate(entries)
        ]

    def content(self, record: str, fields: Fields) -> Content:
        return next(self._contents([_Raw(record, split_name(record)[0], fields)]))

    def matches_itself(self, content: Content) -> bool:
        return self._scorer.matches_itself(content.profile.values, content.packed)

    def profile(self, fields: Fields) -> Profile:
        return Profile(self._read(self._storable(fields)))

    def _contents(self, records: list[_Raw]) -> Iterator[Content]:
        scorer, is_clean, rows, sources = self._scorer, self._config.is_clean, [], []
        for raw in records:
            rows.append(self._read(raw.fields, raw.source))
            sources.append((raw.source,) if is_clean(raw.source) else ())
        packed = scorer.layout.pack(rows, sources)
        for raw, values, clean, units in zip(records, rows, sources, packed, strict=True):
            digest = blake2b(_encode((values, clean)), digest_size=16).digest()
            yield Content(raw.fields, Profile(values, clean, 0, scorer.marks(values)), units, digest)

    def _storable(self, fields: Fields) -> Fields:
        """A copy of the fields as the store will return them, so that a commit cannot fail on them later."""
        try:
            encoded = _encode(fields)
            is_text = _TEXT.issuperset(map(type, (*fields, *fields.values())))
            copy: Fields = dict(fields) if is_text else _decode_fields(encoded)
        except (AttributeError, TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
            raise InputError(
                "a field must hold text, a number of at most 64 bits, true, false, null, or a list of those"
            ) from None
        if (len(encoded) > _SURELY_SMALL or len(copy) > MAX_FIELDS) and not self.takes_any_size:
            check_size(copy)
        return copy
