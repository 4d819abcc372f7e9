"""Tells which of two values that are a slip apart is the slip."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA

_DIGITS, _WORDS = re.compile(r"\d+"), re.compile(r"[^\W\d_]{3,}")


def are_a_slip_apart(a: str, b: str) -> bool:
    """Another number is more likely a change than a slip."""
    most = 1 if len(a) < 8 else 2
    return 0 < OSA.distance(a, b, score_cutoff=most) <= most and _DIGITS.findall(a) == _DIGITS.findall(b)


def echo(value: str, others: Iterable[str]) -> int:
    """In how many letters other columns repeat its words, or it theirs, as an email repeats a name."""
    text = " ".join(others)
    ours = (word for word in set(_WORDS.findall(value)) if word in text)
    theirs = (word for word in set(_WORDS.findall(text)) if word in value)
    return sum(map(len, {*ours, *theirs}))
