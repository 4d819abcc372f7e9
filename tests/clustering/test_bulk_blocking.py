from itertools import product
from math import log
from random import Random
from statistics import fmean

import pytest

from onefold.clustering.blocking.bulk.coo_slicer import coo_slicer
from onefold.clustering.blocking.bulk.cooccurrence import SCHEMES, Cooccurrence
from onefold.clustering.blocking.bulk.lbce import lbce
from onefold.clustering.blocking.bulk.lbcp import lbcp
from onefold.clustering.blocking.bulk.lbsp import lbsp
from onefold.clustering.blocking.bulk.lecp import lecp
from onefold.clustering.blocking.bulk.max_intersection_merge import max_intersection_merge
from onefold.clustering.blocking.bulk.mkpcbs import mkpcbs
from onefold.clustering.blocking.bulk.strength import survivors
from onefold.clustering.errors import InputError
from onefold.clustering.evaluation.blocking import (
    aggregate_cardinality,
    pair_completeness,
    pair_quality,
    reduction_ratio,
)

# Table 7.1 of Nascimento (2017), under its four keys.
A, C, L = [1, 5, 7, 8, 15, 16], [2, 3, 4], [10, 14]
N, G, R = [1, 3, 16], [5, 6, 9, 10], [7, 8, 12]
SALAMANCA, SPAIN = [1, 4, 5, 6, 7, 16], [2, 3, 8, 9, 10]
TITLE = [A, C, [6], [9], L, [11, 12], [13]]
YEAR = [[1, 2, 6, 7, 8, 10, 16], [3, 9, 11, 12, 13, 15]]
AUTHOR = [N, [2, 4, 13, 14], G, R, [11, 15]]
PLACE = [SALAMANCA, SPAIN, [11, 14, 15], [12, 13]]
THREE_KEYS = TITLE + AUTHOR + PLACE
TRUTH = dict(enumerate("aaaabbccddeefffg", start=1))
CBS = Cooccurrence(THREE_KEYS, "cbs")

PLAIN = {"scheme": "cbs", "shrink": "none", "exclude": False, "strength": 0, "min_size": 1, "max_size": 9}


def random_blocks(random):
    return [sorted(random.sample(range(60), random.choice((1, 2, 3, 5, 9, 30)))) for _ in range(25)]


@pytest.mark.parametrize(
    ("blocks", "comparisons", "found"),
    [(TITLE, 20, 5), (YEAR, 36, 4), (AUTHOR, 19, 6), (PLACE, 29, 5), (THREE_KEYS, 68, 11)],
)
def test_the_measures_of_table_7_1(blocks, comparisons, found):
    assert aggregate_cardinality(blocks) == comparisons
    assert pair_completeness(blocks, TRUTH) == found / 13
    assert pair_quality(blocks, TRUTH) == found / comparisons


def test_the_reduction_ratio_of_example_7_3_5():
    kept = [block for block in THREE_KEYS if block not in (G, A, [6], L, [12, 13], [11, 15])]
    assert reduction_ratio(THREE_KEYS, kept) == 1 - 44 / 68


def test_measures_of_nothing():
    assert (pair_completeness([], {}), pair_quality([], {}), reduction_ratio([], [])) == (1, 1, 0)


def test_lecp_in_example_c_5_1():
    assert CBS.entity_scores(R) == {7: 1.5, 8: 1.5, 12: 1}
    assert lecp([R], CBS, 0.4) == [[7, 8]]


def test_lbcp_in_example_c_5_2():
    assert [CBS.entity_scores(block)[10] for block in (G, SPAIN, L)] == pytest.approx([4 / 3, 5 / 4, 1])
    assert lbcp([G, SPAIN, L], CBS, 0.4) == [G, SPAIN, [14]]


def test_lbsp_in_example_c_5_3():
    assert CBS.entity_scores(SPAIN) == {2: 1.25, 3: 1.25, 8: 1, 9: 1.25, 10: 1.25}
    assert [2, 3, 9, 10] in lbsp(THREE_KEYS, CBS, 0.2)


def test_lbsp_spares_blocks_below_the_mean_size():
    assert lbsp([L, R, G], CBS, 0.5) == [L, [7, 8], [5, 6]]


def test_coo_slicer_in_example_c_5_4():
    assert coo_slicer([R, L], CBS, 2) == [[7, 8], [12], L]


