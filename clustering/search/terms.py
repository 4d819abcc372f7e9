"""What the text index holds of a record, and what it is asked for a text."""

import re
from collections.abc import Iterator
from string import ascii_lowercase, punctuation
from typing import Any

from onefold.clustering.config.schema import Config
from onefold.clustering.records.columns import naming_fields
from onefold.clustering.steps import Written
from onefold.clustering.values.addresses import SHORT_FORMS
from onefold.clustering.values.han import HAN
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.normalise import Normaliser
from onefold.clustering.values.packing import ITEM_BREAK
from onefold.clustering.values.text import fold, latin

MAX_CHARACTERS, MAX_OF_A_VALUE = 10_000, 1_000  # of a record
MAX_WORD = 80
_LEAST_TO_SPLIT, _MOST_TO_SPLIT = 5, 16

# Values of these kinds are written in many ways, so each is also held as one word in its normal form.
_CODED = ("email", "phone", "identifier", "code", "postcode", "date", "website")
_WORDS = re.compile(rf"[a-z0-9]+|{HAN.pattern}")
_PUNCTUATION, _ITEMS_APART = f"{punctuation} ".encode(), bytes.maketrans(ITEM_BREAK.encode(), b" ")
_COUNTRY = re.compile(rf" [^{ITEM_BREAK}]*")


def spelled(text: str) -> str:
    """In Latin letters, but for Han characters, each of which is a word. O'Brien is one word."""
    if not text.isascii():
        text = HAN.sub(r" \g<0> ", latin(fold(text)))
    return text.replace("'", "")


def words_of(text: str) -> list[str]:
    return [word for word in _WORDS.findall(spelled(text).lower()) if len(word) < MAX_WORD]


def other_forms(word: str) -> list[list[str]]:
    """The words that it may stand for: Road for Rd, Rd for Road, and iPhone 15 for iPhone15."""
    short = SHORT_FORMS.get(word, word)
    forms = sorted({short, *(long for long, own in SHORT_FORMS.items() if own == short)} - {word})
    splits = range(1, len(word)) if _LEAST_TO_SPLIT <= len(word) <= _MOST_TO_SPLIT else ()
    return [[form] for form in forms if min(len(word), len(form)) > 1] + [
        [word[:at], word[at:]] for at in splits
    ]


def slips_of(word: str) -> Iterator[str]:
    """With one letter left out, exchanged with the next, replaced or added."""
    for at in range(len(word) + 1):
        before, after = word[:at], word[at:]
        yield from (before + after[1:], before + after[1:2] + after[:1] + after[2:])
        for letter in ascii_lowercase:
            yield from (before + letter + after[1:], before + letter + after)


class Terms:
    def __init__(self, config: Config) -> None:
        names, fields = list(config.fields), list(config.fields.values())
        self._naming = [names.index(name) for group in naming_fields(config) for name in group]
        self._coded = [
            (at, KINDS[field.kind].has_country) for at, field in enumerate(fields) if field.kind in _CODED
        ]
        self._normalisers = [(Normaliser(fields[at]), has_country) for at, has_country in self._coded]

    def of(self, record: str, written: Written) -> tuple[str, str, str]:
        """All of its text, its names, and its coded values."""
        cells: Any = written.fields.values()
        try:
            text = " ".join(cells)
        except TypeError:  # not all are text
            cells = [str(item) for cell in cells for item in _items(cell) if item is not None]
            text = " ".join(cells)
        if len(text) > MAX_CHARACTERS:
            text = " ".join(cell[:MAX_OF_A_VALUE] for cell in cells)[:MAX_CHARACTERS]
        values = written.values
        return (
            spelled(f"{text} {record.partition(':')[2]}"),
            spelled(" ".join([values[at] for at in self._naming])),
            _as_words([_bare(values[at]) if has_country else values[at] for at, has_country in self._coded]),
        )

    def codes_in(self, text: str) -> list[str]:
        """The text as one word, and then each coded value that it might be."""
        values = [_bare(read(text)) if has_country else read(text) for read, has_country in self._normalisers]
        codes = ["".join(words_of(text)), *_as_words(values).split()]
        # A reader may make a value of a small part, as of the house number in an address.
        return [code for code in dict.fromkeys(codes) if len(codes[0]) / 2 < len(code) < MAX_WORD]


def _items(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]


def _bare(value: str) -> str:
    return _COUNTRY.sub("", value) if " " in value else value


def _as_words(values: list[str]) -> str:
    return spelled(ITEM_BREAK.join(values)).encode().translate(_ITEMS_APART, _PUNCTUATION).decode()
