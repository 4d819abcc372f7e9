"""Covers: the clusters that an increment may have put wrong (Nascimento 2017, 2.3.2).

The three are those of Gruenheid, Dong and Srivastava (VLDB 2014). Only edges that are matches connect
clusters here, since no method joins clusters without one. Note each change to the graph before making it.
"""

from onefold.clustering.edges import BARRED
from onefold.clustering.kernels.basics import empty_list, in_order
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.repair.affinity import Lifts, lift_of
from onefold.clustering.repair.constraints import afford
from onefold.clustering.repair.network import Network, edges_of, first_of, members_of, touch

DIRECT, MONOTONE, CONNECTED = range(3)
COVERS = {"direct": DIRECT, "monotone": MONOTONE, "connected": CONNECTED}

_NEVER = -(1 << 62)
_LARGE = 32  # vertices


@kernel
def _reach(net: Network, vertex: int, contradicts: bool) -> None:
    bunch = touch(net, net.nodes.rows[vertex].cluster)
    bunch.is_confirmed, bunch.is_direct = True, bunch.is_direct or contradicts  # Definition 2.3.1


@kernel
def note_resized(net: Network, lifts: Lifts, vertex: int, has_grown: bool) -> None:
    """A vertex gained or lost a record. One that was deferred counts as having grown."""
    _reach(net, vertex, True)
    for half in edges_of(net, vertex):
        if lift_of(lifts, half.edge) > lifts.cost:
            _reach(net, half.other, has_grown)


@kernel
def note_rescored(net: Network, lifts: Lifts, vertex: int, other: int, old: int, new: int) -> None:
    before = _NEVER if old == BARRED else lift_of(lifts, old)
    after = _NEVER if new == BARRED else lift_of(lifts, new)
    is_inside, is_match = (
        net.nodes.rows[vertex].cluster == net.nodes.rows[other].cluster,
        max(before, after) > lifts.cost,
    )
    contradicts = after < before if is_inside else after > before
    if is_inside or is_match or _are_neighbours(net, lifts, vertex, other):
        _reach(net, vertex, contradicts)
    if is_match:
        _reach(net, other, contradicts)


@kernel
def _are_neighbours(net: Network, lifts: Lifts, one: int, other: int) -> bool:
    """Whether a match connects their clusters. If none does, a weak edge between them changes nothing.

    Of two large clusters it looks only at these two vertices.
    """
    ours, theirs = int(net.nodes.rows[one].cluster), int(net.nodes.rows[other].cluster)
    if net.clusters[ours].count > net.clusters[theirs].count:
        ours, theirs = theirs, ours
    for vertex in members_of(net, ours) if net.clusters[ours].count <= _LARGE else [one, other]:
        target = theirs if net.nodes.rows[vertex].cluster == ours else ours
        for half in edges_of(net, vertex):
            if lift_of(lifts, half.edge) > lifts.cost and net.nodes.rows[half.other].cluster == target:
                return True
    return False


@kernel
def by_seniority(net: Network, clusters: list[int]) -> list[int]:
    """Less those that are empty or listed twice."""
    ranked = []
    for at in range(len(clusters)):
        net.clusters[clusters[at]].place = at
    for at in range(len(clusters)):
        if net.clusters[clusters[at]].count and net.clusters[clusters[at]].place == at:
            ranked.append((first_of(net, clusters[at]), clusters[at]))
    return in_order(ranked)


@kernel
def find_cover(net: Network, lifts: Lifts, kind: int) -> list[int]:
    """A search that reaches the cap on work ends with what it has found."""
    cover, cluster = empty_list(), net.totals[0].first_touched
    while cluster:
        bunch = net.clusters[cluster]
        if bunch.is_direct or (kind == CONNECTED and bunch.is_confirmed):
            bunch.is_direct = True
            cover.append(cluster)
        cluster = bunch.next_touched
    cover, done = by_seniority(net, cover), 0
    while kind != DIRECT and done < len(cover) and afford(net, cover[done]):
        found = empty_list()
        for vertex in members_of(net, cover[done]):
            for half in edges_of(net, vertex):
                cluster = net.nodes.rows[half.other].cluster
                if not net.clusters[cluster].is_direct and lift_of(lifts, half.edge) > lifts.cost:
                    _reach(net, half.other, True)
                    found.append(cluster)
        for cluster in by_seniority(net, found):
            cover.append(cluster)
        done += 1
    return cover
