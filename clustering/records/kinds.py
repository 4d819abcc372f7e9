"""Field kinds: how a raw value becomes the text that is compared. "" means missing."""

import math
import re
from collections.abc import Callable
from functools import partial

import phonenumbers

from clustering.config.schema import Field, Kind
from clustering.memo import Memo
from clustering.records.dates import read_date
from clustering.records.text import fold, words
from clustering.steps import Scalar

ITEM_BREAK = "\x1f"  # between the items of a list; folding leaves none in an item
MAX_VALUE_CHARACTERS = 1_000  # the rest of a value is stored, but not compared
MAX_ITEMS = 16

_SHORT = 64  # longer values seldom repeat, and are not worth remembering
_PLACEHOLDERS = frozenset(
    {
        "n a", "nan", "null", "none", "nil", "undefined", "unknown", "not known", "not available",
        "not applicable", "not provided", "not specified", "not given", "unspecified", "missing", "tbd",
        "tba", "no name", "no email", "no phone", "no address", "unknown unknown", "未知", "不详", "无",
    }
)  # fmt: skip
_NO_MAILBOX = frozenset({"none", "no", "na", "null", "unknown", "noemail", "nomail", "noreply", "no-reply"})
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "mx", "dr", "prof"})
_ORGANISATION_WORDS = {
    "limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co",
}  # fmt: skip
_ADDRESS_WORDS = {
    "street": "st", "road": "rd", "avenue": "ave", "av": "ave", "boulevard": "blvd", "drive": "dr",
    "lane": "ln", "court": "ct", "place": "pl", "square": "sq", "crescent": "cres", "terrace": "ter",
    "highway": "hwy", "parkway": "pkwy", "apartment": "apt", "suite": "ste", "floor": "fl",
    "north": "n", "south": "s", "east": "e", "west": "w",
}  # fmt: skip
_EXTENSION = re.compile(r"\s*(?:x|ext\.?|extension|#)\s*\d+$")
_NOT_DIGITS = re.compile(r"\D+")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_NUMBER = re.compile(r"-?(?:\d[\d.,' ]*|\.\d+)(?:e[+-]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+|-?\d{1,3}(?:\.\d{3}){2,}")
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")


def _text(folded: str) -> str:
    return " ".join(words(folded))


def _person(folded: str) -> str:
    parts = words(folded)
    return " ".join(parts[1:] if len(parts) > 1 and parts[0] in _TITLES else parts)


def _abbreviated(short: dict[str, str], folded: str) -> str:
    return " ".join(short.get(word, word) for word in words(folded) if word != "and")


def _year(folded: str) -> str:
    found = _YEAR.search(folded)
    return found[0] if found else ""


def _phone(folded: str) -> str:
    """The national number, so that it is the same with and without the country code."""
    folded = _EXTENSION.sub("", folded.removesuffix(".0"))
    digits = _NOT_DIGITS.sub("", folded)
    if "+" in folded[:6] or digits.startswith("00"):
        try:
            digits = str(phonenumbers.parse("+" + digits.lstrip("0")).national_number)
        except phonenumbers.NumberParseException:
            digits = digits.lstrip("0")
    digits = digits.lstrip("0")
    if len(digits) == 11 and digits[0] == "1":  # North America's trunk prefix
        digits = digits[1:]
    return "" if len(digits) < 5 or len(set(digits)) == 1 or digits in "1234567890" else digits


def _email(folded: str) -> str:
    address = folded.removeprefix("mailto:").replace(" ", "").strip("<>")
    return "" if address.partition("@")[0] in _NO_MAILBOX or not words(address) else address


def _code(folded: str) -> str:
    code = "".join(words(folded.removesuffix(".0")))
    return "" if len(code) > 3 and set(code) in ({"0"}, {"9"}, {"x"}) else code


def _number(folded: str) -> str:
    found = _NUMBER.search(folded)
    if not found:
        return ""
    text = found[0].replace("'", "").replace(" ", "").rstrip(".,")
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "").replace(".", "")
    elif text.rfind(",") > text.rfind("."):  # the last separator is the decimal one
        text = text.replace(".", "").replace(",", ".")
    try:
        number = float(text.replace(",", ""))
    except ValueError:
        return ""
    return f"{number:.15g}" if math.isfinite(number) else ""


def _coordinates(folded: str) -> str:
    match [float(part) for part in _DECIMAL.findall(folded)]:
        case [latitude, longitude] if (
            abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
        ):
            return f"{latitude:.5f} {longitude:.5f}"
    return ""


KINDS: dict[Kind, Callable[[str], str]] = {
    "text": _text,
    "person": _person,
    "organisation": partial(_abbreviated, _ORGANISATION_WORDS),
    "address": partial(_abbreviated, _ADDRESS_WORDS),
    "date": read_date,
    "year": _year,
    "phone": _phone,
    "email": _email,
    "code": _code,
    "number": _number,
    "coordinates": _coordinates,
    "verbatim": str,
}


def as_text(raw: Scalar) -> str:
    """A raw value, folded; "" if it only stands in for a missing one."""
    if raw is None:
        return ""
    if isinstance(raw, float) and raw.is_integer():
        raw = int(raw)
    folded = fold(str(raw)[:MAX_VALUE_CHARACTERS])[:MAX_VALUE_CHARACTERS]
    if len(folded) < 20:
        plain = _text(folded)
        # Nan and Nil are also given names.
        if not plain or (plain in _PLACEHOLDERS and raw not in ("Nan", "Nil")):
            return ""
    return folded


class Normaliser:
    """Normalises one field's values. A list becomes its distinct items, sorted."""

    def __init__(self, field: Field) -> None:
        self._read = KINDS[field.kind]
        if field.kind == "date":
            self._read = partial(read_date, order=field.date_order, day_zero=field.day_zero)
        self._separator = field.separator
        self._placeholders = {self._read(fold(text)) for text in field.placeholders}
        self._known: Memo[str, str] = Memo(self._value)

    def __call__(self, raw: Scalar | list[Scalar]) -> str:
        return self._known[raw] if isinstance(raw, str) and len(raw) < _SHORT else self._value(raw)

    def _value(self, raw: Scalar | list[Scalar]) -> str:
        if self._separator and isinstance(raw, str):
            raw = list(raw.split(self._separator, MAX_ITEMS))
        if isinstance(raw, list):
            return ITEM_BREAK.join(sorted({self._item(item) for item in raw[:MAX_ITEMS]} - {""}))
        return self._item(raw)

    def _item(self, raw: Scalar) -> str:
        folded = as_text(raw)
        value = folded and self._read(folded)
        return "" if value in self._placeholders else value
