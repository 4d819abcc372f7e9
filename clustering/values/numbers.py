"""Amounts, years and points on the map."""

import math
import re
import struct

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.levels import DIFFERENT, MOSTLY

_KM_PER_DEGREE = 111.2
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_NUMBER = re.compile(r"-?(?:\d[\d.,' ]*|\.\d+)(?:e[+-]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+|-?\d{1,3}(?:\.\d{3}){2,}")
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")


def read_year(folded: str) -> str:
    found = _YEAR.search(folded)
    return found[0] if found else ""


@kernel
def year_level(a: Text, b: Text) -> int:
    apart = 0
    for at in range(min(len(a), len(b))):
        apart = 10 * apart + a[at] - b[at]
    return MOSTLY if abs(apart) == 1 else DIFFERENT


def read_number(folded: str) -> str:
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


def read_coordinates(folded: str) -> str:
    match [float(part) for part in _DECIMAL.findall(folded)]:
        case [latitude, longitude] if (
            abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
        ):
            return f"{latitude:.5f} {longitude:.5f}"
    return ""


def numbers_form(text: str) -> bytes:
    """Two numbers, each as an exponent and a fraction in four parts."""
    units = []
    for number in [*text.split(), "0"][:2]:
        fraction, exponent = math.frexp(float(number))
        whole = int(fraction * 2**53)
        units += [exponent - 53, whole >> 45, *(whole >> shift & 0x7FFF for shift in (30, 15, 0))]
    return struct.pack("10h", *units)


@kernel
def _number(form: Text, place: int) -> float:
    exponent, whole = form[5 * place], 0
    for unit in form[5 * place + 1 : 5 * place + 5]:
        whole = whole * 0x8000 + unit
    return whole * math.pow(2.0, exponent)


@kernel
def relative_similarity(a: Text, b: Text) -> float:
    x, y = _number(a, 0), _number(b, 0)
    return 1.0 if x == y else max(0.0, 1 - abs(x - y) / max(abs(x), abs(y)))


@kernel
def nearness(a: Text, b: Text) -> float:
    """1 at the same place, 0.5 a kilometre apart."""
    north_a, north_b, east = _number(a, 0), _number(b, 0), abs(_number(a, 1) - _number(b, 1))
    east = min(east, 360 - east) * math.cos(math.radians((north_a + north_b) / 2))
    return 1 / (1 + math.hypot(north_a - north_b, east) * _KM_PER_DEGREE)
