"""Folds text of any script, so that spellings which a reader takes as the same are equal."""

import re
import unicodedata

from anyascii import anyascii

from onefold.clustering.values.han import HAN

_NOT_HAN = re.compile(f"[^{HAN.pattern[1:]}+")

# Accents, Hebrew points, Arabic vowel signs and tatweel. Other scripts' marks are letters, and stay.
_DROPPED = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670]")
_LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ħ": "h"}


class _Folding(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category in ("Cf", "Cs") or _DROPPED.match(character):
            folded = ""
        elif category == "Nd":
            folded = str(unicodedata.digit(character))
        else:
            folded = " " if category == "Cc" else _LETTERS.get(character, character)
        self[code] = folded
        return folded


class _Unpunctuating(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in "'’ʼ`":
            kept = ""
        else:
            kept = character if unicodedata.category(character)[0] in "LNM" else " "
        self[code] = kept
        return kept


_FOLDING, _UNPUNCTUATING = _Folding(), _Unpunctuating()


def fold(text: str) -> str:
    """Without case, accents, width or extra space. Punctuation stays."""
    if text.isascii():
        text = text.lower() if text.isprintable() else text.lower().translate(_FOLDING)
    else:
        text = unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def words(folded: str) -> list[str]:
    is_plain = folded.isascii() and folded.replace(" ", "").isalnum()
    return (folded if is_plain else folded.translate(_UNPUNCTUATING)).split()


def latin(folded: str) -> str:
    """In Latin letters, so that Ольга is Olga. Han characters stay, since many share one sound."""
    if folded.isascii():
        return folded
    return _NOT_HAN.sub(lambda found: anyascii(found[0]).lower(), folded)
