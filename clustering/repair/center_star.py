"""Center, Merge-Center and Star (Nascimento 2017, 2.3.3): clusters grown around centres.

All three let a centre take all of its free neighbours at once. They differ in the order in which centres
are tried, and in whether clusters are joined. Copies count as if they had perfect edges to each other.

    Center        scans the edges by falling weight; a free vertex that the scan meets becomes a centre
    Merge-Center  also joins two clusters when a vertex is adjacent to both their centres
    Star          makes a centre of the free vertex of the highest degree
"""

from onefold.clustering.edges import BARRED
from onefold.clustering.kernels.basics import empty_list, in_order
from onefold.clustering.kernels.keyed import find
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.repair.affinity import Lifts, lift_of
from onefold.clustering.repair.constraints import may_join, weight_of
from onefold.clustering.repair.network import Network, edges_of, members_of, move, open_cluster

GREEDY, CENTER, MERGE_CENTER, STAR = range(4)
METHODS = {"greedy": GREEDY, "center": CENTER, "merge-center": MERGE_CENTER, "star": STAR}


@kernel
def recluster(net: Network, lifts: Lifts, cover: list[int], method: int) -> list[int]:
    """Cluster the cover's vertices afresh, and return their clusters."""
    nodes = net.nodes.rows
    members = in_order([(nodes[v].key, v) for cluster in cover for v in members_of(net, cluster)])
    for at in range(len(members)):
        nodes[members[at]].place = at
    before = [int(nodes[vertex].cluster) for vertex in members]
    ranks = [(_rank(net, lifts, members, members[at], method), at) for at in range(len(members))]
    for at in in_order(ranks):
        if nodes[members[at]].cluster == before[at]:
            _grow(net, lifts, members, before, members[at], method == MERGE_CENTER)
    # Each goes back to the cluster that its first vertex had, if that is still empty, so that little has
    # moved.
    grown = [int(nodes[vertex].cluster) for vertex in members]
    clusters = empty_list()
    for at in range(len(members)):
        bunch = net.clusters[grown[at]]
        if bunch.count and not (bunch.place < len(clusters) and clusters[bunch.place] == grown[at]):
            home = grown[at] if net.clusters[before[at]].count else before[at]
            for vertex in members_of(net, grown[at]):
                move(net, vertex, home)
            net.clusters[home].place = len(clusters)
            clusters.append(home)
    return clusters


@kernel
def _neighbours(net: Network, lifts: Lifts, members: list[int], vertex: int) -> list[tuple[int, int]]:
    """Its matches within the cover, each as its edge, negated, and its number."""
    nodes = net.nodes.rows
    found = []
    for half in edges_of(net, vertex):
        far = nodes[half.other]
        if (
            far.place < len(members)
            and members[far.place] == half.other
            and lift_of(lifts, half.edge) > lifts.cost
        ):
            found.append((-int(half.edge), far.key))
    return found


@kernel
def _rank(net: Network, lifts: Lifts, members: list[int], vertex: int, method: int) -> int:
    """The lower, the sooner it is tried as a centre."""
    neighbours, weight = _neighbours(net, lifts, members, vertex), net.nodes.rows[vertex].weight
    if method == STAR:
        return -weight - weight_of(net, [find(net.nodes, number) for _, number in neighbours])
    heaviest = -BARRED
    for negated, _ in neighbours:
        heaviest = min(heaviest, negated)
    return heaviest + (1 << 40 if weight == 1 else 0)


@kernel
def _grow(
    net: Network, lifts: Lifts, members: list[int], before: list[int], centre: int, joins: bool
) -> None:
    nodes, cluster = net.nodes.rows, open_cluster(net)
    move(net, centre, cluster)
    for number in in_order(_neighbours(net, lifts, members, centre)):
        vertex = find(net.nodes, number)
        is_free = nodes[vertex].cluster == before[nodes[vertex].place]
        if is_free or (joins and nodes[vertex].cluster != cluster):
            taken = [vertex] if is_free else members_of(net, nodes[vertex].cluster)
            if may_join(net, taken, cluster):
                for each in taken:
                    move(net, each, cluster)
