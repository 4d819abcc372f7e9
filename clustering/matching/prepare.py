"""The prepare step: validates a change, normalises it and makes its block keys. It keeps no state."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import TypeAlias

import msgspec

from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.matching.rules import Rules
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.records.changes import (
    Change,
    Judge,
    Settle,
    Upsert,
    check_size,
    checked_judge,
    record_name,
    split_name,
)
from onefold.clustering.records.columns import FieldReader
from onefold.clustering.steps import Content, Fields, Prepared, Profile

Ready: TypeAlias = Prepared | Settle | Judge

_decode_fields = msgspec.msgpack.Decoder(Fields).decode


class Preparer:
    def __init__(self, config: Config, scorer: Scorer) -> None:
        self._config = config
        self._read = FieldReader(config)
        self._keys = KeyMaker(config)
        self._rules = Rules(config)
        self._scorer = scorer
        self.takes_any_size = False  # set for records that are stored already

    def __call__(self, change: Change) -> Ready:
        return self.many([change])[0]

    def many(self, changes: Iterable[Change]) -> list[Ready]:
        """The same as one by one, and faster."""
        changes = list(changes)
        upserts = [change for change in changes if isinstance(change, Upsert)]
        contents = self._contents(upserts, [self._storable(upsert.fields) for upsert in upserts])
        prepared: list[Ready] = []
        for change in changes:
            if isinstance(change, Settle | Judge):
                prepared.append(
                    checked_judge(change.records, change.verdict) if isinstance(change, Judge) else change
                )
                continue
            name, version = record_name(change.source, change.id), change.version
            if version is not None and not (isinstance(version, int) and -(2**63) <= version < 2**63):
                raise InputError("the version must be a whole number of at most 64 bits")
            if isinstance(change, Upsert):
                former = None if change.former is None else record_name(change.source, change.former)
                prepared.append(Prepared(name, version, next(contents), change.keep, former))
            else:
                prepared.append(
                    Prepared(name, version, None, where=change.where and self._storable(change.where))
                )
        return prepared

    def content(self, record: str, fields: Fields) -> Content:
        source, id = split_name(record)
        return next(self._contents([Upsert(id, fields, source)], [fields]))

    def profile(self, fields: Fields) -> Profile:
        values = self._read(self._storable(fields))
        return Profile(values, (), self._scorer.vectors([values])[0])

    def _contents(self, upserts: list[Upsert], stored: list[Fields]) -> Iterator[Content]:
        rows = [self._read(fields, upsert.source) for fields, upsert in zip(stored, upserts, strict=True)]
        for upsert, fields, values, vector in zip(
            upserts, stored, rows, self._scorer.vectors(rows), strict=True
        ):
            clean = (upsert.source,) if self._config.is_clean(upsert.source) else ()
            profile = Profile(values, clean, vector, marks=self._rules.marks(values))
            digest = blake2b(msgspec.msgpack.encode((values, clean)), digest_size=16).digest()
            shareable = not clean and self._scorer.matches_itself(profile)
            yield Content(fields, profile, self._keys(profile), digest, shareable)

    def _storable(self, fields: Fields) -> Fields:
        """A copy of the fields as the store will return them, so that a commit cannot fail on them later."""
        try:
            copy: Fields = _decode_fields(msgspec.msgpack.encode(fields))
        except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
            raise InputError(
                "a field must hold text, a number of at most 64 bits, true, false, null, or a list of those"
            ) from None
        if not self.takes_any_size:
            check_size(copy)
        return copy
