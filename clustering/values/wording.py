"""The words of titles, organisations and addresses, with what `wording_level` needs to know of each."""

import re
import struct
from collections.abc import Callable
from zlib import crc32

from onefold.clustering.memo import Memo
from onefold.clustering.values.han import HAN, romanise
from onefold.clustering.values.packing import units_of
from onefold.clustering.values.tools import MOST_WORDS

# A word's traits. The lowest bits are its weight.
WEIGHT = 15
KNOWN = 16  # it is common enough to have been counted
NUMBER = 32
DIGITS = 64
LETTERS = 128
IS_HAN = 256
SECOND = 512  # an address has this number twice, and it counts again
REPEAT = 1024  # it does not count again

WORD_HEADER = 4  # units: its length, its traits, and two for its sound

_TOKEN = re.compile(rf"(\d+(?:\.\d+|x\d+\b)?)(?:(?:st|nd|rd|th)\b)?|({HAN.pattern}|[^\d\s{HAN.pattern[1:]}+)")
_NUMBER = re.compile(r"[a-z]|x+[sl]|[\d.]+(x\d+)?")  # letters number things too: flat B, size XL
_NUMERALS = {
    word: str(number)
    for series in (
        "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
        "one two three four five six seven eight nine ten",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, word in enumerate(series.split(), start=1)
} | {"small": "s", "medium": "m", "large": "l"}
_RARE = 10  # bits: no word weighs more

_header = struct.Struct("4h").pack


def tokens(value: str) -> list[str]:
    """Its words, with digits parted from letters and every numeral in digits: `128gb ii` is 128, gb, 2."""
    return [token for word in value.split() for token in _tokens[word]][:MOST_WORDS]


def _tokens_in(word: str) -> list[str]:
    found = _TOKEN.findall(word)
    return [_NUMERALS.get(text, text) if text else digits.lstrip("0") or "0" for digits, text in found]


_tokens = Memo(_tokens_in)


class Wording:
    """Makes a value's form. `bits` says how rare a word is, or 0 if it is too rare to be known."""

    def __init__(self, bits: Callable[[str], int], split: Callable[[str], list[str]], ordered: bool) -> None:
        self._bits, self._split, self._ordered = bits, split, ordered
        self._packed = Memo(self._pack)

    def __call__(self, value: str) -> bytes:
        words = self._split(value)
        parts = list(map(self._packed.__getitem__, words))
        if len(set(words)) < len(words):
            for at, word in enumerate(words):
                if earlier := words[:at].count(word):
                    counts_again = earlier == 1 and self._ordered and word.isdigit()
                    parts[at] = self._pack(word, SECOND if counts_again else REPEAT)
        return b"".join(parts)

    def _pack(self, word: str, traits: int = 0) -> bytes:
        bits, units, sound = self._bits(word), units_of(word), crc32(romanise(word).encode())
        traits |= min(bits or _RARE, _RARE) | (KNOWN if bits and traits != SECOND else 0)
        traits |= (NUMBER if _NUMBER.fullmatch(word) else 0) | (IS_HAN if HAN.match(word) else 0)
        traits |= DIGITS if word.isdigit() else LETTERS if word.isalpha() else 0
        return _header(len(units) // 2, traits, sound & 0x7FFF, sound >> 17) + units
