"""The changes that a user can make, and the names of records."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct, json

from onefold.clustering.errors import InputError
from onefold.clustering.steps import Fields

DEFAULT_SOURCE = "main"
MAX_ID_BYTES = 256
MAX_SOURCE_BYTES = 128
MAX_FIELDS = 2_000
MAX_RECORD_BYTES = 1_000_000

_PLAIN_NAME = re.compile(r"[!-9;-~]{1,128}:[!-~]{1,256}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Upsert(Struct, frozen=True, gc=False):
    """Inserts a record, or replaces it. With a `version`, it is ignored unless that is newer.

    `keep` names columns that keep their stored values. `former` is the record's id before a change of key:
    if the record is new, they are kept from there. `keep=True` only takes over what that record has.
    """

    id: str
    fields: Fields
    source: str = DEFAULT_SOURCE
    version: int | None = None
    keep: list[str] | bool = False
    former: str | None = None


class Delete(Struct, frozen=True, gc=False):
    """With `where`, it is ignored if the record has another value in one of those columns."""

    id: str
    source: str = DEFAULT_SOURCE
    version: int | None = None
    where: Fields | None = None


class Settle(Struct, frozen=True, array_like=True, tag="settle"):
    """Finishes the repairs that were deferred."""


Verdict: TypeAlias = Literal["same", "different", "clear"]


class Judge(Struct, frozen=True, array_like=True, tag="judge"):
    """Overrules matching for two records, given by their names. They need not exist yet."""

    records: tuple[str, str]
    verdict: Verdict


Change: TypeAlias = Upsert | Delete | Settle | Judge


def checked_judge(records: object, verdict: object) -> Judge:
    """With its records' names in full, and in order."""
    if verdict not in ("same", "different", "clear"):
        raise InputError('the verdict must be "same", "different" or "clear"')
    if not isinstance(records, list | tuple) or list(map(type, records)) != [str, str]:
        raise InputError('a judgement needs "records", a list of two names')
    a, b = sorted(record_name(*split_name(record)) for record in records)
    if a == b:
        raise InputError("a judgement needs two different records")
    return Judge((a, b), verdict)


def check_size(fields: Fields, what: str = "the record") -> None:
    if len(fields) > MAX_FIELDS:
        raise InputError(f"{what} has more than {MAX_FIELDS} fields")
    if (size := len(json.encode(fields))) > MAX_RECORD_BYTES:
        raise InputError(f"{what} is too large: {size} bytes, over the limit of {MAX_RECORD_BYTES}")


def record_name(source: str, id: str) -> str:
    """`source:id`, if both parts are valid."""
    if (
        type(source) is type(id) is str
        and _PLAIN_NAME.fullmatch(name := f"{source}:{id}")
        and ":" not in source
    ):
        return name
    for part, text, limit in (("source", source, MAX_SOURCE_BYTES), ("id", id, MAX_ID_BYTES)):
        if not isinstance(text, str):
            raise InputError(f"the {part} must be text")
        if not text or text.isspace():
            raise InputError(f"the {part} is empty")
        if _CONTROL.search(text):
            raise InputError(f"the {part} holds a control character")
        if len(text.encode()) > limit:
            raise InputError(f"the {part} is longer than {limit} bytes")
    if ":" in source:
        raise InputError("the source holds a colon")
    return f"{source}:{id}"


def split_name(record: str) -> tuple[str, str]:
    """The source and id in `source:id`. A name with no colon is an id in the default source."""
    source, colon, id = record.partition(":")
    return (source, id) if colon else (DEFAULT_SOURCE, record)


def full_name(record: str) -> str:
    return ":".join(split_name(record))
