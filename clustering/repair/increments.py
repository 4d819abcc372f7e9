"""The thesis's CFG (Nascimento 2017, Algorithm 15).

Update the graph, take the cover, cluster it afresh if the method says so, filter it, run Greedy.

What each increment did is added to a *report*, a list of integers that begins with one of these:

    JOINED, cluster     its one new record went to a cluster, and nothing else changed
    OPENED, cluster     likewise, and the cluster is new
    SKIPPED             its cluster was no longer deferred, or it is another shard's
    CHANGED, m, c       then for m vertices their number and cluster; then for c clusters, in the order of
                        seniority, their slot, whether they are new, and whether they are stale
"""

from typing import NamedTuple

from onefold.clustering.kernels.basics import empty_list, in_order
from onefold.clustering.kernels.keyed import find
from onefold.clustering.kernels.marking import entry, kernel
from onefold.clustering.repair.affinity import Lifts
from onefold.clustering.repair.center_star import GREEDY, recluster
from onefold.clustering.repair.constraints import afford, is_constrained, rivals_in
from onefold.clustering.repair.covers import by_seniority, find_cover, note_resized
from onefold.clustering.repair.filters import NO_FILTER, select
from onefold.clustering.repair.greedy import place, run_greedy
from onefold.clustering.repair.network import (
    Network,
    free_cluster,
    members_of,
    move,
    note_moved,
    open_cluster,
    touch,
)
from onefold.clustering.repair.updates import (
    HAUNT,
    KEEP,
    REPLACE,
    REVISE,
    SETTLE,
    Updates,
    has_room_for,
    update_ghost,
    update_graph,
)

JOINED, OPENED, SKIPPED, CHANGED = range(4)
UNCAPPED = 1 << 60


class Procedure(NamedTuple):
    """The settings of `[repair]`, by their numbers."""

    method: int
    cover: int
    refines: bool
    filter: int
    share: float
    budget: int
    max_work: int


@entry
def repair_all(
    net: Network, lifts: Lifts, procedure: Procedure, updates: Updates, first: int
) -> tuple[int, list[int], list[int], tuple[int, int, int]]:
    """Stops before an increment for which an array may have no room.

    Returns where it stopped, the report, the vertices whose stored edges have changed, and the work that it
    did: the clusters in covers, those that the filter kept, and the visits.
    """
    report = empty_list()
    rewritten = empty_list()
    covered = kept = visits = 0
    while first < len(updates.rows):
        end = first + 1
        while not updates.rows[end - 1].ends_increment:
            end += 1
        if not has_room_for(net, updates, first, end):
            break
        update = updates.rows[first]
        if update.kind == HAUNT:
            for at in range(first, end):
                update_ghost(net, lifts, updates, at, rewritten)
            report.append(SKIPPED)
        elif update.kind == SETTLE and not _disturb_deferred(net, lifts, find(net.nodes, update.new)):
            report.append(SKIPPED)
        else:
            changed = begin(net, lifts, procedure, updates, first, end, rewritten)
            cover = find_cover(net, lifts, procedure.cover)
            sizes = repair_cover(net, lifts, procedure, cover, changed, update.kind != SETTLE, update.number)
            covered, kept, visits = covered + sizes[0], kept + sizes[1], visits + net.totals[0].visits
            is_insert = end == first + 1 and update.kind != SETTLE and not update.old
            inserted, start = find(net.nodes, update.new) if is_insert else 0, len(report)
            close(net, inserted, report)
            given = update.last_edge - updates.rows[first - 1].last_edge
            if (
                report[start] != CHANGED
                and update.kind == REPLACE
                and net.nodes.rows[inserted].degree == given > 0
            ):
                rewritten.pop()  # its row takes the edges as they were given
        first = end
    return first, report, rewritten, (covered, kept, visits)


@kernel
def _disturb_deferred(net: Network, lifts: Lifts, vertex: int) -> bool:
    cluster = net.nodes.rows[vertex].cluster
    if net.clusters[cluster].is_stale:
        for member in members_of(net, cluster):
            note_resized(net, lifts, member, True)
    return net.clusters[cluster].is_stale


