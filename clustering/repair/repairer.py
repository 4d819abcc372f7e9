"""The repair step: the thesis's CFG (Nascimento 2017, Algorithm 15).

Update the graph, take the cover, cluster it afresh if the method says so, filter it, run Greedy.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from clustering.config.schema import Repair
from clustering.entities.directory import Directory
from clustering.entities.draft import Draft
from clustering.graph.similarity import Graph
from clustering.repair import filters
from clustering.repair.affinity import Lifts
from clustering.repair.center_star import recluster
from clustering.repair.covers import Disturbance
from clustering.repair.greedy import Greedy
from clustering.repair.workspace import Workspace
from clustering.steps import Edges, Outcome, Step, Tally
from clustering.storage.store import Store


class Repairer:
    def __init__(self, config: Repair, affinity: Callable[[int], float], store: Store, tally: Tally) -> None:
        self._config = config
        self._store = store
        self._tally = tally
        self._lifts = Lifts(affinity, config.no_edge_cost)
        self._uses_greedy = config.method == "greedy" or config.refine
        self.graph = Graph(store)
        self.directory = Directory(store, self.graph)

    def repair(self, increment: Sequence[tuple[Step, Edges | None]]) -> Outcome:
        number = increment[-1][0].number
        space = self._workspace(number, self._config.max_work * len(increment))
        disturbance = Disturbance(space)
        for step, edges in increment:
            self._update_graph(space.draft, disturbance, step, edges)
        changed = {step.new for step, edges in increment if edges is not None}
        live = sorted(v for v in changed if v is not None and space.vertices.find(v))
        self._cfg(space, disturbance.cover(self._config.cover), live, may_filter=True)
        return self._close(space, str(number))

    def settle(self, number: int) -> Iterator[Outcome]:
        """Repair each deferred cluster as an increment of its own, with no filter and no cap."""
        directory = self.directory
        last = ""
        while directory.deferred_count:
            page = [id for id, _ in islice(directory.deferred.scan(start=last), 1_000)]
            for last in page:
                if directory.deferred.find(last):
                    space = self._workspace(number, math.inf)
                    disturbance = Disturbance(space)
                    for vertex in directory.clusters[last].vertices:
                        disturbance.grown(vertex)
                    self._cfg(space, disturbance.cover(self._config.cover), [], may_filter=False)
                    yield self._close(space, f"{number} {last}")
            self._store.trim()

    def _workspace(self, number: int, allowance: float) -> Workspace:
        return Workspace(Draft(self.graph, self.directory, number), self._lifts, allowance)

    def _update_graph(self, draft: Draft, disturbance: Disturbance, step: Step, edges: Edges | None) -> None:
        old, new = step.old, step.new
        if new is not None and new != old and step.profile is not None:
            draft.add_vertex(new, step.profile.clean_source)
        draft.move_record(step.record, old, new)
        if old is not None and old != new:
            disturbance.shrunk(old)
            if step.vacated:
                self.graph.connect(old, {})
                draft.remove_vertex(old)
        if new is not None and edges is not None:
            if old == new:
                disturbance.rescored(new, self.graph.edges(new), edges)
            self.graph.connect(new, edges)
        if new is not None and new != old:
            disturbance.grown(new)

    def _cfg(self, space: Workspace, cover: list[str], changed: list[int], *, may_filter: bool) -> None:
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

    def _close(self, space: Workspace, occasion: str) -> Outcome:
        self._tally.edge_visits += space.visits
        return space.draft.close(occasion, self._tally)
