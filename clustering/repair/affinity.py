"""The penalty of a clustering (Nascimento 2017, Eq. 2.2), turned into gains that need only edges and sizes.

The thesis charges `1 - sim` for a pair inside a cluster and `sim` for a pair across, so joining a pair
gains in proportion to `sim - 0.5`: its affinity. A pair with no edge has the affinity `-cost`, where the
thesis has 0.5. An edge's *lift* is its affinity plus that cost, so the affinity between two sets is the
lift of the edges between them, less the cost times the product of their sizes. All of it is in integers,
so that strict gains end, and end the same way on every machine.

Comparisons are capped, so in a large entity most pairs have no edge only because they were never compared.
Each record therefore pays the cost for at most `limit` others.
"""

from collections.abc import Callable, Mapping
from math import comb

from onefold.clustering.repair.graph import Vertex

UNIT = 100_000


class Lifts(dict[int, int]):
    """The lift of each raw score. An edge is a match if its lift is above `cost`."""

    def __init__(self, affinity: Callable[[int], float], no_edge_cost: float, limit: int) -> None:
        self._affinity = affinity
        self.cost = round(no_edge_cost * UNIT)
        self.limit = limit

    def joining_cost(self, a: int, b: int) -> int:
        """The lift that it takes to join two sets of these weights."""
        if a + b <= self.limit:
            return self.cost * a * b
        whole, first, second = (comb(max(weight - self.limit, 0), 2) for weight in (a + b, a, b))
        return self.cost * (a * b - whole + first + second)

    def to_clusters(self, edges: dict[int, int], vertices: Mapping[int, Vertex]) -> dict[str, int]:
        """The lift from one record with these edges to each cluster that they reach."""
        links: dict[str, int] = {}
        for other, score in edges.items():
            row = vertices[other]
            cluster = row.cluster
            if cluster in links:
                links[cluster] += self[score] * row.weight
            else:
                links[cluster] = self[score] * row.weight
        return links

    def __missing__(self, score: int) -> int:
        affinity = self._affinity(score)
        # Never 0, so that parts with no match between them always gain by a split.
        rounded = round(affinity * UNIT) or (1 if affinity > 0 else -1)
        lift = self[score] = rounded + self.cost
        return lift