@kernel
def begin(
    net: Network,
    lifts: Lifts,
    procedure: Procedure,
    updates: Updates,
    first: int,
    end: int,
    rewritten: list[int],
) -> list[int]:
    """Updates the graph. Returns the vertices whose edges were found anew, in the order of their numbers."""
    totals = net.totals[0]
    totals.visits = totals.allowance = 0
    numbers = []
    for at in range(first, end):
        update = updates.rows[at]
        if update.kind == SETTLE:
            totals.allowance = UNCAPPED
            continue
        update_graph(net, lifts, updates, at, rewritten)
        totals.allowance += 0 if update.kind == REVISE else procedure.max_work
        if update.kind != KEEP:
            numbers.append((update.new, update.new))
    changed = empty_list()
    for number in in_order(numbers):
        vertex = find(net.nodes, number)
        if vertex and not (len(changed) and changed[-1] == vertex):
            note_moved(net, vertex)
            changed.append(vertex)
    return changed


@kernel
def repair_cover(
    net: Network,
    lifts: Lifts,
    procedure: Procedure,
    cover: list[int],
    changed: list[int],
    may_filter: bool,
    number: int,
) -> tuple[int, int]:
    """Returns the size of the cover, before and after the filter."""
    for vertex in changed:  # an update can bar a vertex from its own cluster
        if is_constrained(net, vertex) and len(rivals_in(net, vertex, net.nodes.rows[vertex].cluster)):
            cover.append(net.nodes.rows[vertex].cluster)
            cover.append(open_cluster(net))
            move(net, vertex, cover[-1])
    for cluster in cover:
        touch(net, cluster).is_stale = True
    if procedure.method != GREEDY and _afford_all(net, by_seniority(net, cover)):
        cover = recluster(net, lifts, by_seniority(net, cover), procedure.method)
        for cluster in cover:
            net.clusters[cluster].is_stale = procedure.refines
    else:  # whatever is filtered out or cut off, the changed records themselves find their place
        for vertex in changed:
            place(net, lifts, vertex, cover)
        cover = by_seniority(net, cover)
    covered, vertices = len(cover), 0
    if procedure.method != GREEDY and not procedure.refines:
        return covered, covered
    for cluster in cover:
        vertices += net.clusters[cluster].count
    if may_filter and vertices > procedure.budget and procedure.filter != NO_FILTER:
        cover = select(net, lifts, cover, procedure.filter, procedure.share, number)
    kept = len(cover)
    run_greedy(net, lifts, cover)
    return covered, kept


@kernel
def _afford_all(net: Network, cover: list[int]) -> bool:
    visits = net.totals[0].visits
    for cluster in cover:
        if not afford(net, cluster):
            net.totals[0].visits = visits
            return False
    return True


@kernel
def _is_plain(net: Network, inserted: int) -> bool:
    """Whether no other vertex has moved, and no cluster has become stale or stopped being so."""
    first, cluster = net.totals[0].first_moved, net.totals[0].first_touched
    is_plain = inserted > 0 and (not first or (first == inserted and not net.nodes.rows[first].next_moved))
    while cluster and is_plain:
        bunch = net.clusters[cluster]
        is_plain, cluster = not bunch.count or bunch.is_stale == bunch.was_stale, bunch.next_touched
    return is_plain


@kernel
def close(net: Network, inserted: int, report: list[int]) -> None:
    """Ends an increment. `inserted` is the vertex of its record, if it is one insert."""
    nodes, totals = net.nodes.rows, net.totals[0]
    is_plain, start = _is_plain(net, inserted), len(report)
    if is_plain:
        report.append(OPENED if net.clusters[nodes[inserted].cluster].is_new else JOINED)
        report.append(nodes[inserted].cluster)
    else:
        for number in (CHANGED, 0, 0):
            report.append(number)
    while totals.first_moved:
        node = nodes[totals.first_moved]
        node.is_moved, totals.first_moved = False, node.next_moved
        if not is_plain:
            report[start + 1] += 1
            report.append(node.key)
            report.append(node.cluster)
    touched = empty_list()
    while totals.first_touched:
        touched.append(totals.first_touched)
        totals.first_touched = net.clusters[touched[-1]].next_touched
    if not is_plain:
        for cluster in by_seniority(net, touched):
            report[start + 2] += 1
            report.append(cluster)
            report.append(int(net.clusters[cluster].is_new))
            report.append(int(net.clusters[cluster].is_stale))
    for cluster in touched:
        bunch = net.clusters[cluster]
        bunch.is_touched = bunch.is_new = bunch.is_direct = bunch.is_confirmed = False
        if not bunch.count:
            free_cluster(net, cluster)
