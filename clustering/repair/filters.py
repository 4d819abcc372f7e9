"""Coverage filters: which of a cover's clusters Greedy looks at now (Nascimento 2017, C.4).

The thesis rounds the share down and takes no single records, which on a stream often selects nothing.
Here the share is rounded up, single records rank last, and what is left out is deferred, not dropped.
"""

import math
from collections.abc import Callable
from typing import NamedTuple
from zlib import crc32

from onefold.clustering.config.schema import Filter
from onefold.clustering.repair.affinity import UNIT
from onefold.clustering.repair.workspace import Workspace


class Shape(NamedTuple):
    """A cluster's edges, summed over pairs of records. A pair's `sim` is its affinity plus 0.5."""

    pairs: int
    inner_edges: int
    inner_sim: int
    outer_edges: int
    outer_sim: int
    neighbours: int


# The higher, the sooner. Sums over a cluster's vertices meet each inner edge twice.
_URGENCY: dict[Filter, Callable[[Shape], float]] = {
    "least-cohesive": lambda shape: shape.pairs * UNIT - shape.inner_sim,  # Eq. C.4
    "max-degree": lambda shape: shape.outer_edges - 2 * shape.inner_edges,  # Eq. C.5
    "most-neighbours": lambda shape: shape.neighbours,  # Eq. C.6
    "min-connectivity": lambda shape: -shape.inner_sim / shape.pairs,  # Eq. C.7
    "max-weight": lambda shape: shape.outer_sim - shape.inner_sim,  # Eq. C.8
}


def select(space: Workspace, cover: list[str], filter: Filter, share: float) -> list[str]:
    """The most urgent `share` of the cover, most urgent first."""
    draft = space.draft

    def urgency(label: str) -> float:
        cluster = draft.cluster(label)
        if cluster.size < 2:
            return -math.inf
        if filter == "random":
            return crc32(f"{draft.number} {label}".encode())
        return _URGENCY[filter](_shape(space, label)) if space.afford(cluster.vertices) else -math.inf

    return sorted(cover, key=urgency, reverse=True)[: math.ceil(share * len(cover))]


def _shape(space: Workspace, label: str) -> Shape:
    vertices, lifts, cluster = space.vertices, space.lifts, space.draft.cluster(label)
    inner_edges = inner_sim = outer_edges = outer_sim = 0
    neighbours = set()
    for vertex in cluster.vertices:
        row = vertices[vertex]
        copies = math.comb(row.weight, 2)
        inner_edges += copies
        inner_sim += copies * UNIT
        for other, score in row.edges.items():
            far = vertices[other]
            pairs = row.weight * far.weight
            sim = pairs * (lifts[score] - lifts.cost + UNIT // 2)
            if far.cluster != label:
                outer_edges += pairs
                outer_sim += sim
                neighbours.add(far.cluster)
            elif vertex < other:
                inner_edges += pairs
                inner_sim += sim
    return Shape(
        math.comb(cluster.weight, 2), inner_edges, inner_sim, outer_edges, outer_sim, len(neighbours)
    )
