"""People's names: their parts, their familiar forms, and how two compare."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from nicknames import NickNamer
from rapidfuzz.distance import OSA, Jaro
from rapidfuzz.process import extractOne

from onefold.clustering.values.levels import CLOSE, DIFFERENT, FAINT, MOSTLY, PART, PARTLY, SLIP
from onefold.clustering.values.text import latin, words

_TITLES = frozenset(
    {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "rev", "sir", "dame", "herr", "frau", "mme"}
)
_GENERATIONS = {
    "sr": "sr", "snr": "sr", "senior": "sr", "jr": "jr", "jnr": "jr", "junior": "jr",
    "ii": "jr", "iii": "iii", "iv": "iv",
}  # fmt: skip
_TWO_WORDS = re.compile(r"[^\W\d_]{2,} [^\W\d_]+")
MAX_WORDS = 8

# What is typed into a form for a person whose name is not known.
FILLER_NAMES = frozenset(
    {"john doe", "jane doe", "no name", "first last", "firstname lastname", "test test", "test user"}
)


class Name(NamedTuple):
    given: str
    middle: str
    family: str
    generation: str


@cache
def _nicknames() -> dict[str, frozenset[str]]:
    return {name: frozenset(forms) for name, forms in NickNamer().nickname_lookup.items()}


@cache
def _full_forms() -> dict[str, frozenset[str]]:
    return {name: frozenset(forms) for name, forms in NickNamer().canonical_lookup.items()}


@cache
def given_names() -> frozenset[str]:
    return frozenset(_nicknames()).union(*_nicknames().values())


def is_short_form(a: str, b: str) -> bool:
    """Whether one name is a familiar form of the other."""
    nicknames = _nicknames()
    return a in nicknames.get(b, ()) or b in nicknames.get(a, ())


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
    for part in folded.split(","):
        last = words(part)[-1:]
        if last and last[0] in _GENERATIONS and len(words(folded)) > 1:
            return last[0]
    return ""


@lru_cache(maxsize=4096)
def split_name(folded: str) -> Name:
    """The parts of a whole name, in whichever order it is written."""
    if not read_name(folded):
        return Name("", "", "", "")
    first, _, second = folded.partition(" ")
    if _TWO_WORDS.fullmatch(folded) and first not in _TITLES and second not in _GENERATIONS:
        return Name(first, "", second, "")  # most names, at a hundredth of the parser's cost
    import nameparser  # slow to import

    parsed = nameparser.parse(folded)
    return Name(parsed.given, parsed.middle, parsed.family, generation_in(folded))


def given_name_level(a: str, b: str) -> int:
    if " " in a or " " in b:
        return _level_of_several(a, b)
    if is_short_form(a, b):
        return CLOSE
    level = surname_level(a, b)
    if a in _nicknames() and b in _nicknames():
        level = min(level, MOSTLY) if level >= CLOSE else level  # Paul and Paula are two names, not a slip
    if level < MOSTLY and min(len(a), len(b)) > 2:
        if not _full_forms().get(a, frozenset()).isdisjoint(_full_forms().get(b, ())):
            return PARTLY  # Kate and Cathy
        if _is_mistyped_form(a, b) or _is_mistyped_form(b, a):
            return MOSTLY
    return FAINT if level == DIFFERENT and a[0] == b[0] and Jaro.similarity(a, b) > 0.7 else level


def _is_mistyped_form(unknown: str, name: str) -> bool:
    forms = _nicknames().get(name)
    if not forms or unknown in given_names():
        return False
    return extractOne(unknown, forms, scorer=OSA.distance, score_cutoff=1) is not None


def surname_level(a: str, b: str) -> int:
    if " " in a or " " in b:
        return _level_of_several(a, b)
    short, long = (a, b) if len(a) <= len(b) else (b, a)
    if len(short) == 1:
        return PART if long[0] == short and short.isascii() else DIFFERENT
    edits = OSA.distance(a, b)
    if edits == 1 and len(long) > 2:
        return SLIP
    if long.startswith(short):
        return CLOSE if len(short) > 2 else PART
    if edits * 3 <= len(long):
        return MOSTLY
    return PARTLY if edits * 2 <= len(long) else DIFFERENT


def _level_of_several(a: str, b: str) -> int:
    """Names of several words are as alike as their worst pair, and words may be left out of one."""
    if a.count(" ") != b.count(" ") and OSA.distance(a, b, score_cutoff=1) == 1:
        return SLIP
    fewer, more = sorted(
        (a.split()[:MAX_WORDS], b.split()[:MAX_WORDS]), key=lambda parts: (len(parts), parts)
    )
    best = [max(SLIP if word == other else given_name_level(word, other) for other in more) for word in fewer]
    if min(best) < PART <= max(best):
        return PARTLY
    return min(*best, SLIP if len(fewer) == len(more) else CLOSE)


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
