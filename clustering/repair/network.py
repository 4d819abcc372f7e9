"""The graph and its clusters as the kernels hold them: each edge at both its ends, and all by slot.

Slots and the order of lists depend on the history, and differ once the arrays are made again. So no result
may depend on them. Ties are broken by a vertex's number, and by a cluster's `first`.

One of several repair shards has the edges whose newer end it holds. The older end may be on another shard,
and is then a *ghost* here, with no cluster and no weight. No match and no bar leads to a ghost, and no
result may depend on its edges.
"""

from typing import NamedTuple

from onefold.clustering.edges import BARRED, NO_EDGE
from onefold.clustering.kernels.arena import Arena, allocate, release, resize
from onefold.clustering.kernels.arrays import Array, Flag, Int32, Int64, Row, row
from onefold.clustering.kernels.keyed import Keyed, add, find, remove
from onefold.clustering.kernels.marking import kernel

MAX_WEIGHT = 32


@row
class Node(Row):
    """A vertex, by its number."""

    key: Int64
    cluster: Int32
    weight: Int32  # as evidence: its size, up to `MAX_WEIGHT`
    start: Int64  # of its edges
    degree: Int32
    room: Int32
    matches: Int32  # how many of its edges are matches, at the size that was learned
    bars: Int32
    marks: Int64  # where those start
    mark_count: Int32
    size: Int32  # in records
    next: Int32
    before: Int32  # the members on either side of it
    after: Int32
    place: Int32  # scratch: its place in some list, which holds only if that list has it there
    next_moved: Int32
    is_moved: Flag  # by the increment in hand


@row
class HalfEdge(Row):
    other: Int32
    edge: Int32


@row
class Bunch(Row):
    """A cluster."""

    size: Int64  # in records
    first: Int64  # the least number among its vertices; 0 until that is asked for
    lift: Int64  # scratch, as are `place` and `is_matched`
    head: Int32  # of its members; of a free one, the next that is free
    count: Int32
    weight: Int32
    place: Int32
    is_matched: Flag
    is_stale: Flag  # it may gain from a repair that it has not had
    # About the increment in hand:
    is_touched: Flag
    is_new: Flag
    was_stale: Flag
    is_direct: Flag  # a change to the graph contradicts it
    is_confirmed: Flag  # a change to the graph reaches it
    next_touched: Int32


@row
class Totals(Row):
    least_match: Int64  # the edge from which `Node.matches` counts
    widest: Int64  # the most room that a vertex has had
    clusters_used: Int64
    clusters: Int64
    first_free: Int64
    # About the increment in hand:
    first_moved: Int64
    first_touched: Int64
    visits: Int64
    allowance: Int64


class Network(NamedTuple):
    nodes: Keyed[Node]
    clusters: Array[Bunch]
    arena: Arena
    halves: Array[HalfEdge]  # the same memory
    totals: Array[Totals]  # one


@kernel
def edges_of(net: Network, vertex: int) -> Array[HalfEdge]:
    node = net.nodes.rows[vertex]
    return net.halves[node.start : node.start + node.degree]


@kernel
def marks_of(net: Network, vertex: int) -> Array[Int64]:
    node = net.nodes.rows[vertex]
    return net.arena[node.marks : node.marks + node.mark_count]


@kernel
def members_of(net: Network, cluster: int) -> list[int]:
    members, vertex = [0] * net.clusters[cluster].count, net.clusters[cluster].head
    for at in range(len(members)):
        members[at], vertex = vertex, net.nodes.rows[vertex].after
    return members


@kernel
def first_of(net: Network, cluster: int) -> int:
    bunch = net.clusters[cluster]
    vertex = 0 if bunch.first else bunch.head
    while vertex:
        node = net.nodes.rows[vertex]
        bunch.first, vertex = min(bunch.first or node.key, node.key), node.after
    return bunch.first


@kernel
def touch(net: Network, cluster: int) -> Bunch:
    """Call it before the cluster is changed."""
    bunch, totals = net.clusters[cluster], net.totals[0]
    if not bunch.is_touched:
        bunch.is_touched, bunch.was_stale = True, bunch.is_stale
        bunch.next_touched, totals.first_touched = totals.first_touched, cluster
    return bunch


@kernel
def spare_clusters(net: Network) -> int:
    return len(net.clusters) - 1 - net.totals[0].clusters


@kernel
def take_cluster(net: Network) -> int:
    totals = net.totals[0]
    if spare_clusters(net) < 1:
        raise MemoryError("there is no room for a cluster")
    cluster = totals.first_free or totals.clusters_used + 1
    totals.clusters_used, totals.clusters = max(totals.clusters_used, cluster), totals.clusters + 1
    bunch = net.clusters[cluster]
    totals.first_free, bunch.head, bunch.is_stale = bunch.head, 0, False
    return cluster


@kernel
def free_cluster(net: Network, cluster: int) -> None:
    totals = net.totals[0]
    net.clusters[cluster].head, totals.first_free = totals.first_free, cluster
    totals.clusters -= 1


@kernel
def open_cluster(net: Network) -> int:
    cluster = take_cluster(net)
    touch(net, cluster).is_new = True
    return cluster


