import random

import pytest
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Jaro, JaroWinkler, Levenshtein

from onefold.clustering.values.comparators import COMPARATORS
from tests.support.comparing import similarities


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("exact", "ab", "ac", 0),
        ("jaro", "martha", "marhta", 0.944),
        ("jaro-winkler", "martha", "marhta", 0.961),
        ("levenshtein", "martha", "marhta", 0.667),
        ("damerau", "martha", "marhta", 0.833),
        ("token-sort", "lee ann", "ann lee", 1),
        ("jaccard", "a b c", "b c d", 0.5),
        ("tokens", "ann lee", "lee", 0.75),
        ("name", "bill", "william", 0.9),
        ("name", "lee ann", "ann lee", 1),
        ("name", "sam ortega", "samuel ortega", 0.9),
        ("name", "samantha ortega", "samuel ortega", 0.375),
        ("name", "j smith", "john smith", 0.7),
        ("chinese", "黄建华", "黄剑华", 0.917),
        ("chinese", "浙大", "浙江大学", 0.85),
        ("chinese", "东吴路18号", "东吴路19号", 0.75),
        ("date", "19851207", "19850712", 0.85),
        ("code", "02134", "2134", 0.95),
        ("relative", "80", "100", 0.8),
        ("distance", "0 179.9955", "0 -179.9955", 0.5),
    ],
)
def test_known_values(name, a, b, expected):
    assert similarities(name, [(a, b)]) == [pytest.approx(expected, abs=1e-3)]


def random_pairs(letters, longest, count):
    """Half of them are a few slips apart."""
    rng, pairs = random.Random(0), []
    for number in range(count):
        a, b = (rng.choices(letters, k=rng.randint(1, longest)) for _ in "ab")
        if number % 2:
            b = list(a)
            for at in rng.choices(range(len(a)), k=rng.randint(1, 4)):
                b[at : at + 2] = rng.choice(
                    (b[at : at + 2][::-1], b[at + 1 : at + 2], rng.choices(letters, k=3))
                )
        pairs.append(tuple(" ".join("".join(text).split()) or "a" for text in (a, b)))
    return pairs


def token_set(a, b):
    return (fuzz.token_sort_ratio(a, b) + fuzz.token_set_ratio(a, b)) / 200


def jaccard(a, b):
    return len({*a.split()} & {*b.split()}) / len({*a.split(), *b.split()})


@pytest.mark.parametrize(
    ("letters", "longest"), [("ab", 8), ("abc  ", 30), ("aЖ青ｶ\uffee ", 20), ("abcd ", 300)]
)
@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("jaro", Jaro.similarity),
        ("jaro-winkler", JaroWinkler.similarity),
        ("levenshtein", Levenshtein.normalized_similarity),
        ("damerau", OSA.normalized_similarity),
        ("token-sort", lambda a, b: fuzz.token_sort_ratio(a, b) / 100),
        ("token-set", token_set),
        ("jaccard", jaccard),
    ],
)
def test_the_kernels_equal_rapidfuzz(name, theirs, letters, longest):
    pairs = random_pairs(letters, longest, 1_000)
    assert similarities(name, pairs) == pytest.approx([theirs(*pair) for pair in pairs], abs=1e-9)


@pytest.mark.parametrize("name", sorted(COMPARATORS.keys() - {"relative", "distance"}))
def test_the_order_of_a_pair_never_matters(name):
    pairs = [
        *random_pairs("abc ", 20, 2_000),
        *random_pairs("a青清𠀀 ", 12, 300),
        *random_pairs("ab𠀀 ", 1_500, 6),
    ]
    found = similarities(name, pairs)
    assert found == similarities(name, [pair[::-1] for pair in pairs])
    assert 0 <= min(found) <= max(found) <= 1


def test_lists_compare_by_their_best_pair():
    assert similarities("levenshtein", [("ab\x1fxy", "cd\x1fxz")]) == [0.5]
