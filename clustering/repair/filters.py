"""Coverage filters: which of a cover's clusters Greedy looks at now (Nascimento 2017, C.4).

The thesis rounds the share down and takes no single records, which on a stream often selects nothing.
Here the share is rounded up, single records rank last, and what is left out is deferred, not dropped.
"""

import math
from typing import NamedTuple

from onefold.clustering.edges import BARRED
from onefold.clustering.kernels.basics import empty_list, in_order, mixed
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.repair.affinity import UNIT, Lifts, lift_of
from onefold.clustering.repair.constraints import afford
from onefold.clustering.repair.covers import by_seniority
from onefold.clustering.repair.network import Network, edges_of, first_of, members_of

NO_FILTER, _RANDOM, _LEAST_COHESIVE, _MAX_DEGREE, _MOST_NEIGHBOURS, _MIN_CONNECTIVITY, _MAX_WEIGHT = range(7)
FILTERS = {
    "none": NO_FILTER,
    "random": _RANDOM,
    "least-cohesive": _LEAST_COHESIVE,
    "max-degree": _MAX_DEGREE,
    "most-neighbours": _MOST_NEIGHBOURS,
    "min-connectivity": _MIN_CONNECTIVITY,
    "max-weight": _MAX_WEIGHT,
}

_LAST = -(1 << 62)


class Shape(NamedTuple):
    """A cluster's edges, summed over pairs of records. A pair's `sim` is its affinity plus 0.5.

    As in the thesis's graph, only matches lead out of it.
    """

    pairs: int
    inner_edges: int
    inner_sim: int
    outer_edges: int
    outer_sim: int
    neighbours: int


@kernel
def _urgency(shape: Shape, chosen: int) -> int:
    """The higher, the sooner. Sums over a cluster's vertices meet each inner edge twice."""
    if chosen == _LEAST_COHESIVE:
        return shape.pairs * UNIT - shape.inner_sim  # Eq. C.4
    if chosen == _MAX_DEGREE:
        return shape.outer_edges - 2 * shape.inner_edges  # Eq. C.5
    if chosen == _MOST_NEIGHBOURS:
        return shape.neighbours  # Eq. C.6
    if chosen == _MIN_CONNECTIVITY:
        return -shape.inner_sim // shape.pairs  # Eq. C.7
    return shape.outer_sim - shape.inner_sim  # Eq. C.8


@kernel
def select(net: Network, lifts: Lifts, cover: list[int], chosen: int, share: float, number: int) -> list[int]:
    """The most urgent `share` of the cover, most urgent first. `number` is the increment's."""
    ranked = []
    for at in range(len(cover)):
        cluster, urgency = cover[at], _LAST
        if net.clusters[cluster].size > 1 and chosen == _RANDOM:
            urgency = mixed(number, mixed(0, first_of(net, cluster)))
        elif net.clusters[cluster].size > 1 and afford(net, cluster):
            urgency = _urgency(_shape(net, lifts, cluster), chosen)
        ranked.append((-urgency, at))
    return [cover[at] for at in in_order(ranked)[: math.ceil(share * len(cover))]]


@kernel
def _shape(net: Network, lifts: Lifts, cluster: int) -> Shape:
    nodes, weight = net.nodes.rows, net.clusters[cluster].weight
    inner_edges = inner_sim = outer_edges = outer_sim = 0
    neighbours = empty_list()
    for vertex in members_of(net, cluster):
        node = nodes[vertex]
        copies = node.weight * (node.weight - 1) // 2
        inner_edges, inner_sim = inner_edges + copies, inner_sim + copies * UNIT
        for half in edges_of(net, vertex):
            far, affinity = nodes[half.other], lift_of(lifts, half.edge) - lifts.cost
            pairs = node.weight * far.weight
            if far.cluster != cluster and affinity > 0:
                outer_edges, outer_sim = outer_edges + pairs, outer_sim + pairs * (affinity + UNIT // 2)
                neighbours.append(int(far.cluster))
            elif far.cluster == cluster and node.key < far.key and half.edge != BARRED:
                inner_edges, inner_sim = inner_edges + pairs, inner_sim + pairs * (affinity + UNIT // 2)
    count = len(by_seniority(net, neighbours))
    return Shape(weight * (weight - 1) // 2, inner_edges, inner_sim, outer_edges, outer_sim, count)
