"""Codes, where a slip is still evidence; and identifiers, where a near miss belongs to someone else."""

import re

from stdnum import isbn

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import equal
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    Bits,
    edit_similarity,
    edits,
)
from onefold.clustering.values.levels import DIFFERENT, MOSTLY, PARTLY, SLIP
from onefold.clustering.values.text import words

_ZERO = ord("0")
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


@kernel
def code_level(bits: Bits, a: Text, b: Text) -> int:
    count, length = edits(bits, a, b), max(len(a), len(b))
    if (count == 1 and length > 3) or equal(_without_zeros(a), _without_zeros(b)):
        return SLIP
    return MOSTLY if count * 3 <= length else PARTLY if count * 2 <= length else DIFFERENT


@kernel
def code_similarity(bits: Bits, a: Text, b: Text) -> float:
    return 0.95 if equal(_without_zeros(a), _without_zeros(b)) else edit_similarity(bits, a, b)


@kernel
def _without_zeros(code: Text) -> Text:
    """Spreadsheets drop those in front."""
    at = 0
    while at < len(code) and code[at] == _ZERO:
        at += 1
    return code[at:]
