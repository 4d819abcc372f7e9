"""People's names: how they are read, and their parts."""

import re
from functools import lru_cache
from typing import NamedTuple

from onefold.clustering.values.text import latin, words

_TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "rev", "sir", "dame", "herr", "frau", "mme"}
)
_GENERATIONS = {
    "sr": "sr", "snr": "sr", "senior": "sr", "jr": "jr", "jnr": "jr", "junior": "jr",
    "ii": "jr", "iii": "iii", "iv": "iv",
}  # fmt: skip
_MAY_HAVE_GENERATION = re.compile(f"(?<![a-z])(?:{'|'.join(_GENERATIONS)})(?![a-z])|['’ʼ`]")
_PLAIN_NAME = re.compile(r"[a-z]+(?: [a-z]+)*").fullmatch
# No initial and no numeral, but perhaps a slip or a hyphen.
_PLAIN_WORD = re.compile(r"(?![ivxlcdm]+$)(?=.*[a-z]{2})(?:[a-z]')?[a-z0-9]{3,}(?:-[a-z]{3,})*").fullmatch
_UNKNOWN = "qaqa"
_TWO_WORDS = re.compile(r"[^\W\d_]{2,} [^\W\d_]+").fullmatch

# What is typed into a form for a person whose name is not known.
FILLER_NAMES = frozenset(
    {"john doe", "jane doe", "no name", "first last", "firstname lastname", "test test", "test user"}
)


class Name(NamedTuple):
    given: str
    middle: str
    family: str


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


def middle_name_in(folded: str) -> str:
    return split_name(folded).middle if folded.count(" ") > 1 or "." in folded or "," in folded else ""


@lru_cache(maxsize=4096)
def split_name(folded: str) -> Name:
    """The parts of a whole name, in whichever order it is written."""
    parts = folded.split()
    if folded in FILLER_NAMES or not ((_PLAIN_NAME(folded) and parts[0] not in _TITLES) or read_name(folded)):
        return Name("", "", "")
    if len(parts) == 2 and _TWO_WORDS(folded) and parts[0] not in _TITLES and parts[1] not in _GENERATIONS:
        return Name(parts[0], "", parts[1])  # most names, with no need to load the parser
    # The parser is slow, and takes all words that it does not know alike. So it is asked once for each shape.
    given, middle, family = _forms(" ".join(map(_stand_in, parts)))
    bare = [part.removesuffix(",") for part in parts] if "," in folded else parts
    return Name(given.format(*bare), middle.format(*bare), family.format(*bare))


@lru_cache(maxsize=1 << 15)
def _stand_in(word: str) -> str:
    import nameparser  # slow to import

    bare = word.removesuffix(",")
    if not _PLAIN_WORD(bare):
        return word
    readings = map(nameparser.Lexicon.default().readings_of, {bare, *bare.split("-")})
    is_known = any(reading.category != "familiar" for some in readings for reading in some)
    return word if is_known else word.replace(bare, _UNKNOWN)


@lru_cache(maxsize=1 << 13)
def _forms(shape: str) -> list[str]:
    """For each part of such a name, a format that puts it together from the name's words."""
    import nameparser

    words, places = shape.split(), {}
    for place, word in enumerate(words):
        if word.removesuffix(",") == _UNKNOWN:
            words[place] = word.replace(_UNKNOWN, own := f"qaq{place}a")
            places[own] = f"{{{place}}}"
    parsed = nameparser.parse(" ".join(words))
    return [
        " ".join([places.get(word) or word.replace("{", "{{").replace("}", "}}") for word in part.split()])
        for part in (parsed.given, parsed.middle, parsed.family)
    ]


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
