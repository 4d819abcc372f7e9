"""The prepare step: validates a change, normalises it and makes its block keys. It keeps no state."""

from hashlib import blake2b

import msgspec

from clustering.blocking.keys import KeyMaker
from clustering.config.schema import Config
from clustering.errors import InputError
from clustering.matching.scorer import Scorer
from clustering.records.changes import MAX_FIELDS, Change, Settle, Upsert, record_name
from clustering.records.columns import FieldReader
from clustering.steps import Content, Fields, Prepared, Profile

_decode_fields = msgspec.msgpack.Decoder(Fields).decode


class Preparer:
    def __init__(self, config: Config, scorer: Scorer) -> None:
        self._read = FieldReader(config)
        self._keys = KeyMaker(config)
        self._scorer = scorer

    def __call__(self, change: Change) -> Prepared | Settle:
        if isinstance(change, Settle):
            return change
        name = record_name(change.source, change.id)
        version = change.version
        if version is not None and not (isinstance(version, int) and -(2**63) <= version < 2**63):
            raise InputError("the version must be a whole number of at most 64 bits")
        return Prepared(name, version, self._content(change) if isinstance(change, Upsert) else None)

    def _content(self, change: Upsert) -> Content:
        fields = _storable(change.fields)
        profile = Profile(self._read(fields))
        digest = blake2b(msgspec.msgpack.encode(profile), digest_size=16).digest()
        shareable = profile.clean_source is None and self._scorer.matches_itself(profile)
        return Content(fields, profile, self._keys(profile.values), digest, shareable)


def _storable(fields: Fields) -> Fields:
    """A copy of the fields as the store will return them, so that a commit cannot fail on them later."""
    if len(fields) > MAX_FIELDS:
        raise InputError(f"the record has more than {MAX_FIELDS} fields")
    try:
        copy: Fields = _decode_fields(msgspec.msgpack.encode(fields))
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
        raise InputError(
            "a field must hold text, a number of at most 64 bits, true, false, null, or a list of those"
        ) from None
    return copy
