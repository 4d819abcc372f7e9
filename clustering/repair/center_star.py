"""Center, Merge-Center and Star (Nascimento 2017, 2.3.3): clusters grown around centres.

All three let a centre take all of its free neighbours at once. They differ in the order in which centres
are tried, and in whether clusters are joined. Copies count as if they had perfect edges to each other.
"""

from collections.abc import Callable, Iterable, Set
from typing import TypeAlias

from onefold.clustering.config.schema import Method
from onefold.clustering.repair.workspace import Workspace

# Each vertex's matches within the cover, the best first.
Neighbours: TypeAlias = dict[int, list[int]]


def center(space: Workspace, neighbours: Neighbours) -> list[set[int]]:
    """Scan the edges by falling weight; a free vertex that the scan meets becomes a centre."""
    return _grow(space, neighbours, _by_heaviest_edge(space, neighbours), join=False)


def merge_center(space: Workspace, neighbours: Neighbours) -> list[set[int]]:
    """Center, which also joins two clusters when a vertex is adjacent to both their centres."""
    return _grow(space, neighbours, _by_heaviest_edge(space, neighbours), join=True)


def star(space: Workspace, neighbours: Neighbours) -> list[set[int]]:
    """The free vertex of the highest degree becomes a centre."""
    order = sorted(neighbours, key=lambda vertex: (-space.weight((vertex, *neighbours[vertex])), vertex))
    return _grow(space, neighbours, order, join=False)


METHODS: dict[Method, Callable[[Workspace, Neighbours], list[set[int]]]] = {
    "center": center,
    "merge-center": merge_center,
    "star": star,
}


def recluster(space: Workspace, members: Set[int], method: Method) -> list[str]:
    """Cluster these vertices afresh, and return their clusters."""
    draft, vertices = space.draft, space.vertices
    neighbours = {}
    for vertex in members:
        edges = vertices[vertex].edges
        ranked = sorted((-edges[other], other) for other in space.matches(vertex) if other in members)
        neighbours[vertex] = [other for _, other in ranked]
    labels: dict[str, None] = {}
    for group in METHODS[method](space, neighbours):
        label = vertices[min(group)].cluster
        label = draft.open() if label in labels else label
        labels[label] = None
        for vertex in group:
            if vertices[vertex].cluster != label:
                draft.move(vertex, label)
    return list(labels)


def _by_heaviest_edge(space: Workspace, neighbours: Neighbours) -> list[int]:
    def rank(vertex: int) -> tuple[bool, bool, int, int]:
        row, near = space.vertices[vertex], neighbours[vertex]
        return row.weight == 1, not near, -row.edges[near[0]] if near else 0, vertex

    return sorted(neighbours, key=rank)


def _grow(space: Workspace, neighbours: Neighbours, centres: Iterable[int], *, join: bool) -> list[set[int]]:
    groups: dict[int, set[int]] = {}
    centre_of: dict[int, int] = {}
    for centre in centres:
        if centre in centre_of:
            continue
        group = groups[centre] = {centre}
        centre_of[centre] = centre
        for vertex in neighbours[centre]:
            if vertex not in centre_of:
                taken = {vertex}
            elif join and centre_of[vertex] != centre:
                taken = groups[centre_of[vertex]]
            else:
                continue
            if space.compatible(group, taken):
                groups.pop(centre_of.get(vertex, vertex), None)
                group |= taken
                centre_of.update(dict.fromkeys(taken, centre))
    return list(groups.values())
