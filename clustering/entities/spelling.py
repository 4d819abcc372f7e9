"""Tells which of two values that are a slip apart is the slip."""

import re
from collections.abc import Sequence
from itertools import chain

from rapidfuzz.distance import OSA

from onefold.clustering.memo import Memo

_DIGITS = re.compile(r"\d+")
_WORDS = Memo[str, list[str]](re.compile(r"[^\W\d_]{3,}").findall)


def are_a_slip_apart(a: str, b: str) -> bool:
    """Another number is more likely a change than a slip."""
    most = 1 if len(a) < 8 else 2
    return 0 < OSA.distance(a, b, score_cutoff=most) <= most and _DIGITS.findall(a) == _DIGITS.findall(b)


def echoes(values: Sequence[str], others: Sequence[str]) -> list[int]:
    """In how many letters other columns repeat each value's words, or it theirs, as an email does a name."""
    text, words = " ".join(others), set(chain(*map(_WORDS.__getitem__, others)))
    repeated = ({*filter(text.__contains__, _WORDS[own]), *filter(own.__contains__, words)} for own in values)
    return [sum(map(len, each)) for each in repeated]
