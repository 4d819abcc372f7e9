"""What every repair method must respect: who may not be together, and the cap on work."""

from onefold.clustering.edges import BARRED
from onefold.clustering.kernels.basics import empty_list
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.marks import conflict
from onefold.clustering.repair.network import Network, edges_of, marks_of


@kernel
def afford(net: Network, cluster: int) -> bool:
    """Charge one visit to each member and to each of its matches, unless that would pass the cap."""
    totals, vertex = net.totals[0], net.clusters[cluster].head
    left = totals.allowance - totals.visits - net.clusters[cluster].count
    while vertex and left >= 0:
        left, vertex = left - net.nodes.rows[vertex].matches, net.nodes.rows[vertex].after
    if left >= 0:
        totals.visits = totals.allowance - left
    return left >= 0


@kernel
def is_constrained(net: Network, vertex: int) -> bool:
    return net.nodes.rows[vertex].bars > 0 or net.nodes.rows[vertex].mark_count > 0


@kernel
def rivals_in(net: Network, vertex: int, cluster: int) -> list[int]:
    """The members that may not share a cluster with the vertex."""
    nodes, marks = net.nodes.rows, marks_of(net, vertex)
    rivals = empty_list()
    if nodes[vertex].bars:
        for half in edges_of(net, vertex):
            is_barred = half.edge == BARRED and nodes[half.other].cluster == cluster
            if is_barred and not conflict(marks, marks_of(net, half.other)):
                rivals.append(int(half.other))
    member = net.clusters[cluster].head if len(marks) else 0
    while member:
        if member != vertex and conflict(marks, marks_of(net, member)):
            rivals.append(member)
        member = nodes[member].after
    return rivals


@kernel
def may_join(net: Network, vertices: list[int], cluster: int) -> bool:
    for vertex in vertices:
        if is_constrained(net, vertex) and len(rivals_in(net, vertex, cluster)):
            return False
    return True


@kernel
def weight_of(net: Network, vertices: list[int]) -> int:
    weight = 0
    for vertex in vertices:
        weight += net.nodes.rows[vertex].weight
    return weight
