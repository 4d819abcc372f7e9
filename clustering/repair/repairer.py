"""The repair step: the thesis's CFG (Nascimento 2017, Algorithm 15).

Update the graph, take the cover, cluster it afresh if the method says so, filter it, run Greedy.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Protocol

from onefold.clustering.config.schema import Repair
from onefold.clustering.repair import filters, undo
from onefold.clustering.repair.affinity import UNIT, Lifts
from onefold.clustering.repair.arrival import Arrivals
from onefold.clustering.repair.center_star import recluster
from onefold.clustering.repair.clusters import Clustering
from onefold.clustering.repair.covers import Disturbance
from onefold.clustering.repair.draft import Draft
from onefold.clustering.repair.graph import Graph
from onefold.clustering.repair.greedy import Greedy
from onefold.clustering.repair.workspace import Workspace
from onefold.clustering.steps import Cause, Edges, Found, Outcome, Step, Tally, add_edges

_BEYOND_DOUBT = 0.45 * UNIT


class Namer(Protocol):
    """Gives clusters their ids. Repair itself knows only labels."""

    def new_id(self, occasion: str, smallest_member: str) -> str: ...

    def close(self, draft: Draft, occasion: str, cause: Cause, tally: Tally) -> Outcome: ...


class Repairer:
    def __init__(
        self,
        config: Repair,
        affinity: Callable[[int, int], float],
        graph: Graph,
        clustering: Clustering,
        namer: Namer,
        tally: Tally,
    ) -> None:
        self._config = config
        self._graph, self._clustering, self._namer, self._store = graph, clustering, namer, clustering.store
        self._tally = tally
        self._affinity = affinity
        self._lifts: dict[int, Lifts] = {}
        self._uses_greedy = config.method == "greedy" or config.refine
        self._has_short_way = (config.method, config.cover) == ("greedy", "direct")

    def repair(self, increment: Sequence[tuple[Step, Found]]) -> Outcome:
        if len(increment) == 1 and (outcome := self._arrive(*increment[0])):
            return outcome
        number = increment[-1][0].number
        if doublings := max(step.doublings for step, _ in increment):
            self.lower_prior(doublings)
        space = self.workspace(number, self._config.max_work * len(increment))
        disturbance = Disturbance(space)
        steps = [step for step, _ in increment]
        cause, changed = _cause(steps[0]), set[int]()
        is_verdict = cause.op in ("same", "different")
        before = undo.own_evidence(space, ((step.record, step.old) for step in steps)) if is_verdict else b""
        undoing = undo.Undo(space, steps, cause.records) if cause.op == "clear" else None
        for step, found in increment:
            self._update_graph(space.draft, disturbance, step, found.edges)
            if found.edges is not None and step.new is not None:
                changed.add(step.new)
            for group in found.revised:
                self._revise(disturbance, group)
                changed.update(group)
        live = sorted(vertex for vertex in changed if space.vertices.find(vertex))
        cover = disturbance.cover(self._config.cover)
        if undoing:
            cover = [
                label for label in sorted({*cover, *undoing.restore()}) if space.draft.cluster(label).size
            ]
        if not (undoing and undoing.is_exact):
            self._recluster(space, cover, live, may_filter=True)
        if is_verdict:
            undo.note(space, steps, cause.records, before)
        return self._close(space, str(number), cause)

    def _arrive(self, step: Step, found: Found) -> Outcome | None:
        """The short way, for an insert that upsets nothing."""
        if (
            not self._has_short_way
            or step.old
            or not step.new
            or step.doublings
            or step.cause
            or (step.profile and step.profile.marks)
            or found.revised
        ):
            return None
        arrivals = Arrivals(
            self._graph,
            self._clustering,
            self._namer.new_id,
            self._current_lifts(),
            self._config.max_work,
            self._tally,
        )
        if step.profile is None:
            return arrivals.copy(step.record, step.new)
        return arrivals.vertex(step, step.profile.clean_sources, found.edges or {})

    def settle(self, number: int) -> Iterator[Outcome]:
        """Repair each deferred cluster as an increment of its own, with no filter and no cap."""
        clustering = self._clustering
        last = ""
        while clustering.deferred_count:
            page = [id for id, _ in islice(clustering.deferred.scan(start=last), 1_000)]
            for last in page:
                if clustering.deferred.find(last):
                    space = self.workspace(number, math.inf)
                    disturbance = Disturbance(space)
                    for vertex in clustering.clusters[last].vertices:
                        disturbance.grown(vertex)
                    self._recluster(space, disturbance.cover(self._config.cover), [], may_filter=False)
                    yield self._close(space, f"{number} {last}", Cause("settle", []))
            self._store.trim()

    def workspace(self, number: int, allowance: float) -> Workspace:
        return Workspace(Draft(self._graph, self._clustering, number), self._current_lifts(), allowance)

    def _current_lifts(self) -> Lifts:
        doublings = self._store.count("prior")
        if doublings not in self._lifts:
            affinity = self._affinity
            self._lifts[doublings] = Lifts(
                lambda score: affinity(score, doublings),
                self._config.no_edge_cost,
                self._config.no_edge_limit,
            )
        return self._lifts[doublings]

    def lower_prior(self, doublings: int) -> None:
        """Every edge is now worth less, so defer each cluster that has one that is not beyond doubt."""
        self._store.counts.put("prior", doublings)
        lifts, vertices, clustering = self._current_lifts(), self._graph.vertices, self._clustering
        certain = lifts.cost + _BEYOND_DOUBT
        for id, cluster in clustering.clusters.scan():
            members = cluster.vertices
            if len(members) > 1 and not cluster.stale:
                inner = (s for v in members for other, s in vertices[v].edges.items() if other in members)
                if any(lifts[score] < certain for score in inner):
                    clustering.clusters[id].stale = True
                    clustering.clusters.touch(id)
                    clustering.set_deferred(id, True)
                vertices.trim()

    def _revise(self, disturbance: Disturbance, group: dict[int, Edges]) -> None:
        for vertex, within in group.items():
            old = self._graph.edges(vertex)
            new = {other: score for other, score in old.items() if other not in group} | within
            disturbance.rescored(vertex, old, new)
            self._graph.connect(vertex, new)

    def _update_graph(self, draft: Draft, disturbance: Disturbance, step: Step, edges: Edges | None) -> None:
        old, new = step.old, step.new
        if new is not None and step.profile is not None and new == step.number:
            draft.add_vertex(new, step.profile)
        if (
            new is not None
            and step.profile is not None
            and step.profile.marks != self._graph.vertices[new].marks
        ):
            self._graph.vertices[new].marks = step.profile.marks
            self._graph.vertices.touch(new)
            disturbance.grown(new)
        draft.move_record(step.record, old, new)
        if old is not None and old != new:
            disturbance.shrunk(old)
            if not self._graph.vertices[old].size:
                self._graph.connect(old, {})
                draft.remove_vertex(old)
        if new is not None and edges is not None:
            if step.profile and step.profile.stands_for:
                edges = add_edges(
                    self._graph.edges(new), [*edges.items(), *dict.fromkeys(step.barred).items()]
                )
            if old == new:
                disturbance.rescored(new, self._graph.edges(new), edges)
            self._graph.connect(new, edges)
        if new is not None and new != old:
            disturbance.grown(new)

    def _recluster(self, space: Workspace, cover: list[str], changed: list[int], *, may_filter: bool) -> None:
        config, draft, greedy = self._config, space.draft, Greedy(space)
        for vertex in changed:  # an update can bar a vertex from its own cluster
            if space.rivals(vertex, draft.cluster(space.vertices[vertex].cluster).vertices):
                cover.append(draft.open())
                draft.move(vertex, cover[-1])
        for label in cover:
            draft.edit(label).stale = True

        if config.method != "greedy" and space.afford(
            members := {vertex for label in cover for vertex in draft.cluster(label).vertices}
        ):
            cover = recluster(space, members, config.method)
            for label in cover:
                draft.edit(label).stale = config.refine
        else:  # whatever is filtered out or cut off, the changed records themselves find their place
            cover += [label for vertex in changed for label in greedy.place(vertex)]
            cover = [label for label in dict.fromkeys(cover) if draft.cluster(label).size]

        self._tally.covered += len(cover)
        if self._uses_greedy:
            over_budget = sum(len(draft.cluster(label).vertices) for label in cover) > config.budget
            if may_filter and over_budget and config.filter != "none":
                cover = filters.select(space, cover, config.filter, config.share)
            greedy.run(cover)
        self._tally.kept += len(cover)

    def _close(self, space: Workspace, occasion: str, cause: Cause) -> Outcome:
        self._tally.edge_visits += space.visits
        return self._namer.close(space.draft, occasion, cause, self._tally)


def _cause(step: Step) -> Cause:
    return step.cause or Cause(
        "update" if step.old and step.new else "insert" if step.new else "delete", [step.record]
    )
