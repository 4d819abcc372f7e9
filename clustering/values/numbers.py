"""Amounts, years and points on the map."""

import math
import re

from onefold.clustering.values.levels import DIFFERENT, MOSTLY

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_NUMBER = re.compile(r"-?(?:\d[\d.,' ]*|\.\d+)(?:e[+-]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+|-?\d{1,3}(?:\.\d{3}){2,}")
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")


def read_year(folded: str) -> str:
    found = _YEAR.search(folded)
    return found[0] if found else ""


def year_level(a: str, b: str) -> int:
    return MOSTLY if abs(int(a) - int(b)) == 1 else DIFFERENT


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
