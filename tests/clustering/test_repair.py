import random
from itertools import combinations

import pytest

from onefold.clustering.kernels.arrays import plain
from onefold.clustering.repair import filters
from tests.support.drawn import Drawn


def clique(names, score=0.95):
    return {a + b: score for a, b in combinations(names, 2)}


PATH = {"ab": 0.99, "bc": 0.9, "cd": 0.95, "de": 0.8, "df": 0.8, "ac": 0.7}


@pytest.mark.parametrize(
    ("method", "groups"),
    [
        ("center", "abc def"),  # a is met first, and takes b and c at once
        ("merge-center", "abcdef"),  # c is adjacent to both centres
        ("star", "abcd e f"),  # c is the first vertex of degree 3
    ],
)
def test_methods_that_grow_clusters_around_centres(method, groups):
    assert Drawn(PATH, method=method).put_together("abcdef").groups() == groups


def test_refine_runs_greedy_after_the_method():
    assert Drawn(PATH, method="merge-center", refine=True).put_together("abcdef").groups() == "abc def"


@pytest.mark.parametrize("cost", [0.5, 0.15])
def test_two_tight_groups_joined_by_one_weak_pair_stay_two(cost):
    rng = random.Random(1)
    for order in ["deabcfgh", *("".join(rng.sample("abcdefgh", 8)) for _ in range(40))]:
        drawn = Drawn(clique("abcd") | clique("efgh") | {"de": 0.7}, no_edge_cost=cost)
        assert drawn.put(order).groups() == "abcd efgh"


@pytest.mark.parametrize("method", ["greedy", "merge-center", "star"])
def test_deleting_the_bridge_between_two_tight_groups_splits_them(method):
    drawn = Drawn(clique("abcx") | clique("defx"), method=method, no_edge_cost=0.1).put("xadbecf")
    assert drawn.groups() == "abcdefx"
    assert drawn.delete("x").groups() == "abc def"
    assert drawn.tally.splits == 1


def test_new_evidence_moves_a_record():
    drawn = Drawn(
        clique("ab") | clique("cd") | {"xa": 0.7, "xb": 0.7, "xc": 0.85, "xd": 0.85}, no_edge_cost=0.5
    )
    assert drawn.put("abxc").groups() == "abx c"
    assert drawn.put("d").groups() == "ab cdx"
    assert drawn.tally.moves == 1


@pytest.mark.parametrize(
    ("cover", "change", "clusters"),
    [
        ("direct", {"ab": 0.8}, 1),
        ("monotone", {"ab": 0.8}, 3),
        ("connected", {"ab": 0.8}, 3),
        ("direct", {"ab": 0.99}, 0),
        ("monotone", {"ab": 0.99}, 0),
        ("connected", {"ab": 0.99}, 3),
        ("direct", {"bc": 0.6}, 2),
        ("monotone", {"bc": 0.52}, 0),
    ],
)
def test_what_each_cover_takes_when_an_edge_changes(cover, change, clusters):
    edges = {"ab": 0.9, "cd": 0.9, "ef": 0.9, "gh": 0.9, "bc": 0.55, "de": 0.55}
    drawn = Drawn(edges, cover=cover, no_edge_cost=0.5).put("abcdefgh")
    drawn.tally.covered = 0
    drawn.edges = edges | change
    assert drawn.put("b").groups() == "ab cd ef gh"
    assert drawn.tally.covered == clusters


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("least-cohesive", "a"),  # 6 pairs at 0.8
        ("min-connectivity", "e"),  # 1 pair at 0.7
        ("most-neighbours", "g"),  # three others
        ("max-degree", "g"),  # 4 edges out, 1 within
        ("max-weight", "g"),
    ],
)
def test_which_cluster_each_filter_takes_first(name, first):
    edges = clique("abcd", 0.8) | {
        "ef": 0.7,
        "gh": 0.99,
        "ij": 0.9,
        "ga": 0.55,
        "ge": 0.55,
        "hi": 0.55,
        "hj": 0.51,
    }
    drawn = Drawn(edges, no_edge_cost=0.5).put("abcdefghijk")
    assert drawn.groups() == "abcd ef gh ij k"
    topology = drawn.repairer.topology
    net, lifts, chosen = topology.plain, plain(drawn.repairer._lifts), filters.FILTERS[name]
    net.totals[0].visits, net.totals[0].allowance = 0, 1_000
    cover = {letter: topology.cluster_of(drawn.vertices[letter]) for letter in "kaegi"}
    assert filters.select(net, lifts, list(cover.values()), chosen, 0.1, 1) == [cover[first]]
    assert filters.select(net, lifts, list(cover.values()), chosen, 1, 1)[-1] == cover["k"]


@pytest.mark.parametrize("method", ["greedy", "center"])
def test_the_changed_record_is_placed_however_little_work_is_allowed(method):
    drawn = Drawn(clique("abc"), method=method, max_work=1, budget=0, share=0.01).put("abc")
    assert drawn.groups() == "abc"
    assert drawn.directory.deferred_count == 1
