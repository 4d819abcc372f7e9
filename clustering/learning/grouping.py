"""A quick clustering of the sample in memory, by average linkage. It stands in for Greedy while learning."""

import numpy as np
import scipy

from clustering.learning.pairs import Floats, Pairs
from clustering.records.vectors import Integers


def group(pairs: Pairs, affinities: Floats, no_edge_cost: float, sources: Integers) -> Integers:
    """Each record's cluster. The two with the best mean affinity are joined while that is above 0.

    Any two that are each other's best would be joined sooner or later, so each round joins all such pairs.
    """
    count, matched = len(sources), affinities > 0
    graph = scipy.sparse.coo_array(
        (np.ones(matched.sum()), (pairs.left[matched], pairs.right[matched])), (count, count)
    )
    component = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    inner = (component[pairs.left] == component[pairs.right]) & (affinities != -no_edge_cost)
    left, right, lifts = pairs.left[inner], pairs.right[inner], affinities[inner] + no_edge_cost
    clusters, sizes = np.arange(count), np.ones(count, np.int64)
    clean = np.where(sources < 0, 0, 1 << sources % 63)
    while True:
        means = lifts / (sizes[left] * sizes[right]) - no_edge_cost
        (drawn,) = np.nonzero((means > 1e-9) & (clean[left] & clean[right] == 0))
        if not len(drawn):
            return clusters
        kept, gone = _mutual(left[drawn], right[drawn], means[drawn], count)
        sizes[kept] += sizes[gone]
        clean[kept] |= clean[gone]
        renamed, hopeful = np.arange(count), np.zeros(count, np.bool_)
        renamed[gone] = kept
        hopeful[left[drawn]] = hopeful[right[drawn]] = True  # a mean never rises above the best of its parts
        live = hopeful[left] & hopeful[right] & (renamed[left] != renamed[right])
        clusters, left, right = renamed[clusters], renamed[left[live]], renamed[right[live]]
        ends = (np.minimum(left, right), np.maximum(left, right))
        summed = scipy.sparse.csr_array((lifts[live], ends), (count, count)).tocoo()
        left, right, lifts = summed.row.astype(np.int64), summed.col.astype(np.int64), summed.data


def _mutual(left: Integers, right: Integers, means: Floats, count: int) -> Pairs:
    """The pairs that are the best of both their ends. Ties fall in a scrambled order, or few would be."""
    ranks = (means * 2**24).astype(np.int64) << 32 | np.arange(len(means)) * 0x9E3779B1 % 2**32
    best = np.zeros(count, np.int64)
    np.maximum.at(best, left, ranks)
    np.maximum.at(best, right, ranks)
    mutual = (best[left] == ranks) & (best[right] == ranks)
    return Pairs(left[mutual], right[mutual])


def pair_count(clusters: Integers) -> int:
    sizes = np.unique(clusters, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def agreement(a: Integers, b: Integers) -> float:
    """The pairwise F1 of two clusterings, less a little, so that a handful of pairs is never convincing."""
    return 2 * pair_count(a * (int(b.max()) + 1) + b) / (pair_count(a) + pair_count(b) + 3)
