"""The prepare step: validates a change, normalises it and packs it for the kernels. It keeps no state."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import TypeAlias

import msgspec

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
    checked_judge,
    record_name,
    split_name,
)
from onefold.clustering.records.columns import FieldReader
from onefold.clustering.steps import Content, Fields, Prepared, Profile

Ready: TypeAlias = Prepared | Settle | Judge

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

    def matches_itself(self, content: Content) -> bool:
        return self._scorer.matches_itself(content.profile.values, content.packed)

    def profile(self, fields: Fields) -> Profile:
        return Profile(self._read(self._storable(fields)))

    def _contents(self, upserts: list[Upsert], stored: list[Fields]) -> Iterator[Content]:
        rows = [self._read(fields, upsert.source) for fields, upsert in zip(stored, upserts, strict=True)]
        if not rows:
            return
        scorer, is_clean = self._scorer, self._config.is_clean
        sources = [(upsert.source,) if is_clean(upsert.source) else () for upsert in upserts]
        packed = scorer.layout.pack(rows, sources)
        for fields, values, clean, units in zip(stored, rows, sources, packed, strict=True):
            digest = blake2b(_encode((values, clean)), digest_size=16).digest()
            yield Content(fields, Profile(values, clean, 0, scorer.marks(values)), units, digest)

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
