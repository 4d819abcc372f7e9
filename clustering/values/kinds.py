"""The kinds of value, each with how it is read and how it is compared."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from onefold.clustering.config.model import Role
from onefold.clustering.config.schema import ComparatorName, Kind
from onefold.clustering.values import addresses, codes, dates, internet, names, numbers, organisations, phones
from onefold.clustering.values.text import latin, words
from onefold.clustering.values.wording import tokens

_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d\d?(?!\d))")


LevelName: TypeAlias = Literal[
    "given-name", "surname", "date", "year", "phone", "email", "website", "code", "none"
]


class Traits(NamedTuple):
    read: Callable[[str], str]  # from a folded text to the value; "" if it is none
    role: Role  # unless its column says otherwise
    comparator: ComparatorName  # for a similarity from 0 to 1
    level: LevelName | None = None  # of two unequal values; else it is that of the similarity
    tokens: Callable[[str], list[str]] | None = None  # set if it is compared word by word
    within: Callable[[str], str] | None = None  # finds it in a whole name or a one-line address
    has_country: bool = False  # which follows the value, after a space


def _text(folded: str) -> str:
    """Size 8.5 keeps its point."""
    return ".".join([" ".join(words(part)) for part in _DECIMAL_POINT.split(folded)])


def _town(folded: str) -> str:
    return _text(latin(folded))


KINDS: dict[Kind, Traits] = {
    "text": Traits(_text, "shared", "token-set", tokens=tokens),
    "person": Traits(names.read_name, "individual", "name", "given-name"),
    "given-name": Traits(
        names.read_name_part,
        "individual",
        "name",
        "given-name",
        within=lambda name: names.split_name(name).given,
    ),
    "middle-name": Traits(
        names.read_name_part,
        "individual",
        "name",
        "given-name",
        within=names.middle_name_in,
    ),
    "surname": Traits(
        names.read_name_part,
        "shared",
        "name",
        "surname",
        within=lambda name: names.split_name(name).family,
    ),
    "generation": Traits(names.read_generation, "individual", "exact", "none", within=names.generation_in),
    "sex": Traits(names.read_sex, "individual", "exact", "none"),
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
        "surname",
        within=lambda line: addresses.split_address(line).town,
    ),
    "postcode": Traits(
        codes.read_postcode,
        "shared",
        "code",
        "code",
        within=lambda line: addresses.split_address(line).postcode,
    ),
    "date": Traits(dates.read_date, "individual", "date", "date"),
    "year": Traits(numbers.read_year, "individual", "exact", "year"),
    "phone": Traits(phones.read_phone, "shared", "damerau", "phone", has_country=True),
    "email": Traits(internet.read_email, "individual", "damerau", "email"),
    "website": Traits(internet.read_website, "shared", "damerau", "website"),
    "identifier": Traits(codes.read_identifier, "individual", "exact", "none", has_country=True),
    "code": Traits(codes.read_code, "shared", "code", "code"),
    "number": Traits(numbers.read_number, "shared", "relative"),
    "coordinates": Traits(numbers.read_coordinates, "shared", "distance"),
    "verbatim": Traits(str, "shared", "levenshtein"),
}


def without_country(value: str) -> str:
    return value.partition(" ")[0]