@kernel
def _join(net: Network, vertex: int, cluster: int) -> None:
    node, bunch = net.nodes.rows[vertex], net.clusters[cluster]
    node.cluster, node.before, node.after = cluster, 0, bunch.head
    net.nodes.rows[bunch.head].before = bunch.head = vertex
    bunch.first = min(bunch.first, node.key) if bunch.count else node.key
    bunch.count, bunch.size, bunch.weight = (
        bunch.count + 1,
        bunch.size + node.size,
        bunch.weight + node.weight,
    )


@kernel
def _leave(net: Network, vertex: int) -> None:
    nodes = net.nodes.rows
    node, bunch = nodes[vertex], net.clusters[nodes[vertex].cluster]
    nodes[node.after].before = node.before
    if node.before:
        nodes[node.before].after = node.after
    else:
        bunch.head = node.after
    bunch.first = 0 if bunch.first == node.key else bunch.first
    bunch.count, bunch.size, bunch.weight = (
        bunch.count - 1,
        bunch.size - node.size,
        bunch.weight - node.weight,
    )


@kernel
def note_moved(net: Network, vertex: int) -> None:
    node, totals = net.nodes.rows[vertex], net.totals[0]
    if not node.is_moved:
        node.is_moved, node.next_moved, totals.first_moved = True, totals.first_moved, vertex


@kernel
def move(net: Network, vertex: int, cluster: int) -> None:
    """No vertex may be removed after one has moved, until the increment is closed."""
    touch(net, net.nodes.rows[vertex].cluster).is_stale = True
    touch(net, cluster).is_stale = True
    note_moved(net, vertex)
    _leave(net, vertex)
    _join(net, vertex, cluster)


@kernel
def find_or_add_ghost(net: Network, number: int) -> int:
    vertex = find(net.nodes, number)
    if not vertex:
        vertex = add(net.nodes, number)
        node = net.nodes.rows[vertex]
        node.size = node.weight = node.degree = node.room = node.matches = node.bars = node.mark_count = 0
        node.cluster = 0
    return vertex


@kernel
def drop_if_unused(net: Network, vertex: int) -> None:
    """A ghost lasts as long as its edges."""
    node = net.nodes.rows[vertex]
    if not node.cluster and not node.degree:
        release(net.arena, node.start, node.room)
        remove(net.nodes, vertex)


@kernel
def add_vertex(net: Network, number: int, cluster: int) -> int:
    vertex = find_or_add_ghost(net, number)
    _join(net, vertex, cluster)
    return vertex


@kernel
def remove_vertex(net: Network, vertex: int, stays_as_ghost: bool) -> None:
    nodes = net.nodes.rows
    node = nodes[vertex]
    for at in range(node.degree - 1, -1, -1):
        half = net.halves[node.start + at]
        other = int(half.other)
        if nodes[other].key < node.key or not stays_as_ghost:
            _set_half(net, other, vertex, half.edge, NO_EDGE)
            _set_half_at(net, vertex, node.start + at, other, half.edge, NO_EDGE)
            drop_if_unused(net, other)
    release(net.arena, node.marks, node.mark_count)
    _leave(net, vertex)
    node.cluster = node.size = node.weight = node.mark_count = 0
    drop_if_unused(net, vertex)


@kernel
def add_records(net: Network, vertex: int, count: int) -> None:
    node = net.nodes.rows[vertex]
    bunch, weight = net.clusters[node.cluster], min(node.size + count, MAX_WEIGHT)
    bunch.size, bunch.weight = bunch.size + count, bunch.weight + weight - node.weight
    node.size, node.weight = node.size + count, weight


@kernel
def set_marks(net: Network, vertex: int, marks: Array[Int64]) -> bool:
    """Returns whether they differ from those that it had."""
    node, old = net.nodes.rows[vertex], marks_of(net, vertex)
    differ = len(old) != len(marks)
    for at in range(min(len(old), len(marks))):
        differ = differ or old[at] != marks[at]
    if differ:
        release(net.arena, node.marks, node.mark_count)
        node.marks, node.mark_count = allocate(net.arena, len(marks)), len(marks)
        for at in range(len(marks)):
            net.arena[node.marks + at] = marks[at]
    return differ


@kernel
def set_edge(net: Network, one: int, other: int, old: int, new: int) -> None:
    _set_half(net, one, other, old, new)
    _set_half(net, other, one, old, new)


@kernel
def _set_half(net: Network, vertex: int, other: int, old: int, new: int) -> None:
    node, totals = net.nodes.rows[vertex], net.totals[0]
    if old == NO_EDGE:
        if node.degree == node.room:
            room = max(2, 2 * node.room)
            node.start, node.room = resize(net.arena, node.start, node.room, room), room
            totals.widest = max(totals.widest, room)
        at = node.start + node.degree
        node.degree += 1
    else:
        at = node.start
        while net.halves[at].other != other:
            at += 1
    _set_half_at(net, vertex, at, other, old, new)


@kernel
def _set_half_at(net: Network, vertex: int, at: int, other: int, old: int, new: int) -> None:
    node, totals, half = net.nodes.rows[vertex], net.totals[0], net.halves[at]
    if new == NO_EDGE:
        node.degree -= 1
        last = net.halves[node.start + node.degree]
        half.other, half.edge = last.other, last.edge
    else:
        half.other, half.edge = other, new
    for edge, change in ((old, -1), (new, 1)):
        node.matches += change if edge >= totals.least_match else 0
        node.bars += change if edge == BARRED else 0
