"""The kinds of value, each with how it is read and how it is compared."""

import re
from collections.abc import Callable
from typing import NamedTuple

from onefold.clustering.config.model import Role
from onefold.clustering.config.schema import ComparatorName, Kind
from onefold.clustering.values import addresses, codes, dates, internet, names, numbers, organisations, phones
from onefold.clustering.values.levels import DIFFERENT
from onefold.clustering.values.text import latin, words
from onefold.clustering.values.wording import tokens

_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d\d?(?!\d))")


class Traits(NamedTuple):
    read: Callable[[str], str]  # from a folded text to the value; "" if it is none
    role: Role  # unless its column says otherwise
    comparator: ComparatorName  # for a similarity from 0 to 1
    level: Callable[[str, str], int] | None = None  # of two unequal values; else it is that of the similarity
    tokens: Callable[[str], list[str]] | None = None  # set if it is compared word by word
    within: Callable[[str], str] | None = None  # finds it in a whole name or a one-line address
    has_country: bool = False  # which follows the value, after a space


def _text(folded: str) -> str:
    """Size 8.5 keeps its point."""
    return ".".join([" ".join(words(part)) for part in _DECIMAL_POINT.split(folded)])


def _town(folded: str) -> str:
    return _text(latin(folded))


def _different(a: str, b: str) -> int:
    return DIFFERENT


KINDS: dict[Kind, Traits] = {
    "text": Traits(_text, "shared", "token-set", tokens=tokens),
    "person": Traits(names.read_name, "individual", "name", names.given_name_level),
    "given-name": Traits(
        names.read_name_part,
        "individual",
        "name",
        names.given_name_level,
        within=lambda name: names.split_name(name).given,
    ),
    "middle-name": Traits(
        names.read_name_part,
        "individual",
        "name",
        names.given_name_level,
        within=lambda name: names.split_name(name).middle,
    ),
    "surname": Traits(
        names.read_name_part,
        "shared",
        "name",
        names.surname_level,
        within=lambda name: names.split_name(name).family,
    ),
    "generation": Traits(
        names.read_generation, "individual", "exact", _different, within=names.generation_in
    ),
    "sex": Traits(names.read_sex, "individual", "exact", _different),
    "organisation": Traits(
        organisations.read_organisation, "shared", "token-set", tokens=organisations.organisation_tokens
    ),
    "address": Traits(
        addresses.read_address,
        "shared",
        "token-set",
        tokens=addresses.address_tokens,
        within=lambda line: addresses.split_address(line).street,
    ),
    "town": Traits(
        _town,
        "shared",
        "token-set",
        names.surname_level,
        within=lambda line: addresses.split_address(line).town,
    ),
    "postcode": Traits(
        codes.read_postcode,
        "shared",
        "code",
        codes.code_level,
        within=lambda line: addresses.split_address(line).postcode,
    ),
    "date": Traits(dates.read_date, "individual", "date", dates.date_level),
    "year": Traits(numbers.read_year, "individual", "exact", numbers.year_level),
    "phone": Traits(phones.read_phone, "shared", "damerau", phones.phone_level, has_country=True),
    "email": Traits(internet.read_email, "individual", "damerau", internet.email_level),
    "website": Traits(internet.read_website, "shared", "damerau", internet.website_level),
    "identifier": Traits(codes.read_identifier, "individual", "exact", _different, has_country=True),
    "code": Traits(codes.read_code, "shared", "code", codes.code_level),
    "number": Traits(numbers.read_number, "shared", "relative"),
    "coordinates": Traits(numbers.read_coordinates, "shared", "distance"),
    "verbatim": Traits(str, "shared", "levenshtein"),
}


def without_country(value: str) -> str:
    return value.partition(" ")[0]


def countries_differ(a: str, b: str) -> bool:
    return " " in a and " " in b and a.partition(" ")[2] != b.partition(" ")[2]
