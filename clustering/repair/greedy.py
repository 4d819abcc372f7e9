"""Greedy and Q-Greedy (Nascimento 2017, Algorithms 1 and 5, Appendix B).

Take a cluster from the queue; try Merge, else Split, else Move; queue what changed. Only strict gains
are accepted, so it ends. It departs from the thesis in four ways:

- Of several gains it takes the best, not the first, so that the order of a set never matters. The best move
  is the one to the strongest match, even at a smaller gain, so that clean sources pair up best first.
- Split keeps growing the new part through losses and cuts where the gain was best. The thesis stops at the
  first loss, and so cannot part two tight groups once the bridge between them is gone.
- Move also tries to hand over a whole part, none of whose vertices would go alone. Without that, the result
  depends much more on the order of arrival.
- A vertex may move into a cluster by pushing out the members that it may not be with.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from onefold.clustering.repair.workspace import Workspace


class Move(NamedTuple):
    pull: int  # the affinity that the vertex will have where it goes
    gain: int
    vertex: int
    target: str  # "" for a cluster of its own
    displaced: list[int]


class Greedy:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._draft = space.draft
        self._vertices = space.vertices
        self._cost = space.lifts.cost
        self._joining_cost = space.lifts.joining_cost

    def place(self, vertex: int) -> list[str]:
        """Move one vertex to where it fits best, whatever the cap. Returns the clusters that changed."""
        self._space.visits += len(self._vertices[vertex].edges)
        links = self._space.links(vertex)
        moves = self._moves(vertex, links, links)
        moves.append(Move(0, -self._hold(vertex, links), vertex, "", []))
        return self._make(moves)

    def run(self, labels: Iterable[str]) -> None:
        """Repair until nothing gains. A cluster that the cap on work does not allow stays stale."""
        draft = self._draft
        queue = deque(labels)
        while queue:
            label = queue.popleft()
            cluster = draft.cluster(label)
            if cluster.stale and cluster.size and self._space.afford(cluster.vertices):
                links = {vertex: self._space.links(vertex) for vertex in cluster.vertices}
                # A lone vertex's merges are all moves, and as moves they may push out a rival.
                changed = [] if len(links) == 1 else self._merge(label, links) or self._split(label, links)
                changed = changed or self._move(label, links) or self._move_part(label, links)
                draft.edit(label).stale = bool(changed)
                queue.extend(changed)

    def _merge(self, label: str, links: dict[int, dict[str, int]]) -> list[str]:
        draft = self._draft
        lifts: dict[str, int] = defaultdict(int)
        for vertex, linked in links.items():
            weight = self._vertices[vertex].weight
            for other, lift in linked.items():
                lifts[other] += weight * lift
        lifts.pop(label, None)
        cluster = draft.cluster(label)
        least = self._joining_cost(cluster.weight, 1)
        gains = [
            (lift - self._joining_cost(cluster.weight, draft.cluster(other).weight), other)
            for other, lift in lifts.items()
            if lift > least
        ]
        for gain, other in sorted(gains, reverse=True):
            neighbour = draft.cluster(other)
            if gain > 0 and self._space.compatible(cluster.vertices, neighbour.vertices):
                absorbed, kept = (cluster, other) if cluster.size <= neighbour.size else (neighbour, label)
                for vertex in list(absorbed.vertices):
                    draft.move(vertex, kept)
                return [kept]
        return []

    def _split(self, label: str, links: dict[int, dict[str, int]]) -> list[str]:
        loosest = min(links, key=lambda v: (self._hold(v, links[v]) / self._vertices[v].weight, v))
        return self._cut(label, links, loosest, "")

    def _move_part(self, label: str, links: dict[int, dict[str, int]]) -> list[str]:
        """Hand a part to the neighbour that one of its vertices is most drawn to."""
        drawn = [
            (lift - self._joining_cost(1, self._draft.cluster(other).weight), other, vertex)
            for vertex, linked in links.items()
            for other, lift in linked.items()
            if lift > self._cost and other != label
        ]
        if len(links) < 3 or not drawn or max(drawn)[0] <= 0:
            return []
        _, target, vertex = max(drawn)
        return self._cut(label, links, vertex, target)

    def _cut(self, label: str, links: dict[int, dict[str, int]], start: int, target: str) -> list[str]:
        """Grow a part from a vertex, always adding the one that matches it best, and cut where that gains
        most. The part goes to the target, or with none becomes a cluster."""
        draft, vertices, lifts, cost = self._draft, self._vertices, self._space.lifts, self._cost
        whole, receiving = draft.cluster(label).weight, draft.cluster(target).weight if target else 0
        lift_to_part, matched = dict.fromkeys(links, 0), dict.fromkeys(links, 0)
        frontier = [(0, start)]
        part: list[int] = []
        weight = lift_gained = best_gain = best_length = 0
        while frontier and len(lift_to_part) > 1:
            _, vertex = heapq.heappop(frontier)
            if vertex not in lift_to_part:
                continue
            row, linked = vertices[vertex], links[vertex]
            lift_gained += row.weight * (
                linked.get(target, 0) - linked.get(label, 0) + 2 * lift_to_part.pop(vertex)
            )
            weight += row.weight
            part.append(vertex)
            gain = (
                lift_gained
                + self._joining_cost(weight, whole - weight)
                - self._joining_cost(weight, receiving)
            )
            if gain > best_gain:
                best_gain, best_length = gain, len(part)
            for other in row.edges.keys() & lift_to_part.keys():
                lift = lifts[row.edges[other]]
                lift_to_part[other] += lift * row.weight
                if lift > cost:
                    matched[other] -= (lift - cost) * row.weight
                    heapq.heappush(frontier, (matched[other], other))
        leaving = set(part[:best_length])
        if not leaving or (target and not self._space.compatible(leaving, draft.cluster(target).vertices)):
            return []
        target = target or draft.open()
        for vertex in leaving:
            draft.move(vertex, target)
        return [label, target]

    def _move(self, label: str, links: dict[int, dict[str, int]]) -> list[str]:
        vertices, lifts, cluster = self._vertices, self._space.lifts, self._draft.cluster(label)
        moves = []
        pulls: dict[int, int] = defaultdict(int)
        for vertex, linked in links.items():
            if len(linked) > 1 or (linked and label not in linked):
                moves += self._moves(vertex, linked, linked)
                row = vertices[vertex]
                for other in row.edges.keys() - cluster.vertices:
                    pulls[other] += lifts[row.edges[other]] * row.weight
        for outsider, lift in pulls.items():
            # An outsider that is not drawn here can only gain if its own cluster is stale, and is seen there.
            if lift > self._cost:
                staying = cluster.weight - self._space.weight(self._space.rivals(outsider, cluster.vertices))
                row = vertices[outsider]
                if row.weight * lift > self._joining_cost(row.weight, staying):
                    self._space.visits += len(row.edges)
                    moves += self._moves(outsider, self._space.links(outsider), [label])
        return self._make(moves)

    def _hold(self, vertex: int, links: dict[str, int]) -> int:
        """The affinity between a vertex and the rest of its cluster."""
        row = self._vertices[vertex]
        rest = self._draft.cluster(row.cluster).weight - row.weight
        return row.weight * links.get(row.cluster, 0) - self._joining_cost(row.weight, rest)

    def _moves(self, vertex: int, links: dict[str, int], targets: Iterable[str]) -> list[Move]:
        row, hold = self._vertices[vertex], self._hold(vertex, links)
        moves = []
        for target in targets:
            if target != row.cluster and row.weight * (links[target] - self._cost) > hold:
                cluster = self._draft.cluster(target)
                rivals = self._space.rivals(vertex, cluster.vertices)
                staying = cluster.weight - self._space.weight(rivals)
                pull = row.weight * links[target] - self._joining_cost(row.weight, staying)
                if pull > hold:
                    gain = pull - hold - self._tie(rivals, target, staying)
                    moves.append(Move(pull, gain, vertex, target, rivals))
        return moves

    def _tie(self, leaving: list[int], label: str, staying: int) -> int:
        """The affinity between some of a cluster's vertices and the others."""
        vertices, lifts = self._vertices, self._space.lifts
        lift = sum(
            lifts[score] * vertices[vertex].weight * vertices[other].weight
            for vertex in leaving
            for other, score in vertices[vertex].edges.items()
            if vertices[other].cluster == label and other not in leaving
        )
        return lift - self._joining_cost(self._space.weight(leaving), staying)

    def _make(self, moves: list[Move]) -> list[str]:
        move = max((move for move in moves if move.gain > 0), default=None)
        if move is None:
            return []
        draft = self._draft
        changed = [self._vertices[move.vertex].cluster, move.target or draft.open()]
        draft.move(move.vertex, changed[1])
        if move.displaced:
            changed.append(draft.open())
            for rival in move.displaced:
                draft.move(rival, changed[2])
        return changed
