"""How steps change the graph."""

from typing import NamedTuple

from onefold.clustering.edges import BARRED, NO_EDGE, PackedEdge
from onefold.clustering.kernels.arena import USED, has_words
from onefold.clustering.kernels.arrays import Array, Int64, Row, prefetch, row
from onefold.clustering.kernels.keyed import COUNT, fetch_row, find, has_room
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.repair.affinity import Lifts
from onefold.clustering.repair.covers import note_rescored, note_resized
from onefold.clustering.repair.network import (
    Network,
    add_records,
    add_vertex,
    drop_if_unused,
    edges_of,
    find_or_add_ghost,
    open_cluster,
    remove_vertex,
    set_edge,
    set_marks,
    spare_clusters,
)

# What an update does to the edges of its new vertex.
KEEP = 0
REPLACE = 1
ADD = 2  # it has the best edges of several records
REVISE = 3  # only those that are given change, and no record moves
SETTLE = 4  # nothing changes: the vertex stands for a cluster that was deferred
HAUNT = 5  # the vertex is another shard's, and has these edges now

SPARE_CLUSTERS = 1_000


@row
class Update(Row):
    kind: Int64
    number: Int64  # of its change
    old: Int64  # the numbers of two vertices, or 0
    new: Int64
    last_edge: Int64  # where its own end; they start where those of the update before it end
    last_mark: Int64
    ends_increment: Int64


class Updates(NamedTuple):
    rows: Array[Update]  # the first is all zeros
    edges: Array[PackedEdge]
    marks: Array[Int64]


@kernel
def has_room_for(net: Network, updates: Updates, first: int, end: int) -> bool:
    """In the worst case every edge makes a list of the greatest length grow, and every vertex ends alone."""
    before, last = updates.rows[first - 1], updates.rows[end - 1]
    edges, marks = last.last_edge - before.last_edge + 2, last.last_mark - before.last_mark
    words = 4 * min(edges * net.totals[0].widest, net.arena[USED]) + 16 * edges + 2 * marks
    has_clusters = spare_clusters(net) >= net.nodes.buckets[COUNT] + 5 * (end - first) + SPARE_CLUSTERS
    return has_room(net.nodes, end - first + edges) & has_words(net.arena, words) & has_clusters


@kernel
def update_graph(net: Network, lifts: Lifts, updates: Updates, at: int, rewritten: list[int]) -> None:
    """Adds to the list the numbers of the vertices whose stored edges change."""
    before, update = updates.rows[at - 1], updates.rows[at]
    edges = updates.edges[before.last_edge : update.last_edge]
    old, new = find(net.nodes, update.old), find(net.nodes, update.new)
    if update.kind == REVISE:
        connect(net, lifts, new, edges, REVISE, True, rewritten)
        return
    if update.kind != KEEP and update.new == update.number:
        new = add_vertex(net, update.new, open_cluster(net))
    if (update.old and not old) or (update.new and not new):
        raise KeyError("a step names a vertex that the graph does not have")
    if update.kind != KEEP and set_marks(net, new, updates.marks[before.last_mark : update.last_mark]):
        note_resized(net, lifts, new, True)
    if new and new != old:
        add_records(net, new, 1)
    if old and old != new:
        add_records(net, old, -1)
        note_resized(net, lifts, old, False)
        if not net.nodes.rows[old].size:
            for half in edges_of(net, old):
                if net.nodes.rows[half.other].key > update.old:
                    rewritten.append(net.nodes.rows[half.other].key)
            remove_vertex(net, old, False)
    if update.kind != KEEP:
        connect(net, lifts, new, edges, update.kind, old == new, rewritten)
    if new and new != old:
        note_resized(net, lifts, new, True)


@kernel
def update_ghost(net: Network, lifts: Lifts, updates: Updates, at: int, rewritten: list[int]) -> None:
    before, update = updates.rows[at - 1], updates.rows[at]
    if update.old:
        vertex = find_or_add_ghost(net, update.old)
        connect(
            net, lifts, vertex, updates.edges[before.last_edge : update.last_edge], REPLACE, False, rewritten
        )
        drop_if_unused(net, vertex)


@kernel
def _best(one: int, other: int) -> int:
    """Where several records of a vertex have an edge to another, a bar counts, and else the best score."""
    return BARRED if BARRED in (one, other) else max(one, other)


@kernel
def connect(
    net: Network,
    lifts: Lifts,
    vertex: int,
    edges: Array[PackedEdge],
    kind: int,
    is_noted: bool,
    rewritten: list[int],
) -> None:
    nodes = net.nodes.rows
    others = [int(half.other) for half in edges_of(net, vertex)]
    old = [int(half.edge) for half in edges_of(net, vertex)]
    new = [NO_EDGE if kind == REPLACE else edge for edge in old]
    for at in range(len(others)):
        nodes[others[at]].place = at
    for given in edges:
        fetch_row(net.nodes, given.vertex)
    for given in edges:
        is_older = given.vertex < nodes[vertex].key
        other = 0 if is_older else find(net.nodes, given.vertex)
        if nodes[vertex if is_older else other].cluster and other != vertex:
            other = other or find_or_add_ghost(net, given.vertex)
            prefetch(net.halves, nodes[other].start)
            prefetch(net.halves, nodes[other].start + nodes[other].degree)
            prefetch(net.clusters, nodes[other].cluster)
            at = nodes[other].place
            if at < len(others) and others[at] == other:
                new[at] = given.edge if kind == REVISE else _best(new[at], given.edge)
            else:
                nodes[other].place = len(others)
                others.append(other)
                old.append(NO_EDGE)
                new.append(given.edge)
    for at in range(len(others) if is_noted else 0):
        if old[at] != new[at]:
            note_rescored(net, lifts, vertex, others[at], old[at], new[at])
    is_rewritten = False
    for at in range(len(others)):
        if old[at] != new[at]:
            set_edge(net, vertex, others[at], old[at], new[at])
            if nodes[others[at]].key > nodes[vertex].key:
                rewritten.append(nodes[others[at]].key)
            else:
                is_rewritten = True
        drop_if_unused(net, others[at])
    if is_rewritten:
        rewritten.append(nodes[vertex].key)
