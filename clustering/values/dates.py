"""Reads the ways that people and databases write a date."""

import re
from datetime import date, timedelta

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import equal, starts_with
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    Bits,
    edit_similarity,
    edits,
)
from onefold.clustering.values.levels import CLOSE, DIFFERENT, MOSTLY, PART, PARTLY, SLIP

_MONTHS = {
    name: number
    for number, names in enumerate(
        (
            "jan january januar janvier enero janeiro gennaio",
            "feb february februar fevrier febrero fevereiro febbraio",
            "mar march marz mars marzo marco",
            "apr april avril abril aprile",
            "may mai mayo maio maggio",
            "jun june juni juin junio junho giugno",
            "jul july juli juillet julio julho luglio",
            "aug august aout agosto",
            "sep sept september septembre septiembre setembro settembre",
            "oct october oktober octobre octubre outubro ottobre",
            "nov november novembre noviembre novembro",
            "dec december dezember decembre diciembre dezembro dicembre",
        ),
        start=1,
    )
    for name in names.split()
}
_TIME = re.compile(r"(?:t|\s+)\d{1,2}:\d\d.*$")
_PARTS = re.compile(r"\d+|[a-z]+")
_WHOLE_NUMBER = re.compile(r"-?\d{1,5}")
_DAY_ZERO = {"unix": date(1970, 1, 1), "spreadsheet": date(1899, 12, 30)}
_CENTURY_PIVOT = 30  # fixed, since a result must not depend on the day it is computed
# What systems store when a date is required and not known.
_FILLERS = frozenset({"17530101", "18000101", "18991230", "18991231", "19000101", "19010101", "11111111"})


def read_date(folded: str, order: str = "dmy", day_zero: str = "unix") -> str:
    day = _read(folded, order, day_zero)
    return "" if day in _FILLERS else day


@kernel
def date_level(bits: Bits, a: Text, b: Text) -> int:
    if len(a) != len(b):
        return PART if starts_with(a, b) or starts_with(b, a) else DIFFERENT
    if len(a) < 8:
        return DIFFERENT
    count = edits(bits, a, b)
    if count == 1 or _are_day_and_month_swapped(a, b):
        return SLIP
    year, month, day = equal(a[:4], b[:4]), equal(a[4:6], b[4:6]), equal(a[6:], b[6:])
    if (month and day) or (year and (month or day)):
        return CLOSE
    return MOSTLY if count == 2 else PARTLY if count == 3 else DIFFERENT


@kernel
def date_similarity(bits: Bits, a: Text, b: Text) -> float:
    if len(a) != len(b):
        return 0.8 if starts_with(a, b) or starts_with(b, a) else 0.0
    similarity = edit_similarity(bits, a, b)
    return max(similarity, 0.85) if _are_day_and_month_swapped(a, b) else similarity


@kernel
def _are_day_and_month_swapped(a: Text, b: Text) -> bool:
    return len(a) == 8 and equal(a[:4], b[:4]) and equal(a[4:6], b[6:]) and equal(a[6:], b[4:6])


def _read(folded: str, order: str, day_zero: str) -> str:
    """`YYYYMMDD`, or as much of it as is given; "" if this is no date.

    `order` settles 03/04/1985. A short whole number is a year if it could be one, else a count of days.
    """
    if _WHOLE_NUMBER.fullmatch(folded):
        number = int(folded)
        if 1000 <= number <= 2100:
            return folded.lstrip("0")
        return f"{_DAY_ZERO[day_zero] + timedelta(days=number):%Y%m%d}" if number else ""
    parts = _PARTS.findall(_TIME.sub("", folded))
    numbers = [part for part in parts if part.isdigit()]
    named = [_MONTHS[part] for part in parts if part in _MONTHS]
    if any(len(number) > 8 for number in numbers):
        return ""
    if len(numbers) == 1 and len(digits := numbers[0]) == 8:
        return _valid(digits[:4], digits[4:6], digits[6:]) or _day_first(
            digits[:2], digits[2:4], digits[4:], order
        )
    match named, numbers:
        case [month], [year] if len(year) == 4:
            return _valid(year, month)
        case [month], [first, last]:
            return _valid(first, month, last) if len(first) == 4 else _valid(last, month, first)
        case [], [year, month, day] if len(year) == 4:
            return _valid(year, month, day)
        case [], [first, second, year]:
            return _day_first(first, second, year, order)
        case [], [first, last] if 4 in (len(first), len(last)):
            return _valid(first, last) if len(first) == 4 else _valid(last, first)
    return ""


def _day_first(first: str, second: str, year: str, order: str) -> str:
    day, month = (first, second) if order == "dmy" else (second, first)
    return _valid(year, month, day) or _valid(year, day, month)


def _valid(year: str, month: str | int, day: str | None = None) -> str:
    number = int(year)
    if len(year) == 2:
        number += 2000 if number <= _CENTURY_PIVOT else 1900
    try:
        date(number, int(month), int(day or 1))
    except ValueError:
        return ""
    if not 1000 <= number < 9999:  # 0001 and 9999 are what databases hold for "none"
        return ""
    return f"{number}{int(month):02}" + (f"{int(day):02}" if day else "")
