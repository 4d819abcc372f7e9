"""A quick clustering of the sample in memory, by average linkage. It stands in for Greedy while learning."""

import heapq

import numpy as np
import scipy

from clustering.learning.pairs import Floats, Pairs
from clustering.records.vectors import Integers


def group(pairs: Pairs, affinities: Floats, no_edge_cost: float, sources: Integers) -> Integers:
    """Each record's cluster. The two with the best mean affinity are joined while that is above 0."""
    count, matched = len(sources), affinities > 0
    graph = scipy.sparse.coo_array(
        (np.ones(matched.sum()), (pairs.left[matched], pairs.right[matched])), (count, count)
    )
    component = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    inner = (component[pairs.left] == component[pairs.right]) & (affinities != -no_edge_cost)
    lifts: list[dict[int, float]] = [{} for _ in range(count)]
    queue = []
    for a, b, affinity in zip(*(column[inner].tolist() for column in (*pairs, affinities)), strict=True):
        lifts[a][b] = lifts[b][a] = affinity + no_edge_cost
        if affinity > 0:
            queue.append((-affinity, a, b))
    heapq.heapify(queue)
    parents, sizes = list(range(count)), [1] * count
    clean = [0 if source < 0 else 1 << source for source in sources.tolist()]
    while queue:
        queued, a, b = heapq.heappop(queue)
        if parents[a] != a or parents[b] != b or clean[a] & clean[b]:
            continue
        mean = lifts[a][b] / (sizes[a] * sizes[b]) - no_edge_cost
        if mean < -queued - 1e-9:  # one of them has grown since
            if mean > 0:
                heapq.heappush(queue, (-mean, a, b))
            continue
        if len(lifts[a]) < len(lifts[b]):
            a, b = b, a
        parents[b] = a
        sizes[a] += sizes[b]
        clean[a] |= clean[b]
        del lifts[a][b], lifts[b][a]
        for other, lift in lifts[b].items():
            del lifts[other][b]
            lifts[a][other] = lifts[other][a] = lifts[a].get(other, 0) + lift
            if (mean := lifts[a][other] / (sizes[a] * sizes[other]) - no_edge_cost) > 0:
                heapq.heappush(queue, (-mean, a, other))
    roots = np.array(parents, np.int64)
    while (roots[roots] != roots).any():
        roots = roots[roots]
    return roots


def pair_count(clusters: Integers) -> int:
    sizes = np.unique(clusters, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def agreement(a: Integers, b: Integers) -> float:
    """The pairwise F1 of two clusterings, less a little, so that a handful of pairs is never convincing."""
    return 2 * pair_count(a * (int(b.max()) + 1) + b) / (pair_count(a) + pair_count(b) + 3)
