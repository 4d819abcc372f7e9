"""Greedy and Q-Greedy (Nascimento 2017, Algorithms 1 and 5, Appendix B).

Take a cluster from the queue; try Merge, else Split, else Move; queue what changed. Only strict gains
are accepted, so it ends. It departs from the thesis in five ways:

- Of several gains it takes the best, not the first, so that the order of a set never matters. The best move
  is the one to the strongest match, even at a smaller gain, so that clean sources pair up best first.
- Split keeps growing the new part through losses and cuts where the gain was best. The thesis stops at the
  first loss, and so cannot part two tight groups once the bridge between them is gone.
- Move also tries to hand over a whole part, none of whose vertices would go alone. Without that, the result
  depends much more on the order of arrival.
- A vertex may move into a cluster by pushing out the members that it may not be with.
- The graph also has edges that are not matches. They count, but nothing goes where it has no match.
"""

import heapq
from typing import NamedTuple

from onefold.clustering.kernels.basics import empty_list
from onefold.clustering.kernels.keyed import find
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.repair.affinity import Lifts, joining_cost, lift_of
from onefold.clustering.repair.constraints import afford, is_constrained, may_join, rivals_in, weight_of
from onefold.clustering.repair.network import (
    Network,
    edges_of,
    first_of,
    members_of,
    move,
    open_cluster,
    spare_clusters,
    touch,
)

_WORST = -(1 << 62)
_TAKEN = _WORST


class Move(NamedTuple):
    """The greater is the better."""

    pull: int  # the affinity that the vertex will have where it goes
    gain: int
    number: int  # the vertex's
    seniority: int  # the target's
    vertex: int
    target: int  # 0 for a cluster of its own


@kernel
def place(net: Network, lifts: Lifts, vertex: int, changed: list[int]) -> None:
    """Move one vertex to where it fits best, whatever the cap. Adds the clusters that changed to the list."""
    node, hold = net.nodes.rows[vertex], _hold(net, lifts, vertex)
    net.totals[0].visits += node.matches
    best = Move(0 if hold < 0 else _WORST, -hold, node.key, _WORST, vertex, 0)
    _make(net, _best_move_of(net, lifts, vertex, hold, best), changed)


@kernel
def run_greedy(net: Network, lifts: Lifts, queue: list[int]) -> None:
    """Repair until nothing gains. A cluster that the cap on work does not allow stays stale."""
    done = 0
    while done < len(queue) and spare_clusters(net) >= 2:
        cluster, done = queue[done], done + 1
        if net.clusters[cluster].is_stale and net.clusters[cluster].count and afford(net, cluster):
            touch(net, cluster).is_stale = _improve(net, lifts, cluster, queue)


@kernel
def _improve(net: Network, lifts: Lifts, cluster: int, changed: list[int]) -> bool:
    members = members_of(net, cluster)
    has_neighbours = False
    for vertex in members:
        has_neighbours = has_neighbours or _has_match_outside(net, lifts, vertex)
    # A lone vertex's merges are all moves, and as moves they may push out a rival.
    if has_neighbours and len(members) > 1 and _merge(net, lifts, members, changed):
        return True
    if len(members) > 1 and _split(net, lifts, members, changed):
        return True
    if not has_neighbours:
        return False
    return _move(net, lifts, members, changed) or (
        len(members) > 2 and _move_part(net, lifts, members, changed)
    )


@kernel
def _matched_clusters(net: Network, lifts: Lifts, vertices: list[int]) -> list[int]:
    """The other clusters in which some vertices of one have a match. Each is left with their `lift` to it."""
    nodes = net.nodes.rows
    reached = empty_list()
    for vertex in vertices:
        own, weight = nodes[vertex].cluster, nodes[vertex].weight
        for half in edges_of(net, vertex):
            far = nodes[half.other]
            if far.cluster != own:
                bunch, lift = net.clusters[far.cluster], lift_of(lifts, half.edge)
                if bunch.place >= len(reached) or reached[bunch.place] != far.cluster:
                    bunch.place, bunch.lift, bunch.is_matched = len(reached), 0, False
                    reached.append(int(far.cluster))
                bunch.lift += lift * weight * far.weight
                bunch.is_matched = bunch.is_matched or lift > lifts.cost
    return [cluster for cluster in reached if net.clusters[cluster].is_matched]


@kernel
def _lift_to(net: Network, lifts: Lifts, vertex: int, cluster: int) -> int:
    nodes, lift = net.nodes.rows, 0
    for half in edges_of(net, vertex):
        if nodes[half.other].cluster == cluster:
            lift += lift_of(lifts, half.edge) * nodes[half.other].weight
    return lift * nodes[vertex].weight


