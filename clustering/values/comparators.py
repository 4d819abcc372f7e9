"""The ways to compare two items that differ. Each is symmetric.

A *comparator* gives a similarity from 0 to 1. Most kinds of value also have their own way to give a level.
"""

from typing import NamedTuple

from onefold.clustering.config.schema import ComparatorName, Field, Kind
from onefold.clustering.errors import ConfigError
from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.basics import order_of
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.chinese import mixed_form, mixed_similarity
from onefold.clustering.values.codes import code_level, code_similarity
from onefold.clustering.values.dates import date_level, date_similarity
from onefold.clustering.values.distances import (
    edit_similarity,
    indel_similarity,
    jaro,
    jaro_winkler,
    levenshtein_similarity,
)
from onefold.clustering.values.internet import email_level, website_level
from onefold.clustering.values.kinds import KINDS, LevelName
from onefold.clustering.values.levels import DIFFERENT
from onefold.clustering.values.name_levels import given_name_level, surname_level
from onefold.clustering.values.numbers import nearness, numbers_form, relative_similarity, year_level
from onefold.clustering.values.packing import Form, form_of, text_of
from onefold.clustering.values.phones import phone_level
from onefold.clustering.values.tokens import (
    jaccard,
    name_similarity,
    sorted_words,
    token_set,
    token_similarity,
)
from onefold.clustering.values.tools import Tools
from onefold.clustering.values.wording_level import wording_level

# Each method's number.
(
    _EXACT, _JARO, _JARO_WINKLER, _LEVENSHTEIN, _DAMERAU, _TOKEN_SORT, _DATE, _CODE, _RELATIVE, _DISTANCE,
    _TOKEN_SET, _JACCARD, _TOKENS, _NAME, _CHINESE,
    _GIVEN_NAME_LEVEL, _SURNAME_LEVEL, WORDING_LEVEL, ADDRESS_LEVEL,
    _DATE_LEVEL, _YEAR_LEVEL, _PHONE_LEVEL, _EMAIL_LEVEL, _WEBSITE_LEVEL, _CODE_LEVEL, _NO_LEVEL,
) = range(26)  # fmt: skip


class Method(NamedTuple):
    number: int
    form: Form | None = None


COMPARATORS: dict[ComparatorName, Method] = {
    "exact": Method(_EXACT),
    "jaro": Method(_JARO),
    "jaro-winkler": Method(_JARO_WINKLER),
    "levenshtein": Method(_LEVENSHTEIN),
    "damerau": Method(_DAMERAU),
    "token-sort": Method(_TOKEN_SORT, sorted_words),
    "token-set": Method(_TOKEN_SET, sorted_words),
    "jaccard": Method(_JACCARD, sorted_words),
    "tokens": Method(_TOKENS),
    "name": Method(_NAME),
    "chinese": Method(_CHINESE, mixed_form),
    "date": Method(_DATE),
    "code": Method(_CODE),
    "relative": Method(_RELATIVE, numbers_form),
    "distance": Method(_DISTANCE, numbers_form),
}

LEVELS: dict[LevelName, Method] = {
    "given-name": Method(_GIVEN_NAME_LEVEL),
    "surname": Method(_SURNAME_LEVEL),
    "date": Method(_DATE_LEVEL),
    "year": Method(_YEAR_LEVEL),
    "phone": Method(_PHONE_LEVEL),
    "email": Method(_EMAIL_LEVEL),
    "website": Method(_WEBSITE_LEVEL),
    "code": Method(_CODE_LEVEL),
    "none": Method(_NO_LEVEL),
}

_NEEDS: dict[ComparatorName, tuple[Kind, ...]] = {
    "relative": ("number", "year"),
    "distance": ("coordinates",),
}


def comparator(name: str, field: Field) -> Method:
    chosen = field.compare or KINDS[field.kind].comparator
    if field.kind not in (kinds := _NEEDS.get(chosen, (field.kind,))):
        raise ConfigError(f"fields.{name}.compare", f'{chosen!r} needs kind = "{kinds[0]}"')
    return COMPARATORS[chosen]


@kernel
def gives_a_level(method: int) -> bool:
    return method > _CHINESE


@kernel
def similarity(tools: Tools, method: int, one: Text, other: Text) -> float:
    bits, a, b = tools.bits, text_of(one), text_of(other)
    if method == _JARO:
        return jaro(bits, a, b)
    if method == _JARO_WINKLER:
        return jaro_winkler(bits, a, b)
    if method == _LEVENSHTEIN:
        return levenshtein_similarity(bits, a, b)
    if method == _DAMERAU:
        return edit_similarity(bits, a, b)
    if method == _DATE:
        return date_similarity(bits, a, b)
    if method == _CODE:
        return code_similarity(bits, a, b)
    if method == _TOKENS:
        return token_similarity(tools, a, b)
    if method == _NAME:
        return name_similarity(tools, a, b)
    a, b = form_of(one), form_of(other)
    if method == _TOKEN_SORT:
        return indel_similarity(bits, a, b)
    if method == _TOKEN_SET:
        return token_set(tools, a, b)
    if method == _JACCARD:
        return jaccard(tools, a, b)
    if method == _CHINESE:
        return mixed_similarity(tools, a, b)
    if method == _RELATIVE:
        return relative_similarity(a, b)
    return nearness(a, b) if method == _DISTANCE else 0.0


@kernel
def level(tools: Tools, method: int, one: Text, other: Text) -> int:
    bits, a, b = tools.bits, text_of(one), text_of(other)
    if method == _GIVEN_NAME_LEVEL:
        return given_name_level(tools, a, b)
    if method == _SURNAME_LEVEL:
        return surname_level(tools, a, b)
    if method == _DATE_LEVEL:
        return date_level(bits, a, b)
    if method == _CODE_LEVEL:
        return code_level(bits, a, b)
    if method == _PHONE_LEVEL:
        return phone_level(bits, a, b)
    if method == _EMAIL_LEVEL:
        return email_level(bits, a, b)
    if method == _WEBSITE_LEVEL:
        return website_level(a, b)
    if method == _YEAR_LEVEL:
        return year_level(a, b)
    if method == _NO_LEVEL:
        return DIFFERENT
    if order_of(a, b) > 0:
        one, other = other, one
    return wording_level(tools, form_of(one), form_of(other), method == ADDRESS_LEVEL)
