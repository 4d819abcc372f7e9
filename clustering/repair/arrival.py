"""Greedy's answer to the commonest change, a new record, from the edges that it can have upset.

Before it, no merge, split or move gained. A new vertex only strengthens the hold on the members that it
matches, so those need no second look. That leaves the members that it does not match, and the outsiders
that it does. If none of them would move, the increment is done here; else it is left to the full repair.
"""

from collections.abc import Callable

from onefold.clustering.repair.affinity import Lifts
from onefold.clustering.repair.clusters import Cluster, Clustering
from onefold.clustering.repair.graph import MAX_WEIGHT, Graph
from onefold.clustering.steps import Edges, Outcome, Step, Tally


class Arrivals:
    def __init__(
        self,
        graph: Graph,
        clustering: Clustering,
        new_id: Callable[[str, str], str],
        lifts: Lifts,
        allowance: int,
        tally: Tally,
    ) -> None:
        self._graph = graph
        self._vertices = graph.vertices
        self._clustering, self._new_id = clustering, new_id
        self._clusters = clustering.clusters
        self._lifts = lifts
        self._tally = tally
        self._last_visit = tally.edge_visits + allowance

    def copy(self, record: str, vertex: int) -> Outcome | None:
        """None, with nothing changed, if the full repair is needed. A copy pulls as a new vertex would."""
        row = self._vertices[vertex]
        id, home, weight = row.cluster, self._clusters[row.cluster], row.weight
        if weight < MAX_WEIGHT and (
            row.barred or row.marks or self._upsets(home, id, row.edges, self._links(row.edges), vertex)
        ):
            return None
        self._graph.add_record(vertex, record)
        home.size, home.weight = home.size + 1, home.weight + row.weight - weight
        self._clusters.touch(id)
        return Outcome([(record, id)], [id])

    def vertex(self, step: Step, sources: tuple[str, ...], edges: Edges) -> Outcome | None:
        """Likewise."""
        if None in edges.values():
            return None
        scores: dict[int, int] = edges  # type: ignore[assignment]
        lifts, clusters = self._lifts, self._clusters
        self._vertices.prefetch(scores)
        links = self._links(scores)
        drawing = {id: clusters[id] for id, lift in links.items() if lift > lifts.cost}
        homes = [id for id, cluster in drawing.items() if links[id] > lifts.joining_cost(1, cluster.weight)]
        if len(homes) > 1 or (sources and any(self._holds(sources, cluster) for cluster in drawing.values())):
            return None
        id = homes[0] if homes else self._new_id(str(step.number), step.record)
        home = drawing.pop(id) if homes else Cluster(step.number)
        if self._upsets(home, id, scores, links, step.number):
            return None
        self._graph.attach(step.number, step.record, id, sources, scores)
        self._clustering.admit(id, home, step.number)
        self._tally.covered += 1 + len(drawing)
        self._tally.kept += 1 + len(drawing)
        return Outcome([(step.record, id)], [id])

    def _upsets(
        self, home: Cluster, id: str, scores: dict[int, int], links: dict[str, int], vertex: int
    ) -> bool:
        """Whether anything might gain, once a record with these edges is added to a cluster."""
        return (
            home.stale
            or self._is_spent()
            or self._tempts_a_merge(home, links, id)
            or self._draws_an_outsider(home, scores, id)
            or self._loosens_a_member(home, scores, id, vertex)
        )

    def _links(self, edges: dict[int, int]) -> dict[str, int]:
        self._tally.edge_visits += len(edges)
        return self._lifts.to_clusters(edges, self._vertices)

    def _is_spent(self) -> bool:
        return self._tally.edge_visits > self._last_visit

    def _holds(self, sources: tuple[str, ...], cluster: Cluster) -> bool:
        return any(s in self._vertices[member].clean_sources for s in sources for member in cluster.vertices)

    def _tempts_a_merge(self, home: Cluster, links: dict[str, int], id: str) -> bool:
        """The vertex is drawn to no other cluster by itself, but large ones cost less for each member."""
        joining_cost, weight = self._lifts.joining_cost, home.weight
        for other, lift in links.items():
            if other != id and lift > 0:
                far = self._clusters[other].weight
                if lift > joining_cost(weight + 1, far) - joining_cost(weight, far):
                    return True
        return False

    def _draws_an_outsider(self, home: Cluster, scores: dict[int, int], id: str) -> bool:
        lifts = self._lifts
        for other in sorted(scores.keys() - home.vertices):
            if lifts[score := scores[other]] > lifts.cost:
                row = self._vertices[other]
                could_displace = row.clean_sources or row.marks or not home.vertices.isdisjoint(row.barred)
                if could_displace or self._is_spent():
                    return True
                links, weight = self._links(row.edges), row.weight
                pull = weight * (links.get(id, 0) + lifts[score]) - lifts.joining_cost(
                    weight, home.weight + 1
                )
                rest = self._clusters[row.cluster].weight - weight
                if pull > weight * links.get(row.cluster, 0) - lifts.joining_cost(weight, rest):
                    return True
        return False

    def _loosens_a_member(self, home: Cluster, scores: dict[int, int], id: str, vertex: int) -> bool:
        """Whether a member that the vertex does not match would leave, or all of them together would."""
        lifts, vertices, joining_cost = self._lifts, self._vertices, self._lifts.joining_cost
        if home.weight < lifts.limit + MAX_WEIGHT:
            loose = {v for v in home.vertices if v not in scores or lifts[scores[v]] < lifts.cost} - {vertex}
        else:  # one more pair with no edge costs nothing
            loose = {v for v, score in scores.items() if lifts[score] < 0 and v in home.vertices}
        tie = loose_weight = 0
        for member in sorted(loose):
            row = vertices[member]
            could_be_displaced = row.barred or row.clean_sources or row.marks
            if could_be_displaced or self._is_spent():
                return True
            links, weight = self._links(row.edges), row.weight
            lift = links.pop(id, 0) + (lifts[scores[member]] if member in scores else 0)
            hold = weight * lift - joining_cost(weight, home.weight + 1 - weight)
            if hold < 0:
                return True
            for other, pull in links.items():
                if weight * (pull - lifts.cost) > hold and (
                    weight * pull - joining_cost(weight, self._clusters[other].weight) > hold
                ):
                    return True
            inner = sum(lifts[row.edges[v]] * vertices[v].weight for v in loose.intersection(row.edges))
            tie += weight * (lift - inner)
            loose_weight += weight
        return tie < joining_cost(loose_weight, home.weight + 1 - loose_weight)
