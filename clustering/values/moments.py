"""Reads a column such as `updated_at`, to tell which of two records is the newer."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from onefold.clustering.steps import Scalar
from onefold.clustering.values.dates import read_date

_FIRST = datetime.min.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_UNIX = (datetime(1970, 1, 1, tzinfo=UTC) - _FIRST) // _TICK
_NUMBER = re.compile(r"\d{1,19}(\.\d+)?")
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?")


def read_moment(raw: Scalar | list[Scalar], date_order: str) -> int:
    """In microseconds since the year 1; 0 if it is none. A time with no zone is taken as UTC."""
    text = "" if raw is None or isinstance(raw, list | bool) else str(raw)[:100].strip()
    with suppress(ValueError, OverflowError):
        if not (text.isdecimal() and len(text) != 8):
            moment = datetime.fromisoformat(text)
            return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - _FIRST) // _TICK)
    if _NUMBER.fullmatch(text):
        return _UNIX + _microseconds(float(text))
    if len(day := read_date(text.lower(), date_order)) < 8:
        return 0
    moment = datetime.fromisoformat(day).replace(tzinfo=UTC)
    if found := _TIME_OF_DAY.search(text.lower()):
        hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
        moment += timedelta(hours=hour, minutes=int(found[2]), seconds=int(found[3] or 0))
    return (moment - _FIRST) // _TICK


def _microseconds(count: float) -> int:
    """A count since 1970 shows its unit by its size: seconds, or thousandths of the last that fits."""
    microseconds = count * 1e6
    while microseconds > 1e17:
        microseconds /= 1_000
    return int(microseconds)