def test_merging_in_example_c_5_5():
    """The example overlooks A, which shares four vertices with Salamanca where N shares two."""
    assert max_intersection_merge([SALAMANCA, N, G], CBS, 7, 10) == [[1, 3, 4, 5, 6, 7, 9, 10, 16]]
    assert [1, 3, 4, 5, 6, 7, 16] in max_intersection_merge([b for b in THREE_KEYS if b != A], CBS, 7, 8)
    assert [1, 4, 5, 6, 7, 8, 15, 16] in max_intersection_merge(THREE_KEYS, CBS, 7, 8)


@pytest.mark.parametrize(
    ("blocks", "sizes", "merged"),
    [
        pytest.param([[1, 2], [3], [4, 5], [6]], (3, 4), [[1, 2, 3], [4, 5, 6]], id="nothing shared"),
        pytest.param([C, G, L], (3, 5), [C, [5, 6, 9, 10, 14]], id="joins a block that is large enough"),
        pytest.param([R, [11]], (3, 3), [[7, 8, 12]], id="nothing fits, so the lowest score goes"),
        pytest.param([L, [6]], (5, 9), [[6, 10, 14]], id="too few vertices"),
    ],
)
def test_merging_at_its_limits(blocks, sizes, merged):
    assert max_intersection_merge(blocks, CBS, *sizes) == merged


def test_lbce_in_example_c_5_6():
    """The example gives C 5.5 / 3, but its own pair weights of 2, 2 and 1 make 5 / 3."""
    assert [CBS.block_score(block) for block in (C, R, SPAIN, L)] == pytest.approx([5 / 3, 4 / 3, 6 / 5, 1])
    assert lbce([R, SPAIN, L, C], CBS, 0.25) == [C, R, SPAIN]


@pytest.mark.parametrize(
    ("count", "strength", "left"), [(3, 0.4, 2), (100, 0.29, 71), (5, 0, 5), (1, 0.9, 1)]
)
def test_strength_rounds_down(count, strength, left):
    assert survivors(count, strength) == left


@pytest.mark.parametrize(("scheme", "seed"), list(product(SCHEMES, range(5))))
def test_scores_equal_the_mean_over_all_pairs(scheme, seed):
    blocks = random_blocks(Random(seed))

    def weight(u, v):
        shared = [block for block in blocks if u in block and v in block]
        rarity = [log(len(blocks) / sum(vertex in block for block in blocks)) for vertex in (u, v)]
        return {
            "cbs": len(shared),
            "arcs": sum(1 / len(block) for block in shared),
            "ecbs": len(shared) * rarity[0] * rarity[1],
        }[scheme]

    scores = Cooccurrence(blocks, scheme)
    for block in (*blocks[:8], sorted({*blocks[0], *blocks[1]})):
        expected = {u: fmean([weight(u, v) for v in block if v != u] or [0]) for u in block}
        assert scores.entity_scores(block) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scheme", "shrink", "exclude"), list(product(SCHEMES, ("none", "lecp", "lbcp", "lbsp"), (False, True)))
)
def test_sizes_hold_and_order_does_not_matter(scheme, shrink, exclude):
    random = Random(f"{scheme} {shrink} {exclude}")
    for low, high in ((1, 1), (1, 4), (4, 4), (5, 6), (5, 15), (20, 25)):
        blocks = random_blocks(random)
        options = {"scheme": scheme, "shrink": shrink, "exclude": exclude, "min_size": low, "max_size": high}
        pruned = mkpcbs(blocks, strength=0.3, **options)
        assert pruned
        assert all(low <= len(set(block)) == len(block) <= high for block in pruned)
        assert mkpcbs(map(reversed, reversed(blocks)), strength=0.3, **options) == pruned


@pytest.mark.parametrize(
    ("blocks", "options", "pruned"),
    [
        ([], {"shrink": "lbsp", "exclude": True}, []),
        ([[], [2, 1, 2]], {}, [[1, 2]]),
        ([[4, 3, 2, 1]], {"max_size": 3}, [[1, 2], [3, 4]]),
        ([[1, 2, 3], [2, 3]], {"shrink": "lecp", "strength": 0.4}, [[2, 3], [2, 3]]),
        ([[1, 2, 3], [2, 3]], {"shrink": "lbcp", "strength": 0.5}, [[1], [2, 3]]),
        ([[1, 2, 3], [2, 3]], {"exclude": True, "strength": 0.5}, [[2, 3]]),
    ],
)
def test_small_cases(blocks, options, pruned):
    assert mkpcbs(blocks, **PLAIN | options) == pruned


@pytest.mark.parametrize("wrong", [{"strength": 1}, {"strength": -0.1}, {"min_size": 0}, {"min_size": 10}])
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        mkpcbs(THREE_KEYS, **PLAIN | wrong)