@kernel
def _hold(net: Network, lifts: Lifts, vertex: int) -> int:
    """The affinity between a vertex and the rest of its cluster."""
    node = net.nodes.rows[vertex]
    rest = net.clusters[node.cluster].weight - node.weight
    return _lift_to(net, lifts, vertex, node.cluster) - joining_cost(lifts, node.weight, rest) if rest else 0


@kernel
def _merge(net: Network, lifts: Lifts, members: list[int], changed: list[int]) -> bool:
    cluster, best, chosen = net.nodes.rows[members[0]].cluster, 0, 0
    own = net.clusters[cluster]
    for other in _matched_clusters(net, lifts, members):
        gain = net.clusters[other].lift - joining_cost(lifts, own.weight, net.clusters[other].weight)
        is_better = gain > best or (gain == best > 0 and first_of(net, other) < first_of(net, chosen))
        if is_better and may_join(net, members, other):
            best, chosen = gain, other
    if not chosen:
        return False
    if own.size > net.clusters[chosen].size:
        members, chosen = members_of(net, chosen), cluster
    for vertex in members:
        move(net, vertex, chosen)
    changed.append(chosen)
    return True


@kernel
def _split(net: Network, lifts: Lifts, members: list[int], changed: list[int]) -> bool:
    nodes, loosest, least = net.nodes.rows, 0, 0.0
    if _is_tight(net, lifts, members):
        return False
    for vertex in members:
        hold = _hold(net, lifts, vertex) / nodes[vertex].weight
        if not loosest or hold < least or (hold == least and nodes[vertex].key < nodes[loosest].key):
            loosest, least = vertex, hold
    return _cut(net, lifts, members, loosest, 0, changed)


@kernel
def _is_tight(net: Network, lifts: Lifts, members: list[int]) -> bool:
    """Whether every pair matches, as in most clusters. No cut can then gain."""
    nodes = net.nodes.rows
    for vertex in members:
        unmatched = len(members) - 1
        for half in edges_of(net, vertex):
            if _is_match(net, lifts, half.edge) and nodes[half.other].cluster == nodes[vertex].cluster:
                unmatched -= 1
        if unmatched:
            return False
    return True


@kernel
def _move_part(net: Network, lifts: Lifts, members: list[int], changed: list[int]) -> bool:
    """Hand a part to the neighbour that one of its vertices is most drawn to."""
    best = Move(0, 0, 0, 0, 0, 0)
    for vertex in members:
        node = net.nodes.rows[vertex]
        if _has_match_outside(net, lifts, vertex):
            for other in _matched_clusters(net, lifts, [vertex]):
                pull = net.clusters[other].lift // node.weight - joining_cost(
                    lifts, 1, net.clusters[other].weight
                )
                if pull > 0:
                    best = _better(best, Move(pull, 1, node.key, -first_of(net, other), vertex, other))
    return best.pull > 0 and _cut(net, lifts, members, best.vertex, best.target, changed)


@kernel
def _cut(net: Network, lifts: Lifts, members: list[int], start: int, target: int, changed: list[int]) -> bool:
    """Grow a part from a vertex, always adding the one that matches it best, and cut where that gains most.

    The part goes to the target, or with none becomes a cluster.
    """
    nodes = net.nodes.rows
    cluster = nodes[start].cluster
    whole, receiving = net.clusters[cluster].weight, net.clusters[target].weight
    for at in range(len(members)):
        nodes[members[at]].place = at
    matched, frontier = [0] * len(members), [(0, nodes[start].key)]
    part = empty_list()
    weight = lift_gained = best_gain = best_length = 0
    while len(frontier) and len(part) + 1 < len(members):
        vertex = find(net.nodes, heapq.heappop(frontier)[1])
        node = nodes[vertex]
        if matched[node.place] == _TAKEN:
            continue
        matched[node.place] = _TAKEN
        for half in edges_of(net, vertex):
            far = nodes[half.other]
            if int(far.cluster) in (int(cluster), target):
                lift = lift_of(lifts, half.edge)
                stays_behind = far.cluster == cluster and matched[far.place] != _TAKEN
                lift_gained += (-lift if stays_behind else lift) * node.weight * far.weight
                if stays_behind and lift > lifts.cost:
                    matched[far.place] -= (lift - lifts.cost) * node.weight
                    heapq.heappush(frontier, (matched[far.place], far.key))
        weight += node.weight
        part.append(vertex)
        gain = (
            lift_gained + joining_cost(lifts, weight, whole - weight) - joining_cost(lifts, weight, receiving)
        )
        if gain > best_gain:
            best_gain, best_length = gain, len(part)
    if not best_length or (target and not may_join(net, part[:best_length], target)):
        return False
    target = target or open_cluster(net)
    for vertex in part[:best_length]:
        move(net, vertex, target)
    changed.append(int(cluster))
    changed.append(target)
    return True


