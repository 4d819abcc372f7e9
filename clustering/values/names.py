"""People's names: how they are read, and their parts."""

import re
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from onefold.clustering.values.text import latin, words

_TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "rev", "sir", "dame", "herr", "frau", "mme"}
)
_GENERATIONS = {
    "sr": "sr", "snr": "sr", "senior": "sr", "jr": "jr", "jnr": "jr", "junior": "jr",
    "ii": "jr", "iii": "iii", "iv": "iv",
}  # fmt: skip
_MAY_HAVE_GENERATION = re.compile(f"{'|'.join(_GENERATIONS)}|['’ʼ`]")
_PLAIN_WORD = re.compile(r"(?![ivxlcdm]+$|qaq)[a-z]{3,}")  # no initials, and no numeral
_TWO_WORDS = re.compile(r"[^\W\d_]{2,} [^\W\d_]+")

# What is typed into a form for a person whose name is not known.
FILLER_NAMES = frozenset(
    {"john doe", "jane doe", "no name", "first last", "firstname lastname", "test test", "test user"}
)


class Name(NamedTuple):
    given: str
    middle: str
    family: str
    generation: str


def read_name(folded: str) -> str:
    parts = words(latin(folded))
    name = " ".join(parts[1:] if parts and parts[0] in _TITLES else parts)
    return "" if name in FILLER_NAMES else name


def read_name_part(folded: str) -> str:
    """A given name or a surname, less any Jr or Sr."""
    name = read_name(folded)
    rest, _, last = name.rpartition(" ")
    return rest if rest and last in _GENERATIONS else name


def read_generation(folded: str) -> str:
    return _GENERATIONS.get("".join(words(folded)), "")


def generation_in(folded: str) -> str:
    """The Jr or III that ends a name, or that stands before the comma of one that is inverted."""
    for part in folded.split(",") if _MAY_HAVE_GENERATION.search(folded) else ():
        last = words(part)[-1:]
        if last and last[0] in _GENERATIONS and len(words(folded)) > 1:
            return last[0]
    return ""


@lru_cache(maxsize=4096)
def split_name(folded: str) -> Name:
    """The parts of a whole name, in whichever order it is written."""
    if not read_name(folded):
        return Name("", "", "", "")
    parts = folded.split()
    if (
        len(parts) == 2
        and _TWO_WORDS.fullmatch(folded)
        and parts[0] not in _TITLES
        and parts[1] not in _GENERATIONS
    ):
        return Name(parts[0], "", parts[1], "")  # most names, with no need to load the parser
    # The parser is slow, and takes all words that it does not know alike. So it is asked once for each shape.
    shape = " ".join([_stand_in(word, place) for place, word in enumerate(parts)])
    written = dict(zip(shape.replace(",", " ").split(), folded.replace(",", " ").split(), strict=True))
    given, middle, family = [" ".join([written.get(word, word) for word in part]) for part in _parsed(shape)]
    return Name(given, middle, family, generation_in(folded))


@lru_cache(maxsize=1 << 15)
def _stand_in(word: str, place: int) -> str:
    import nameparser  # slow to import

    bare = word.removesuffix(",")
    if place >= 26 or not _PLAIN_WORD.fullmatch(bare):
        return word
    if any(reading.category != "familiar" for reading in nameparser.Lexicon.default().readings_of(bare)):
        return word
    return word.replace(bare, f"qaq{ascii_lowercase[place]}a")


@lru_cache(maxsize=1 << 13)
def _parsed(name: str) -> list[list[str]]:
    import nameparser

    parsed = nameparser.parse(name)
    return [parsed.given.split(), parsed.middle.split(), parsed.family.split()]


_SEXES = {
    **dict.fromkeys(("m", "male", "man", "boy", "masculin", "masculino", "homme", "mannlich", "男"), "m"),
    **dict.fromkeys(
        ("f", "w", "female", "woman", "girl", "feminin", "femenino", "feminino", "femme", "weiblich", "女"),
        "f",
    ),
    **dict.fromkeys(("u", "unk", "prefer not to say", "undisclosed"), ""),
}


def read_sex(folded: str) -> str:
    text = " ".join(words(folded))
    return _SEXES.get(text, text)
