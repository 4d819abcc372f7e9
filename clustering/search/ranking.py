"""Turns a text into a query. A record's score depends on no other's, so any shards rank alike.

Every word must be there, or else the whole text must be a coded value such as an email or a phone.
"""

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct
from rapidfuzz.distance import OSA
from tantivy import Occur, Query, Searcher

from onefold.clustering.search.index import SCHEMA
from onefold.clustering.search.terms import other_forms, slips_of, words_of

MAX_WORDS = 20

# For the whole text:
AN_ID, _A_CODE, _A_SLIP_FROM_A_CODE, _PART_OF_A_CODE = 4_000, 3_000, 1_600, 50
_ALL_EXACT, _IN_ORDER = 1_000, 500  # beside the words' own
# For a word; the mean counts.
_A_NAME, _A_WORD, _ANOTHER_FORM, _NEAR = 1_030, 1_000, 900, 100
# Near a name, by how likely that name is to be typed so: a wrong letter could have been any of 26. One that
# is begun gets as much again for the share that is typed.
_BEGUN, _LEFT_OUT_OR_EXCHANGED, _WRONG_LETTER, _FOR_RARITY = 400, 300, 200, 99

_LEAST_PREFIX, _LEAST_FOR_A_SLIP, _LEAST_PART, _LEAST_CODE_FOR_A_SLIP = 2, 4, 4, 7  # characters
_MOST_NAMES, _LONGEST_NAME, _WORDS_OF_A_NAME = 100, 24, 3


class Wanted(Struct, array_like=True, frozen=True):
    words: list[str]
    codes: list[str]  # the words run together, and then their normal forms
    records: list[str]  # the names that it might be

    def columns_among(self, values: dict[str, tuple[str, list[str]]]) -> list[str]:
        """Those that are the reason for finding a record. Each comes with the codes that it might be."""
        columns, own = set[str](), {name: words_of(value) for name, (value, _) in values.items()}
        for word in self.words:
            forms = [f" {' '.join(form)} " for form in other_forms(word)]
            near = [name for name in own if any(_is_near(word, other) for other in own[name])]
            near += [name for name in own if any(form in f" {' '.join(own[name])} " for form in forms)]
            if not (holders := [name for name in own if word in own[name]] or near):
                columns.clear()
                break
            columns.update(holders)
        for name, (_, codes) in values.items():
            is_whole = len(self.words) > 1 and "".join(self.words) in own[name]
            if is_whole or any(_is_near_code(code, other) for code in self.codes for other in codes):
                columns.add(name)
        return [name for name in values if name in columns]


def is_exact(rank: int) -> bool:
    return rank >= _A_WORD + _ALL_EXACT


def _may_slip(word: str) -> bool:
    return len(word) >= _LEAST_FOR_A_SLIP and not word.isdigit()


def _is_near(word: str, other: str) -> bool:
    is_prefix = len(word) >= _LEAST_PREFIX and other.startswith(word)
    return is_prefix or (_may_slip(word) and OSA.distance(word, other) == 1)


def _is_near_code(code: str, other: str) -> bool:
    is_part = len(code) >= _LEAST_PART and code in other
    return is_part or (len(code) >= _LEAST_CODE_FOR_A_SLIP and OSA.distance(code, other) == 1)


def names_near(searcher: Searcher, wanted: Wanted) -> dict[str, int]:
    """How many records have each name that begins with a word, or is a slip from it."""
    names: set[str] = set()
    for word in wanted.words if len(wanted.words) <= _WORDS_OF_A_NAME else ():
        if word.isalpha() and _LEAST_FOR_A_SLIP <= len(word) <= _LONGEST_NAME:
            names.update(slip for slip in set(slips_of(word)) if searcher.doc_freq("name", slip))
            longer = sorted((name for name, _ in searcher.terms_with_prefix("name", word)), key=len)
            names.update(longer[:_MOST_NAMES])
    counts = {name: _count(searcher, _term("name", name)) for name in sorted(names)}
    return {name: count for name, count in counts.items() if count}


