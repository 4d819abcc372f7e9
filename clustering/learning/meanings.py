"""What one column holds, from its header and its values."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median
from typing import Literal, NamedTuple

import phonenumbers
from msgspec.structs import replace
from stdnum import ean, isbn, lei
from stdnum.eu import vat

from onefold.clustering.config.schema import Field, Kind
from onefold.clustering.learning import constants
from onefold.clustering.learning.headers import Hint, hints_of
from onefold.clustering.values.addresses import STREET
from onefold.clustering.values.codes import DOI
from onefold.clustering.values.dates import read_date
from onefold.clustering.values.han import HAN
from onefold.clustering.values.names import read_sex
from onefold.clustering.values.nicknames import given_names
from onefold.clustering.values.organisations import read_organisation, without_legal_form
from onefold.clustering.values.text import words

FEW_CLASSES = "it sorts rows into a few classes"

_EMAIL = re.compile(r"\S+@\S+")
_WEBSITE = re.compile(r"(https?://|www\.)\S+|[a-z\d.-]+\.(com|org|net|io|co\.[a-z]{2}|[a-z]{2})(/\S*)?")
_YEAR = re.compile(r"\W*(1[5-9]|20)\d\d[a-z]?\W*")
_PHONE = re.compile(r"\+?[\d\s()./-]{7,}((x|ext\.?) ?\d+)?")
_POINT = re.compile(r"\W*\d{1,2}\.\d{2,}[,; ]+-?\d{1,3}\.\d{2,}\W*")
_AMOUNT = re.compile(r"[$€£¥] ?-?\d[\d,. ]*|-?\d[\d,. ]*[$€£¥%]|-?\d[\d,]*[.,]\d+")
_TIME_OF_DAY = re.compile(r"\d[t ](?!00:00)\d\d?:\d\d")
_DAY_COUNT = re.compile(r"-?\d{1,5}")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d")
_RANDOM_KEY = re.compile(r"(?=.*[a-f])\{?[0-9a-f]{8}[0-9a-f-]{2,}\}?")
_COUNTER = re.compile(r"(\D*)(\d{1,15})")
_POSTCODE = re.compile(r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4}")
_NATIONAL_ID = re.compile(r"\d{3}-\d\d-\d{4}|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]")


class Column(NamedTuple):
    name: str
    cells: dict[int, list[str]]  # the folded items of each row that has any
    hints: set[Hint]
    values: list[str]

    @classmethod
    def of(cls, name: str, cells: dict[int, list[str]]) -> "Column":
        return cls(name, cells, hints_of(name), [item for items in cells.values() for item in items])

    def share(self, test: Callable[[str], object]) -> float:
        some = self.values[: constants.VALUES_TO_RECOGNISE]
        return sum(1 for value in some if test(value)) / len(some)

    @property
    def words(self) -> float:
        return median(len(value.split()) for value in self.values)

    @property
    def variety(self) -> float:
        """How many equally common values would agree by chance as often as its own do."""
        agreeing = sum(count * (count - 1) for count in Counter(self.values).values())
        return (len(self.values) * (len(self.values) - 1) + 1) / (agreeing + 1)

    @property
    def is_category(self) -> bool:
        """Whether a few values, each on many rows, make up nearly all of it."""
        few = min(constants.CATEGORIES, len(self.values) // constants.ROWS_FOR_A_CATEGORY)
        return sum(
            count for _, count in Counter(self.values).most_common(few)
        ) >= constants.CATEGORIES_COVER * len(self.values)


class Meaning(NamedTuple):
    field: Field  # its role is None if that depends on what the table is about
    reason: str


def meaning_of(column: Column, population: int) -> Meaning:
    for separator in ";|,":
        items = [item.strip() for value in column.values for item in value.split(separator) if item.strip()]
        if len(items) > 1.02 * len(column.values):
            field, reason = _recognise(column._replace(values=items))
            if field.kind in ("email", "phone") or (field.kind == "code" and separator != ","):
                return Meaning(replace(field, separator=separator), f"{reason}, in lists")
    field, reason = _recognise(column)
    if why := _why_bookkeeping(column, field.kind, population):
        return Meaning(replace(field, role="bookkeeping"), why)
    if field.kind == "person" and column.share(HAN.search) > 1 / 3:
        return Meaning(replace(field, compare="chinese"), f"{reason}, in Chinese")
    return Meaning(field, reason)


def _why_bookkeeping(column: Column, kind: Kind, population: int) -> str | None:
    hints, is_plain = column.hints, kind in ("text", "code", "number")
    if (
        kind == "date"
        and "birth" not in hints
        and ("logged" in hints or column.share(_TIME_OF_DAY.search) > 0.5)
    ):
        return "it says when a row was written"
    if "staff" in hints and len(set(column.values)) < len(column.values) / 2:
        return "it names staff"
    if "note" in hints:
        return "it holds notes"
    if (
        len(column.values) >= 100
        and column.variety < 1.2
        and kind in ("text", "code", "town", "postcode", "year")
    ):
        return "nearly all rows have one value"
    if kind == "organisation" and column.is_category:
        return FEW_CLASSES
    if not is_plain or hints & {"variant", "latitude", "longitude", "house", "unit", "age", "birth"}:
        return None
    if "amount" in hints or kind == "number":
        return "it holds amounts"
    if _is_row_key(column, population):
        return "it numbers the rows"
    if hints & {"status", "logged"} or (
        column.is_category and not hints & {"region", "month", "day", "name", "title"}
    ):
        return FEW_CLASSES
    return None


def _is_row_key(column: Column, population: int) -> bool:
    values = column.values
    if len(values) < 3 or len(set(values)) < len(values):
        return False
    if "key" in column.hints or column.share(_RANDOM_KEY.fullmatch) > 0.9:
        return True
    counters = [found for value in values if (found := _COUNTER.fullmatch(value))]
    if len(counters) < len(values) or len({found[1] for found in counters}) > 5:
        return False
    numbers = [int(found[2]) for found in counters]
    return max(numbers) - min(numbers) <= 20 * population


def _recognise(column: Column) -> Meaning:
    """Values that can be only one thing come first, then the header, and then what the values resemble."""
    hints, share = column.hints, column.share
    is_short, has_digits = column.words <= 4, share(lambda value: any(map(str.isdigit, value)))
    is_name = is_short and has_digits < 0.2 and "status" not in hints
    is_code = has_digits > 0.6 and share(_is_code) > 0.6

    def is_date(value: str) -> bool:
        if _DAY_COUNT.fullmatch(value):
            is_part = hints & {"year", "month", "day"}
            return (
                bool(hints & {"birth", "date"})
                and len(value) > 2
                and not is_part
                and not _YEAR.fullmatch(value)
            )
        return len(value) < 40 and len(read_date(value)) == 8

    def is_phone(value: str) -> bool:
        is_dialled = hints & {"phone", "fax"} or not value.isdigit()
        return bool(
            is_dialled
            and _PHONE.fullmatch(value)
            and 7 <= sum(map(str.isdigit, value)) <= (17 if "phone" in hints else 13)
        )

    if share(_EMAIL.fullmatch) > 0.6:
        return Meaning(Field(kind="email"), "its values are email addresses")
    if is_code and (share(_is_identifier) > 0.6):
        return Meaning(Field(kind="identifier"), "its values are identifiers of a known form")
    if share(_WEBSITE.fullmatch) > 0.6 and "identifier" not in hints:
        return Meaning(Field(kind="website"), "its values are websites")
    if (
        has_digits > 0.6
        and not hints & {"phone", "identifier", "document", "postcode"}
        and share(is_date) > 0.6
    ):
        return Meaning(_date_field(column.values), "its values are dates")
    named: list[tuple[Hint, Kind, bool]] = [
        (
            "identifier",
            "identifier",
            has_digits > 0.6 and not column.is_category and share(_AMOUNT.fullmatch) < 0.5,
        ),
        ("document", "identifier", has_digits > 0.6),
        ("postcode", "postcode", has_digits > 0.6),
        ("sex", "sex", len(set(column.values)) < 20),
        ("middle", "middle-name", is_name),
        ("given", "given-name", is_name and "surname" not in hints),
        ("surname", "surname", is_name and "given" not in hints),
        ("generation", "generation", is_name and "street" not in hints),
        ("town", "town", is_name),
        ("street", "address", not hints & {"house", "unit", "region"} and not is_code),
    ]
    for hint, kind, fits in named:
        if hint in hints and fits:
            return Meaning(Field(kind=kind), "its header says so")
    if has_digits > 0.6:
        if share(_POINT.fullmatch) > 0.7:
            return Meaning(Field(kind="coordinates"), "its values are points on the map")
        if share(_YEAR.fullmatch) > (0.4 if "year" in hints else 0.7) and not hints & {"house", "amount"}:
            return Meaning(Field(kind="year"), "its values are years")
        if share(_AMOUNT.fullmatch) > 0.5:
            return Meaning(Field(kind="number"), "its values are numbers")
        if share(is_phone) > 0.6:
            return Meaning(
                Field(kind="phone", country=_country(column.values)), "its values are phone numbers"
            )
        if share(_POSTCODE.fullmatch) > 0.6:
            return Meaning(Field(kind="postcode"), "its values are postcodes")
        if is_code:
            return Meaning(Field(kind="code"), "its values are short and hold digits")
    return _recognise_words(column, is_short and has_digits < 0.2)


def _recognise_words(column: Column, may_be_name: bool) -> Meaning:
    hints, share = column.hints, column.share
    if hints & {"region", "status", "title", "variant", "unit", "house"}:
        return Meaning(Field(), "its values are words")
    if share(lambda value: read_sex(value) in ("m", "f")) > 0.9:
        return Meaning(Field(kind="sex"), "its values are sexes")
    if column.words <= 10 and share(STREET.search) > 0.4 and "name" not in hints:
        return Meaning(Field(kind="address"), "its values name streets")
    if "organisation" in hints and not hints & {"contact", "person"}:
        return Meaning(Field(kind="organisation"), "its header says so")
    if column.words <= 8 and share(_has_legal_form) > 0.2:
        return Meaning(Field(kind="organisation"), "its values have legal forms")
    if may_be_name and (hints & {"person", "given"}) and not column.is_category:
        return Meaning(Field(kind="person"), "its header says so")
    # A few towns and states are given names too, so it is distinct values that count.
    distinct = column._replace(values=list(dict.fromkeys(column.values)))
    if (
        may_be_name
        and not column.is_category
        and distinct.share(_has_given_name) > 0.1
        and share(_has_given_name) > 0.25
    ):
        return Meaning(
            Field(kind="person" if column.words > 1 else "given-name"), "its values hold given names"
        )
    return Meaning(Field(), "its values are words")


def _is_code(value: str) -> bool:
    parts = value.split()
    numbered = [any(map(str.isdigit, part)) for part in parts]
    return (
        len(value) <= 40
        and any(numbered)
        and all(n or len(p) <= 3 for n, p in zip(numbered, parts, strict=True))
        and value.isascii()
    )


def _is_identifier(value: str) -> bool:
    if DOI.search(value) or _NATIONAL_ID.fullmatch(value):
        return True
    return len(value) > 9 and any(scheme.is_valid(value) for scheme in (isbn, ean, lei, vat))


def _has_legal_form(value: str) -> bool:
    name = read_organisation(value)
    return without_legal_form(name) != name or "公司" in name


def _has_given_name(value: str) -> bool:
    return not given_names().isdisjoint(words(value))


def _country(phones: Sequence[str]) -> str | None:
    """That of most of the numbers that give one."""
    countries: Counter[str | None] = Counter()
    for phone in [phone for phone in phones if phone.startswith("+")][:100]:
        for found in phonenumbers.PhoneNumberMatcher(phone, None, phonenumbers.Leniency.POSSIBLE):
            countries[phonenumbers.region_code_for_country_code(found.number.country_code or 0)] += 1
    return next((code for code, _ in countries.most_common(1) if code and code.isalpha()), None)


def _date_field(values: Sequence[str]) -> Field:
    """The order of day and month is settled once, from the values that can be read only one way."""
    pairs = [(int(found[1]), int(found[2])) for value in values if (found := _DAY_AND_MONTH.match(value))]
    month_first = sum((second > 12) - (first > 12) for first, second in pairs) > 0
    counts = [int(value) for value in values if _DAY_COUNT.fullmatch(value) and not _YEAR.fullmatch(value)]
    # Counted from 1970, a tenth of these days would lie beyond 2035.
    serials = counts and min(counts) >= 0 and sum(count > 24_000 for count in counts) > len(counts) / 10
    order: Literal["dmy", "mdy"] = "mdy" if month_first else "dmy"
    return Field(kind="date", date_order=order, day_zero="spreadsheet" if serials else "unix")