@kernel
def _has_match_outside(net: Network, lifts: Lifts, vertex: int) -> bool:
    nodes = net.nodes.rows
    for half in edges_of(net, vertex):
        if _is_match(net, lifts, half.edge) and nodes[half.other].cluster != nodes[vertex].cluster:
            return True
    return False


@kernel
def _is_match(net: Network, lifts: Lifts, edge: int) -> bool:
    return edge >= net.totals[0].least_match and lift_of(lifts, edge) > lifts.cost


@kernel
def _move(net: Network, lifts: Lifts, members: list[int], changed: list[int]) -> bool:
    """A member may go, or an outsider that matches one may come."""
    nodes, best = net.nodes.rows, Move(_WORST, 0, 0, 0, 0, 0)
    cluster = nodes[members[0]].cluster
    outsiders = empty_list()
    for vertex in members:
        if _has_match_outside(net, lifts, vertex):
            best = _best_move_of(net, lifts, vertex, _hold(net, lifts, vertex), best)
            for half in edges_of(net, vertex):
                far = nodes[half.other]
                is_listed = far.place < len(outsiders) and outsiders[far.place] == half.other
                if far.cluster != cluster and not is_listed and lift_of(lifts, half.edge) > lifts.cost:
                    far.place = len(outsiders)
                    outsiders.append(int(half.other))
    for outsider in outsiders:
        # One that is not drawn here can only gain if its own cluster is stale, and is seen there.
        node, lift = nodes[outsider], _lift_to(net, lifts, outsider, cluster)
        if is_constrained(net, outsider) or lift > joining_cost(
            lifts, node.weight, net.clusters[cluster].weight
        ):
            net.totals[0].visits += node.matches
            offer = _offer(net, lifts, outsider, _hold(net, lifts, outsider), cluster, lift)
            best = _better(best, offer) if offer.pull > 0 else best
    return _make(net, best, changed)


@kernel
def _best_move_of(net: Network, lifts: Lifts, vertex: int, hold: int, best: Move) -> Move:
    for target in _matched_clusters(net, lifts, [vertex]):
        best = _better(best, _offer(net, lifts, vertex, hold, target, net.clusters[target].lift))
    return best


@kernel
def _offer(net: Network, lifts: Lifts, vertex: int, hold: int, target: int, lift: int) -> Move:
    node, staying, lost = net.nodes.rows[vertex], net.clusters[target].weight, 0
    if is_constrained(net, vertex):
        rivals = rivals_in(net, vertex, target)
        staying -= weight_of(net, rivals)
        lost = _tie(net, lifts, rivals, target)
        for half in edges_of(net, vertex):
            if half.other in rivals:
                lift -= lift_of(lifts, half.edge) * node.weight * net.nodes.rows[half.other].weight
    pull = lift - joining_cost(lifts, node.weight, staying)
    gain = pull - hold - lost if pull > hold else 0
    return Move(pull, gain, node.key, -first_of(net, target) if gain > 0 else 0, vertex, target)


@kernel
def _tie(net: Network, lifts: Lifts, leaving: list[int], cluster: int) -> int:
    """The affinity between some of a cluster's vertices and the others."""
    nodes, lift, weight = net.nodes.rows, 0, weight_of(net, leaving)
    for vertex in leaving:
        for half in edges_of(net, vertex):
            if nodes[half.other].cluster == cluster and half.other not in leaving:
                lift += lift_of(lifts, half.edge) * nodes[vertex].weight * nodes[half.other].weight
    return lift - joining_cost(lifts, weight, net.clusters[cluster].weight - weight)


@kernel
def _better(best: Move, other: Move) -> Move:
    return other if other.gain > 0 and (best.gain <= 0 or other > best) else best


@kernel
def _make(net: Network, best: Move, changed: list[int]) -> bool:
    if best.gain <= 0:
        return False
    changed.append(int(net.nodes.rows[best.vertex].cluster))
    changed.append(best.target or open_cluster(net))
    move(net, best.vertex, changed[-1])
    displaced = rivals_in(net, best.vertex, changed[-1])
    if len(displaced):
        changed.append(open_cluster(net))
        for rival in displaced:
            move(net, rival, changed[-1])
    return True
