"""Between the network and the stored rows.

A row has only the edges to older vertices, so each is stored once.
"""

from onefold.clustering.edges import BARRED, NO_EDGE
from onefold.clustering.kernels.arrays import Array, Int64
from onefold.clustering.kernels.basics import empty_list
from onefold.clustering.kernels.keyed import find
from onefold.clustering.kernels.marking import entry
from onefold.clustering.repair.affinity import Lifts, lift_of
from onefold.clustering.repair.network import (
    Network,
    add_records,
    add_vertex,
    edges_of,
    find_or_add_ghost,
    free_cluster,
    remove_vertex,
    set_edge,
    set_marks,
    take_cluster,
)
from onefold.clustering.repair.updates import Updates, has_room_for


@entry
def add_clusters(net: Network, listed: Array[Int64]) -> list[int]:
    """For each, it takes whether it is stale, how many vertices it has, and their numbers.

    Returns their slots.
    """
    clusters, at = [], 0
    while at < len(listed):
        cluster, end = take_cluster(net), at + 2 + listed[at + 1]
        net.clusters[cluster].is_stale = listed[at] != 0
        for number in listed[at + 2 : end]:
            add_vertex(net, number, cluster)
        clusters.append(cluster)
        at = end
    return clusters


@entry
def fill_vertices(net: Network, updates: Updates, first: int) -> int:
    """Each update has a vertex's size as its `number`. Returns where it stopped, for lack of room."""
    for at in range(first, len(updates.rows)):
        if not has_room_for(net, updates, at, at + 1):
            return at
        before, update = updates.rows[at - 1], updates.rows[at]
        vertex = find(net.nodes, update.new)
        if vertex:
            add_records(net, vertex, update.number)
            set_marks(net, vertex, updates.marks[before.last_mark : update.last_mark])
            for given in updates.edges[before.last_edge : update.last_edge]:
                set_edge(net, vertex, find_or_add_ghost(net, given.vertex), NO_EDGE, given.edge)
    return len(updates.rows)


@entry
def drop_vertices(net: Network, numbers: Array[Int64]) -> None:
    """They go to another shard."""
    for number in numbers:
        vertex = find(net.nodes, number)
        cluster = net.nodes.rows[vertex].cluster
        if cluster:
            remove_vertex(net, vertex, True)
            if not net.clusters[cluster].count:
                free_cluster(net, cluster)


@entry
def write_edges(net: Network, numbers: Array[Int64], only_older: bool, packed: Array[Int64]) -> list[int]:
    """Returns where those of each vertex end, in words, for as many as there is room for."""
    nodes, end = net.nodes.rows, 0
    ends = empty_list()
    for number in numbers:
        halves = edges_of(net, find(net.nodes, number))
        if end + 2 * len(halves) > len(packed):
            break
        for half in halves:
            if nodes[half.other].key < number or not only_older:
                packed[end], packed[end + 1] = nodes[half.other].key, half.edge
                end += 2
        ends.append(end)
    return ends


@entry
def defer_doubtful(net: Network, lifts: Lifts, certain: int, first: int, end: int) -> list[int]:
    """Of the vertices with these numbers, those that have a less than certain edge within their cluster make
    it stale. Returns one for each such cluster."""
    nodes = net.nodes.rows
    found = []
    for number in range(first, end):
        vertex = find(net.nodes, number)
        cluster = nodes[vertex].cluster
        for half in edges_of(net, vertex):
            is_inside = nodes[half.other].cluster == cluster and half.edge != BARRED
            if is_inside and not net.clusters[cluster].is_stale and lift_of(lifts, half.edge) < certain:
                net.clusters[cluster].is_stale = True
                found.append(number)
    return found
