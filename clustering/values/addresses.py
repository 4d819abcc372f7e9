"""Street addresses, and the parts of one that is written on one line."""

import re
from functools import lru_cache
from typing import NamedTuple

from onefold.clustering.values.text import latin, words
from onefold.clustering.values.wording import tokens

SHORT_FORMS = {
    "street": "st", "road": "rd", "avenue": "ave", "av": "ave", "boulevard": "blvd", "drive": "dr",
    "lane": "ln", "court": "ct", "place": "pl", "square": "sq", "crescent": "cres", "terrace": "ter",
    "highway": "hwy", "parkway": "pkwy", "apartment": "apt", "suite": "ste", "floor": "fl",
    "north": "n", "south": "s", "east": "e", "west": "w",
}  # fmt: skip
_UNIT = re.compile(r"\b(?:flat|apt|unit|ste|room|studio)(?: unit)? (\w+)")
_POSTCODE = re.compile(
    r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}|\d{4,6}(?:-\d{3,4})?)\b"
)
STREET = re.compile(
    r"\b(st|street|rd|road|ave?|avenue|blvd|dr|drive|ln|lane|ct|court|pl|place|cres|crescent|way|close|circuit"
    r"|rue|calle|rua|via|ул)\b|(strasse|str|weg|gasse|platz|straat|gatan)\b|[路街号]"
)


class PostalAddress(NamedTuple):
    street: str
    town: str
    postcode: str


def read_address(folded: str) -> str:
    return " ".join(
        SHORT_FORMS.get(word, word) for word in words(latin(folded.replace("#", " unit "))) if word != "and"
    )


def address_tokens(address: str) -> list[str]:
    """A flat's number comes first, wherever it was written and whatever the flat was called."""
    return tokens(" ".join([*_UNIT.findall(address), _UNIT.sub("", address)]))


@lru_cache(maxsize=4096)
def split_address(folded: str) -> PostalAddress:
    """The street comes first, and ends with the first part that has a street's word, or else a number."""
    parts = [part for part in map(str.strip, folded.split(",")) if part]
    streets = [at for at, part in enumerate(parts) if STREET.search(part)]
    numbered = [at for at, part in enumerate(parts) if re.search(r"\d", _UNIT.sub("", read_address(part)))]
    end = (streets or numbered or [0])[0] + 1
    while end < len(parts) and _UNIT.match(read_address(parts[end])):
        end += 1
    street, rest = " ".join(parts[:end]), ",".join(parts[end:])
    if not rest and (ways := list(STREET.finditer(street))) and _POSTCODE.search(street, ways[-1].end()):
        street, rest = street[: ways[-1].end()], street[ways[-1].end() :]
    postcodes = _POSTCODE.findall(rest)
    towns = [part for part in map(str.strip, _POSTCODE.sub("", rest).split(",")) if part]
    return PostalAddress(street, towns[0] if towns else "", postcodes[-1] if postcodes else "")
