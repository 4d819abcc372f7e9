"""Comparators: the similarity of two normalised values, from 0 to 1. Each is symmetric."""

import math
from collections.abc import Callable
from typing import TypeAlias

from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.fuzz import ratio, token_set_ratio, token_sort_ratio

from onefold.clustering.config.schema import ComparatorName, Field, Kind
from onefold.clustering.errors import ConfigError
from onefold.clustering.values.chinese import mixed_similarity
from onefold.clustering.values.kinds import KINDS, countries_differ, without_country
from onefold.clustering.values.normalise import ITEM_BREAK
from onefold.clustering.values.tokens import name_similarity, token_similarity

Comparator: TypeAlias = Callable[[str, str], float]

_KM_PER_DEGREE = 111.2


def _jaccard(a: str, b: str) -> float:
    left, right = set(a.split()), set(b.split())
    return len(left & right) / len(left | right)


def _token_set(a: str, b: str) -> float:
    """Alone, `token_set_ratio` would make a text the equal of any text that contains its words."""
    if " " not in a and " " not in b:
        return ratio(a, b) / 100
    return (token_sort_ratio(a, b) + token_set_ratio(a, b)) / 200


def _date(a: str, b: str) -> float:
    if len(a) != len(b):
        return 0.8 if a.startswith(b) or b.startswith(a) else 0.0
    edits = OSA.normalized_similarity(a, b)
    return max(edits, 0.85) if edits >= 0.5 and a == b[:4] + b[6:] + b[4:6] else edits


def _code(a: str, b: str) -> float:
    """Spreadsheets drop leading zeros."""
    return 0.95 if a != b and a.lstrip("0") == b.lstrip("0") else OSA.normalized_similarity(a, b)


def _relative(a: str, b: str) -> float:
    x, y = float(a), float(b)
    return 1.0 if x == y else max(0.0, 1 - abs(x - y) / max(abs(x), abs(y)))


def _distance(a: str, b: str) -> float:
    """1 at the same place, 0.5 a kilometre apart."""
    (north_a, east_a), (north_b, east_b) = map(float, a.split()), map(float, b.split())
    east = abs(east_a - east_b)
    east = min(east, 360 - east) * math.cos(math.radians((north_a + north_b) / 2))
    return 1 / (1 + math.hypot(north_a - north_b, east) * _KM_PER_DEGREE)


COMPARATORS: dict[ComparatorName, Comparator] = {
    "exact": lambda a, b: float(a == b),
    "jaro": Jaro.similarity,
    "jaro-winkler": JaroWinkler.similarity,
    "levenshtein": Levenshtein.normalized_similarity,
    "damerau": OSA.normalized_similarity,
    "token-sort": lambda a, b: token_sort_ratio(a, b) / 100,
    "token-set": _token_set,
    "jaccard": _jaccard,
    "tokens": token_similarity,
    "name": name_similarity,
    "chinese": mixed_similarity,
    "date": _date,
    "code": _code,
    "relative": _relative,
    "distance": _distance,
}

_NEEDS: dict[ComparatorName, tuple[Kind, ...]] = {
    "relative": ("number", "year"),
    "distance": ("coordinates",),
}


def comparator(name: str, field: Field) -> Comparator:
    chosen = field.compare or KINDS[field.kind].comparator
    if field.kind not in (kinds := _NEEDS.get(chosen, (field.kind,))):
        raise ConfigError(f"fields.{name}.compare", f'{chosen!r} needs kind = "{kinds[0]}"')
    compare = COMPARATORS[chosen]
    if KINDS[field.kind].has_country:
        return lambda a, b: 0.0 if countries_differ(a, b) else compare(without_country(a), without_country(b))
    return compare


def best_pair(compare: Comparator, a: str, b: str) -> tuple[float, str, str]:
    """The similarity of two values that may be lists, with the two items that gave it."""
    if ITEM_BREAK not in a and ITEM_BREAK not in b:
        return compare(a, b), a, b
    return max((compare(x, y), x, y) for x in a.split(ITEM_BREAK) for y in b.split(ITEM_BREAK))


def similarities(compare: Comparator, value: str, others: list[str]) -> list[float]:
    """One value against many; -1 where either is missing."""
    if not value:
        return [-1.0] * len(others)
    if ITEM_BREAK in value or ITEM_BREAK in "".join(others):
        return [best_pair(compare, value, other)[0] if other else -1.0 for other in others]
    return [compare(value, other) if other else -1.0 for other in others]
