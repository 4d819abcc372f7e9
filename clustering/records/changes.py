"""The changes that a user can make, and the names of records."""

import re
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from msgspec import Struct, json

from onefold.clustering.errors import InputError, JudgementError
from onefold.clustering.steps import MAX_ENTITY_BYTES, Fields

DEFAULT_SOURCE = "main"
MAX_ID_BYTES = 256
MAX_SOURCE_BYTES = 128
MAX_FIELDS = 2_000
MAX_JUDGED = 200  # records in one decision
MAX_RECORD_BYTES = 1_000_000

_PLAIN_NAME = re.compile(r"[!-9;-~]{1,128}:[!-~]{1,256}")
OUR_ID = re.compile("e[a-z2-7]{16}")  # of an entity, unless a user gave it
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Upsert(Struct, frozen=True, gc=False):
    """Inserts a record, or replaces it. With a `version`, it is ignored unless that is newer.

    `keep` names columns that keep their stored values. `former` is the record's id before a change of key:
    if the record is new, they are kept from there. `keep=True` only takes over what that record has.
    `time` is when the change happened, and `entity` the record's entity id in an earlier system.
    """

    id: str
    fields: Fields
    source: str = DEFAULT_SOURCE
    version: int | None = None
    keep: list[str] | bool = False
    former: str | None = None
    time: datetime | None = None
    entity: str | None = None


class Delete(Struct, frozen=True, gc=False):
    """With `where`, it is ignored if the record has another value in one of those columns."""

    id: str
    source: str = DEFAULT_SOURCE
    version: int | None = None
    where: Fields | None = None
    time: datetime | None = None


class Settle(Struct, frozen=True, array_like=True, tag="settle"):
    """Finishes the repairs that were deferred."""


Verdict: TypeAlias = Literal["same", "different", "clear", "join", "take-out"]


class Judge(Struct, frozen=True, array_like=True, tag="judge"):
    """Overrules matching for some records, given by their names. They need not exist yet.

    "same" and "different" are about two. A "join" says that all are the same, and a "take-out" that the
    first is none of the others. `by` says who decided. The decision whose id is in `replaces` is withdrawn
    with it, unless this one is refused; a "clear" that names one withdraws no other.
    """

    records: tuple[str, ...]
    verdict: Verdict
    time: datetime | None = None
    by: str | None = None
    replaces: str | None = None

    @property
    def is_same(self) -> bool:
        return self.verdict in ("same", "join")

    def pairs(self) -> list[tuple[str, str]]:
        """Those that it judges, each in order."""
        first, *others = self.records
        return [(min(first, other), max(first, other)) for other in others]

    def checked(self) -> "Judge":
        return checked_judge(self.records, self.verdict, self.time, self.by, self.replaces)


Change: TypeAlias = Upsert | Delete | Settle | Judge


def checked_judge(
    records: object, verdict: object, time: object = None, by: object = None, replaces: object = None
) -> Judge:
    """With its records' names in full, and in order."""
    if verdict not in ("same", "different", "clear", "join", "take-out"):
        raise InputError('the verdict must be "same", "different", "clear", "join" or "take-out"')
    is_a_pair = verdict in ("same", "different") or (verdict == "clear" and replaces is None)
    if not (
        isinstance(records, list | tuple)
        and (len(records) == 2 if is_a_pair else len(records) > 1)
        and all(type(record) is str for record in records)
    ):
        raise InputError(f'a judgement needs "records", a list of two{"" if is_a_pair else " or more"} names')
    if len(records) > MAX_JUDGED:
        raise JudgementError(f"at most {MAX_JUDGED} records can be judged at once")
    if verdict in ("join", "take-out") and any(OUR_ID.fullmatch(record) for record in records):
        raise InputError(f'a "{verdict}" names records, and not entities')
    first, *others = (record_name(*split_name(record)) for record in records)
    if len({first, *others}) < len(records):
        raise InputError(f"a judgement needs {'two ' * is_a_pair}different records")
    names = (first, *sorted(others)) if verdict == "take-out" else tuple(sorted((first, *others)))
    return Judge(
        names, verdict, checked_time(time), _optional('"by"', by, 100), _optional('"replaces"', replaces, 64)
    )


def checked_time(time: object) -> datetime | None:
    if time is None:
        return None
    if not isinstance(time, datetime) or time.utcoffset() is None or not 1 < time.year < 9999:
        raise InputError("the time must be a date and time with its zone, such as 2030-01-31T09:00:00Z")
    return datetime.fromtimestamp(time.timestamp(), UTC)


def checked_entity(id: object) -> str | None:
    return None if id is None else _optional("entity id", id, MAX_ENTITY_BYTES)


def _optional(what: str, text: object, limit: int) -> str | None:
    if text is not None:
        _check_text(what, text, limit)
    return text if isinstance(text, str) else None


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
    _check_text("source", source, MAX_SOURCE_BYTES)
    _check_text("id", id, MAX_ID_BYTES)
    if ":" in source:
        raise InputError("the source holds a colon")
    return f"{source}:{id}"


def _check_text(what: str, text: object, limit: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"the {what} must be text")
    if not text or text.isspace():
        raise InputError(f"the {what} is empty")
    if _CONTROL.search(text):
        raise InputError(f"the {what} holds a control character")
    if len(text.encode()) > limit:
        raise InputError(f"the {what} is longer than {limit} bytes")


def split_name(record: str) -> tuple[str, str]:
    """The source and id in `source:id`. A name with no colon is an id in the default source."""
    source, colon, id = record.partition(":")
    return (source, id) if colon else (DEFAULT_SOURCE, record)


def full_name(record: str) -> str:
    return ":".join(split_name(record))
