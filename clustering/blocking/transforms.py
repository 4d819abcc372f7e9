"""The functions that turn a value into parts of block keys (Santos 2008, 5.1.3; Nascimento 2017, E.2)."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import jellyfish
from doublemetaphone import doublemetaphone

from onefold.clustering.values.han import romanise

MAX_PARTS = 16


class Transform(NamedTuple):
    apply: Callable[..., list[str]]
    numbers: int  # how many whole numbers follow the field
    example: str
    span: Callable[..., slice] | None = None  # set if it only takes a part of the text, which a kernel can do


def _slicing(span: Callable[..., slice], numbers: int, example: str) -> Transform:
    return Transform(lambda value, *given: [value[span(*given)]], numbers, example, span)


def _sounds(code: Callable[[str], str]) -> Callable[[str], list[str]]:
    """Codes each word. The codes know Latin letters only, so other words stand for themselves."""

    @lru_cache(maxsize=1 << 14)
    def coded(word: str) -> str:
        return (code(word) or word) if word.isascii() and word.isalpha() else romanise(word)

    return lambda value: [" ".join(map(coded, value.split()))]


_PRIMARY = _sounds(lambda word: doublemetaphone(word)[0])
_ALTERNATE = _sounds(lambda word: doublemetaphone(word)[1] or doublemetaphone(word)[0])


def _grams(size: int) -> Callable[[str, int], list[str]]:
    return lambda value, count: [value[i : i + size] for i in range(min(count, len(value) - size + 1))]


TRANSFORMS = {
    "prefix": _slicing(slice, 1, "prefix(surname, 3)"),
    "suffix": _slicing(lambda count: slice(-count, None), 1, "suffix(phone, 4)"),
    "substring": _slicing(lambda at, count: slice(at - 1, at - 1 + count), 2, "substring(code, 2, 4)"),
    "words": Transform(str.split, 0, "words(name)"),
    "sorted": Transform(lambda value: [" ".join(sorted(value.split()))], 0, "sorted(name)"),
    "bigrams": Transform(_grams(2), 1, "bigrams(title, 4)"),
    "trigrams": Transform(_grams(3), 1, "trigrams(title, 2)"),
    "soundex": Transform(_sounds(jellyfish.soundex), 0, "soundex(surname)"),
    "nysiis": Transform(_sounds(jellyfish.nysiis), 0, "nysiis(surname)"),
    "metaphone": Transform(_sounds(jellyfish.metaphone), 0, "metaphone(surname)"),
    "double-metaphone": Transform(lambda v: _PRIMARY(v) + _ALTERNATE(v), 0, "double-metaphone(surname)"),
    "year": _slicing(lambda: slice(4), 0, "year(born)"),
    "month": _slicing(lambda: slice(4, 6), 0, "month(born)"),
    "day": _slicing(lambda: slice(6, 8), 0, "day(born)"),
}
