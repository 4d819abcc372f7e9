"""Works out a column's kind from its values. Its name only settles what the values leave open."""

import re
from collections.abc import Callable, Sequence
from statistics import median
from typing import Literal

from msgspec.structs import replace

from clustering.config.schema import Field, Kind
from clustering.records.dates import read_date
from clustering.records.han import HAN
from clustering.records.kinds import KINDS
from clustering.records.names import GIVEN_NAMES
from clustering.records.text import fold, words

_EMAIL = re.compile(r"\S+@\S+")
_YEAR = re.compile(r"\W*(1[5-9]|20)\d\d[a-z]?\W*")
_PHONE = re.compile(r"\+?[\d\s()./-]{7,}((x|ext\.?) ?\d+)?")
_POINT = re.compile(r"\W*\d{1,2}\.\d{2,}[,; ]+-?\d{1,3}\.\d{2,}\W*")
_AMOUNT = re.compile(r"[$€£¥]? ?-?\d[\d,. ]*(?: ?[$€£¥%])?")
_DAY_COUNT = re.compile(r"-?\d{1,5}")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d")
_STREET = re.compile(
    r"\b(st|street|rd|road|ave?|avenue|blvd|dr|drive|ln|lane|ct|court|pl|place|cres|crescent|way|close|circuit"
    r"|rue|calle|rua|via|ул)\b|(strasse|weg|straat|gatan)\b|[路街号]"
)
_LEGAL_FORM = re.compile(r"\b(ltd|limited|inc|llc|corp|corporation|company|gmbh|plc|sarl|ltda|ооо)\b|公司")
_PERSONAL = {"given", "first", "last", "family", "surname", "forename", "firstname", "lastname", "姓名"}
_DATED = {"date", "born", "birth", "birthday", "birthdate", "dob"}
_DIALLED = {"phone", "telephone", "tel", "mobile", "cell", "fax"}


def infer_field(name: str, values: Sequence[str]) -> tuple[Field, str]:
    """The field for a column's folded, non-empty values, and the reason for its kind."""
    for separator in ";|,":
        items = [item.strip() for value in values for item in value.split(separator) if item.strip()]
        if len(items) > 1.02 * len(values):
            field, reason = _infer(name, items)
            if field.kind in ("email", "phone") or (field.kind == "code" and separator != ","):
                return replace(field, separator=separator), f"{reason}, in lists"
    field, reason = _infer(name, values)
    wordy = field.kind in ("text", "person", "organisation", "address")
    if wordy and sum(1 for value in values if HAN.search(value)) > len(values) / 3:
        return replace(field, compare="chinese"), f"{reason}, in Chinese"
    return field, reason


def _infer(name: str, values: Sequence[str]) -> tuple[Field, str]:
    hints = set(words(fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))))

    def share(test: Callable[[str], object]) -> float:
        return sum(1 for value in values if test(value)) / len(values)

    def is_date(value: str) -> bool:
        if _DAY_COUNT.fullmatch(value):
            return bool(hints & _DATED) and not _YEAR.fullmatch(value)
        return len(value) < 40 and len(read_date(value)) == 8

    def is_phone(value: str) -> bool:
        dialled = hints & _DIALLED or not value.isdigit()
        return bool(dialled and _PHONE.fullmatch(value) and 7 <= sum(map(str.isdigit, value)) <= 17)

    length = median(len(value.split()) for value in values)
    tests: list[tuple[Kind, str, float, float]] = [
        ("email", "are email addresses", share(_EMAIL.fullmatch), 0.6),
        ("date", "are dates", share(is_date), 0.6),
        ("year", "are years", share(_YEAR.fullmatch), 0.7),
        ("coordinates", "are points", share(_POINT.fullmatch), 0.7),
        ("number", "are amounts", share(_is_amount) if share(_AMOUNT.fullmatch) > 0.9 else 0, 0.3),
        ("phone", "are phone numbers", share(is_phone), 0.6),
        ("code", "are short and hold digits", share(_is_code), 0.7),
        ("address", "name a street", share(_STREET.search) if length <= 8 else 0, 0.4),
        ("organisation", "have a legal form", share(_LEGAL_FORM.search) if length <= 8 else 0, 0.2),
        ("person", "hold a given name", share(_has_given_name) if length <= 4 else 0, 0.2),
    ]
    for kind, finding, found, needed in tests:
        if found >= needed:
            field = _date_field(values) if kind == "date" else Field(kind=kind)
            return field, f"{found:.0%} of its values {finding}"
    if hints & _PERSONAL and length <= 4:
        return Field(kind="person"), "its name says so"
    return Field(), "its values are words"


def _is_amount(value: str) -> bool:
    """Plain digits are codes: two postcodes that are near in value are not alike."""
    return bool(re.search(r"[$€£¥%]|^-?\d[\d,]*[.,]\d*[1-9]\d*$", value)) and bool(KINDS["number"](value))


def _is_code(value: str) -> bool:
    parts = value.split()
    numbered = [any(map(str.isdigit, part)) for part in parts]
    return (
        len(value) <= 40
        and any(numbered)
        and all(n or len(p) <= 3 for n, p in zip(numbered, parts, strict=True))
        and value.isascii()
    )


def _has_given_name(value: str) -> bool:
    return not GIVEN_NAMES.isdisjoint(words(value))


def _date_field(values: Sequence[str]) -> Field:
    """The order of day and month is settled once, from the values that can be read only one way."""
    pairs = [(int(found[1]), int(found[2])) for value in values if (found := _DAY_AND_MONTH.match(value))]
    month_first = sum((second > 12) - (first > 12) for first, second in pairs) > 0
    counts = [int(value) for value in values if _DAY_COUNT.fullmatch(value) and not _YEAR.fullmatch(value)]
    # Counted from 1970, a tenth of these days would lie beyond 2035.
    serials = counts and min(counts) >= 0 and sum(count > 24_000 for count in counts) > len(counts) / 10
    order: Literal["dmy", "mdy"] = "mdy" if month_first else "dmy"
    return Field(kind="date", date_order=order, day_zero="spreadsheet" if serials else "unix")
