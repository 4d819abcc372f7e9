"""How good a set of blocks is, by the measures of Nascimento (2017), 7.3."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import combinations
from math import comb


def aggregate_cardinality(blocks: Iterable[Collection[int]]) -> int:
    """The number of comparisons. A pair counts once for each block that it is in."""
    return sum(comb(len(block), 2) for block in blocks)


def pair_completeness(blocks: Iterable[Collection[int]], truth: Mapping[int, Hashable]) -> float:
    """PC: the share of the true pairs that meet in a block; 1 if there are none."""
    true_pairs = sum(comb(size, 2) for size in Counter(truth.values()).values())
    return _true_pairs_met(blocks, truth) / true_pairs if true_pairs else 1.0


def pair_quality(blocks: Collection[Collection[int]], truth: Mapping[int, Hashable]) -> float:
    """PQ: distinct true pairs for each comparison; 1 if there is no comparison."""
    comparisons = aggregate_cardinality(blocks)
    return _true_pairs_met(blocks, truth) / comparisons if comparisons else 1.0


def reduction_ratio(before: Iterable[Collection[int]], after: Iterable[Collection[int]]) -> float:
    """RR: the share of comparisons that pruning saved; negative if it added some, 0 if there were none."""
    comparisons = aggregate_cardinality(before)
    return 1 - aggregate_cardinality(after) / comparisons if comparisons else 0.0


def _true_pairs_met(blocks: Iterable[Collection[int]], truth: Mapping[int, Hashable]) -> int:
    met: set[tuple[int, int]] = set()
    for block in blocks:
        entities: defaultdict[Hashable, list[int]] = defaultdict(list)
        for vertex in sorted(block):
            entities[truth[vertex]].append(vertex)
        for members in entities.values():
            met.update(combinations(members, 2))
    return len(met)
