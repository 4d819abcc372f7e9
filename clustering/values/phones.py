"""Phone numbers: the national number, and after a space the country's code where that is known."""

import re

import phonenumbers

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import equal
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    Bits,
    is_one_edit,
)
from onefold.clustering.values.levels import CLOSE, DIFFERENT, SLIP

_EXTENSION = re.compile(r"\s*(?:x|ext\.?|extension|#)\s*\d+$")
_NOT_DIGITS = re.compile(r"\D+")
_LOCAL = 7  # the digits of a number without its area code


def read_phone(folded: str, country: str | None = None) -> str:
    """`country`, such as GB, is where a number with no + is dialled from."""
    folded = _EXTENSION.sub("", folded.removesuffix(".0"))
    digits = _NOT_DIGITS.sub("", folded)
    national, code = digits.lstrip("0"), ""
    if "+" in folded[:6] or digits.startswith("00"):
        if number := _parsed(f"+{national}", None):
            national, code = str(number.national_number), f" +{number.country_code}"
    elif len(digits) > 10 and digits == national:
        national = _without_prefix(digits, country)
    if len(national) < 5 or len(set(national)) == 1 or national in "1234567890":
        return ""
    return national + code


def _without_prefix(digits: str, country: str | None) -> str:
    """A long number may begin with a trunk prefix other than 0, or with a country's code that lost its +."""
    readings = [(digits, country), (f"+{digits}", None), (digits, "RU")]
    for text, region in readings if country else readings[1:]:
        if (number := _parsed(text, region)) and phonenumbers.is_valid_number(number):
            return str(number.national_number)
    return digits.removeprefix("1") if len(digits) == 11 else digits


def _parsed(text: str, region: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None


@kernel
def phone_level(bits: Bits, a: Text, b: Text) -> int:
    short = min(len(a), len(b))
    if short >= _LOCAL and abs(len(a) - len(b)) > 1 and equal(a[len(a) - short :], b[len(b) - short :]):
        return CLOSE
    return SLIP if is_one_edit(bits, a, b) else DIFFERENT
