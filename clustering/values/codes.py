"""Codes, where a slip is still evidence; and identifiers, where a near miss belongs to someone else."""

import re

from rapidfuzz.distance import OSA
from stdnum import isbn

from onefold.clustering.values.levels import DIFFERENT, MOSTLY, PARTLY, SLIP
from onefold.clustering.values.text import words

DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_WITH_COUNTRY = re.compile(r"([a-z]{2})([a-z]?\d{7,}[a-z\d]{0,3})")


def read_code(folded: str) -> str:
    code = "".join(words(folded.removesuffix(".0")))
    return "" if len(code) > 3 and set(code) in ({"0"}, {"9"}, {"x"}) else code


def read_postcode(folded: str) -> str:
    code = read_code(folded)
    return "" if len(code) < 2 else code


def read_identifier(folded: str) -> str:
    """A country's prefix, which is often left out, is put after a space. An ISBN takes its short form."""
    code = read_code(doi[0] if (doi := DOI.search(folded)) else folded)
    if found := _WITH_COUNTRY.fullmatch(code):
        return f"{found[2].lstrip('0')} {found[1]}" if read_code(found[2]) else ""
    if len(code) == 13 and code.startswith("978") and isbn.is_valid(code):
        code = isbn.to_isbn10(code).lower()
    return code.lstrip("0")  # spreadsheets drop them


def code_level(a: str, b: str) -> int:
    edits, length = OSA.distance(a, b), max(len(a), len(b))
    if (edits == 1 and length > 3) or a.lstrip("0") == b.lstrip("0"):
        return SLIP
    return MOSTLY if edits * 3 <= length else PARTLY if edits * 2 <= length else DIFFERENT