def query_for(wanted: Wanted, names: dict[str, int]) -> Query:
    """`names` is the sum of what `names_near` gives in all the shards."""
    words, share = wanted.words, 1 / max(1, len(wanted.words))
    clauses = [(Occur.Must, Query.boost_query(_for_word(word, names), share)) for word in words]
    clauses.append((Occur.Should, _worth(_ALL_EXACT, _all_of("text", words))))
    for pair in pairwise(words):
        clauses.append((Occur.Should, _worth(_IN_ORDER * share, Query.phrase_query(SCHEMA, "text", [*pair]))))
    if len(words) > 1 and len(whole := "".join(words)) >= _LEAST_PART:
        clauses.append((Occur.Should, _within_a_code(whole)))
    ways = [_worth(AN_ID, Query.term_set_query(SCHEMA, "record", wanted.records))]
    ways += [Query.boolean_query(clauses)] if words else []
    ways += [_worth(_ANOTHER_FORM, _term("text", "".join(words)))] if len(words) > 1 else []
    return Query.disjunction_max_query(ways + [way for code in wanted.codes for way in _for_code(code)])


def query_for_any(words: list[str], codes: list[str]) -> Query:
    """For the records that have most of these, and the rarest. This score does depend on other records."""
    exact = [_term("text", word) for word in words] + [_term("code", code) for code in codes]
    near = [_worth(2, _slip("text", word)) for word in words if _may_slip(word)]
    near += [_worth(5, _slip("code", code)) for code in codes if len(code) >= _LEAST_CODE_FOR_A_SLIP]
    return Query.boolean_query([(Occur.Should, query) for query in exact + near])


def _for_word(word: str, names: dict[str, int]) -> Query:
    ways = [_worth(_A_NAME, _term("name", word)), _worth(_A_WORD, _term("text", word))]
    for form in other_forms(word):
        query = Query.phrase_query(SCHEMA, "text", [*form]) if len(form) > 1 else _term("text", form[0])
        ways.append(_worth(_ANOTHER_FORM, query))
    for name, count in names.items():
        if _is_near(word, name):
            ways.append(_worth(_nearness(word, name) + _FOR_RARITY * count**-0.25, _term("name", name)))
    if len(word) >= _LEAST_PREFIX:
        ways.append(_worth(_NEAR, Query.fuzzy_term_query(SCHEMA, "text", word, distance=0, prefix=True)))
    if _may_slip(word):
        ways.append(_worth(_NEAR, _slip("text", word)))
    return Query.disjunction_max_query(ways)


def _nearness(word: str, name: str) -> float:
    if name.startswith(word):
        return _BEGUN * (1 + len(word) / len(name))
    return _LEFT_OUT_OR_EXCHANGED if len(word) < len(name) or sorted(word) == sorted(name) else _WRONG_LETTER


def _for_code(code: str) -> list[Query]:
    ways = [_worth(_A_CODE, _term("code", code))]
    if len(code) >= _LEAST_PART:
        ways.append(_within_a_code(code))
    if len(code) >= _LEAST_CODE_FOR_A_SLIP:
        ways.append(_worth(_A_SLIP_FROM_A_CODE, _slip("code", code)))
    return ways


def _within_a_code(part: str) -> Query:
    return _worth(_PART_OF_A_CODE, _all_of("part", {part[at : at + 3] for at in range(len(part) - 2)}))


def _term(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, "basic")


def _all_of(field: str, terms: Iterable[str]) -> Query:
    return Query.boolean_query([(Occur.Must, _term(field, term)) for term in terms])


def _slip(field: str, term: str) -> Query:
    return Query.fuzzy_term_query(SCHEMA, field, term, distance=1, transposition_cost_one=True)


def _worth(score: float, query: Query) -> Query:
    return Query.const_score_query(query, score)


def _count(searcher: Searcher, query: Query) -> int:
    count: int = searcher.search(query, 1).count  # type: ignore[attr-defined]
    return count
