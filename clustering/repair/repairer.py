"""The repair step. Kernels repair the network, a batch at a time, and the stored rows then follow it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import TypeAlias

from onefold.clustering.config.schema import Repair
from onefold.clustering.edges import BARRED, NO_EDGE, Affinities, pack_edges
from onefold.clustering.kernels.arrays import plain
from onefold.clustering.kernels.marking import expect
from onefold.clustering.marks import marks_of_sources
from onefold.clustering.repair import undo
from onefold.clustering.repair.affinity import UNIT, Lifts, lifts_of
from onefold.clustering.repair.center_star import METHODS
from onefold.clustering.repair.clusters import Clustering
from onefold.clustering.repair.covers import COVERS, by_seniority, find_cover
from onefold.clustering.repair.filters import FILTERS
from onefold.clustering.repair.graph import Graph
from onefold.clustering.repair.increments import (
    CHANGED,
    SKIPPED,
    Procedure,
    begin,
    close,
    repair_all,
    repair_cover,
)
from onefold.clustering.repair.loading import defer_doubtful
from onefold.clustering.repair.mirror import Mirror, Namer
from onefold.clustering.repair.topology import Topology, UpdateList
from onefold.clustering.repair.updates import ADD, HAUNT, KEEP, REPLACE, REVISE, SETTLE, Updates, has_room_for
from onefold.clustering.repair.workspace import Workspace
from onefold.clustering.steps import Cause, Found, Outcome, Step, Tally

Increment: TypeAlias = tuple[Sequence[Step], Sequence[Found]]

SWEEP = 100_000  # vertex numbers, at each settle
_BEYOND_DOUBT = round(0.45 * UNIT)
_VERDICTS = ("same", "different", "clear")
_SETTLED = Cause("settle", [])
_MOST = 1 << 40


class Repairer:
    """Read each outcome before asking for the next, and ask for all: the rows are then as it leaves them."""

    def __init__(
        self,
        config: Repair,
        affinities: Callable[[int], Affinities],
        graph: Graph,
        clustering: Clustering,
        namer: Namer,
        tally: Tally,
    ) -> None:
        self._graph, self._clustering, self._store, self._tally = graph, clustering, clustering.store, tally
        self._lifts_at = cache(lambda n: lifts_of(affinities(n), config.no_edge_cost, config.no_edge_limit))
        self._procedure = Procedure(
            METHODS[config.method],
            COVERS[config.cover],
            config.refine,
            FILTERS[config.filter],
            float(config.share),
            min(config.budget, _MOST),
            min(config.max_work, _MOST),
        )
        self.topology = Topology.of(graph, clustering, affinities(0).least_match)
        self._mirror = Mirror(graph, clustering, self.topology, namer, tally)

    @property
    def _lifts(self) -> Lifts:
        return self._lifts_at(self._store.count("prior"))

    def workspace(self) -> Workspace:
        return Workspace(self._graph, self.topology, self._lifts)

    def repair(self, increments: Iterable[Increment]) -> Iterator[Outcome]:
        """The same as one by one."""
        stretch: list[Increment] = []
        for increment in increments:
            steps = increment[0]
            is_verdict = steps[0].cause is not None and steps[0].cause.op in _VERDICTS
            doublings = steps[0].doublings if len(steps) == 1 else max(step.doublings for step in steps)
            is_alone = _needs_the_network(steps) if steps[0].claim or len(steps) > 1 else False
            if is_verdict or doublings or is_alone:
                yield from self._repair(stretch)
                stretch = []
            if doublings:
                self.lower_prior(doublings, steps[-1].number)
            if is_verdict:
                yield self._clear(increment) if _cause(steps[0]).op == "clear" else self._judge(increment)
            elif is_alone:
                yield from self._repair([increment])
            else:
                stretch.append(increment)
        yield from self._repair(stretch)

    def _repair(self, increments: list[Increment]) -> Iterator[Outcome]:
        if not increments:
            return
        mirror, (listed, rewritten) = self._mirror, self._run(_updates(increments))
        if len(increments) > 1:
            mirror.prefetch(listed)
        report = iter(listed)
        for (steps, found), kind in zip(increments, report, strict=True):
            first, number = steps[0], steps[-1].number
            # An id that is claimed may be one that we gave, in another dataset, for this very change.
            occasion = f"{number} {first.claim.id}" if first.claim else str(number)
            slots: Iterable[int] = ()
            if kind == CHANGED:
                draft, slots = mirror.draft(steps, number, report)
                outcome = mirror.close(draft, slots, occasion, _cause(first))
            elif kind == SKIPPED:
                outcome = Outcome()
            else:
                outcome = mirror.insert(first, found[0].edges or b"", kind, slot := next(report), occasion)
                slots = (slot,)
            for step in steps:
                if step.claim:
                    mirror.bestow(step, number, _cause(step), outcome, slots)
            yield outcome
        if rewritten:
            mirror.store_edges(rewritten)

    def _run(self, updates: Updates) -> tuple[list[int], list[int]]:
        """Returns the report, and the vertices whose stored edges change."""
        net, tally = self.topology.changing(), self._tally
        report: list[int] = []
        rewritten: list[int] = []
        first = 1
        while True:
            first, more, numbers, (covered, kept, visits) = repair_all(
                net, self._lifts, self._procedure, updates, first
            )
            report += more
            rewritten += numbers
            tally.covered += covered
            tally.kept += kept
            tally.edge_visits += visits
            if first == len(updates.rows):
                return report, rewritten
            net = self.topology.make_room()

    def _judge(self, increment: Increment) -> Outcome:
        steps, cause = increment[0], _cause(increment[0][0])
        before = undo.own_evidence(self.topology, ((step.record, step.old) for step in steps))
        report, rewritten = self._run(_updates([increment]))
        draft, labels = self._mirror.draft(steps, steps[-1].number, iter(report[1:]))
        undo.note(self.topology, draft, steps, cause.records, before)
        self._mirror.store_edges(rewritten)
        return self._mirror.close(draft, labels, str(steps[-1].number), cause)

    def _clear(self, increment: Increment) -> Outcome:
        """What `repair_all` does, with the earlier entities put back before the cover is repaired."""
        steps, cause, updates = increment[0], _cause(increment[0][0]), plain(_updates([increment]))
        undoing = undo.Undo(self.topology, self._graph, self._clustering, steps, cause.records)
        self.topology.changing()
        while not has_room_for(self.topology.plain, updates, 1, len(updates.rows)):
            self.topology.make_room()
        net, lifts, procedure, rewritten = (
            self.topology.plain,
            plain(self._lifts),
            self._procedure,
            list[int](),
        )
        changed = begin(net, lifts, procedure, updates, 1, len(updates.rows), rewritten)
        cover = by_seniority(net, find_cover(net, lifts, procedure.cover) + undoing.restore())
        if not undoing.is_exact:
            repair_cover(net, lifts, procedure, cover, changed, True, steps[0].number)
        outcome = self._close(steps, str(steps[-1].number), steps[-1].number, cause)
        self._mirror.store_edges(rewritten)
        return outcome

    def regroup(self, vertices: Iterable[int], occasion: str, number: int) -> Outcome:
        """Make a cluster of these vertices, but for those that may not be together, and repair nothing."""
        self.topology.changing()
        undo.gather(self.topology, dict.fromkeys(vertices, ""), is_stale=False, is_final=True)
        return self._close([], occasion, number, _SETTLED)

    def _close(self, steps: Sequence[Step], occasion: str, number: int, cause: Cause) -> Outcome:
        report: list[int] = []
        close(self.topology.plain, 0, report)
        return self._mirror.close(*self._mirror.draft(steps, number, iter(report[1:])), occasion, cause)

    def lower_prior(self, doublings: int, number: int) -> None:
        """Every edge is now worth less. The next settles look at the vertices that there are by now."""
        for name, value in (("prior", doublings), ("swept", 0), ("to sweep", number)):
            self._store.counts.put(name, value)

    @property
    def has_deferred(self) -> bool:
        return self._clustering.deferred_count > 0 or self._store.count("swept") < self._store.count(
            "to sweep"
        )

    def settle(self, number: int, time: datetime | None = None) -> Iterator[Outcome]:
        """Repair each deferred cluster as an increment of its own, with no filter and no cap."""
        self._sweep()
        clustering, mirror, last = self._clustering, self._mirror, ""
        while clustering.deferred_count:
            page = [id for id, _ in islice(clustering.deferred.scan(start=last), 1_000)]
            clustering.clusters.prefetch(page)
            listing, last = UpdateList(), page[-1] if page else ""
            for id in page:
                listing.add(SETTLE, number, 0, min(clustering.clusters[id].vertices))
                listing.end_increment()
            report = iter(self._run(listing.whole())[0])
            for id, kind in zip(page, report, strict=True):
                if kind != SKIPPED:
                    yield mirror.close(*mirror.draft([], number, report, time), f"{number} {id}", _SETTLED)
            self._store.trim()

    def _sweep(self) -> None:
        """Since the prior was lowered, defer each cluster that has an edge that is not beyond doubt."""
        first = self._store.count("swept")
        if first < (end := min(first + SWEEP, self._store.count("to sweep"))):
            self._store.counts.put("swept", end)
            lifts, clustering = self._lifts, self._clustering
            expect(5 * (end - first))
            found = defer_doubtful(
                self.topology.changing(), lifts, lifts.cost + _BEYOND_DOUBT, first + 1, end + 1
            )
            self._graph.vertices.prefetch(found)
            for id in (self._graph.vertices[vertex].cluster for vertex in found):
                clustering.clusters[id].stale = True
                clustering.clusters.touch(id)
                clustering.set_deferred(id, True)


def _updates(increments: Iterable[Increment]) -> Updates:
    listing = UpdateList()
    for steps, founds in increments:
        for step, found in zip(steps, founds, strict=True):
            old, new, profile, edges = step.old or 0, step.new or 0, step.profile, found.edges
            if not step.record:
                listing.add(HAUNT, step.number, old, 0, edges or b"")
            elif profile is None or edges is None:
                listing.add(KEEP, step.number, old, new)
            else:
                edges += pack_edges(dict.fromkeys(step.barred, BARRED)) if step.barred else b""
                marks = (
                    marks_of_sources(profile.clean_sources) + profile.marks
                    if profile.clean_sources
                    else profile.marks
                )
                listing.add(ADD if profile.stands_for else REPLACE, step.number, old, new, edges, marks)
            for group in found.revised:
                for vertex, within in group.items():
                    listing.add(
                        REVISE, step.number, 0, vertex, pack_edges(dict.fromkeys(group, NO_EDGE) | within)
                    )
        listing.end_increment()
    return listing.whole()


def _needs_the_network(steps: Sequence[Step]) -> bool:
    """Whether a claim may rename a cluster that the increment's report does not have."""
    claims = [step.claim for step in steps if step.claim]
    return bool(claims) and (len(steps) > 1 or steps[0].old is not None or len(claims[0].vertices) > 2)


def _cause(step: Step) -> Cause:
    return step.cause or Cause(
        "update" if step.old and step.new else "insert" if step.new else "delete", [step.record]
    )
