import random

import pytest

from onefold.clustering.values.comparators import COMPARATORS, best_pair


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
    assert COMPARATORS[name](a, b) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", sorted(COMPARATORS.keys() - {"relative", "distance"}))
def test_the_order_of_a_pair_never_matters(name):
    rng, compare = random.Random(0), COMPARATORS[name]
    for _ in range(2_000):
        a, b = (
            " ".join("".join(rng.choices("abc", k=rng.randint(1, 5))) for _ in range(rng.randint(1, 4)))
            for _ in "ab"
        )
        assert 0 <= compare(a, b) == compare(b, a) <= 1


def test_lists_compare_by_their_best_pair():
    assert best_pair(COMPARATORS["levenshtein"], "ab\x1fxy", "cd\x1fxy") == (1, "xy", "xy")
