"""What an edge can hold besides a score, and how a vertex's edges are handed on and stored."""

import array
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.kernels.arrays import Int64, Row, joined, row

REPELS = -(10**9)  # the pair is related and not the same, or breaks a veto that is not firm
BINDS = 10**9  # a rule says that the pair is the same
BARRED = -2 * 10**9  # a firm veto or a judgement keeps the pair apart
NO_EDGE = BARRED - 1

# What those two are worth. A rule outweighs all that two entities can have against it.
REPULSION = -1.0
MUST_LINK = 1_000.0

Edges: TypeAlias = dict[int, int]  # by the vertex at the other end


@row
class PackedEdge(Row):
    vertex: Int64
    edge: Int64


EDGE_BYTES = 16


def pack_edges(edges: Mapping[int, int]) -> bytes:
    return array.array("q", [number for item in edges.items() for number in item]).tobytes()


def is_joining(edge: Any, least_match: int) -> Any:
    """Whether the two ends of an edge, or of each in an array, must be on one repair shard."""
    return (edge >= least_match) | (edge == BARRED)


def joined_by(packed: Sequence[bytes], least_match: int) -> list[list[int]]:
    """For each vertex's edges, the far ends of those that are joining."""
    edges = joined(PackedEdge, packed)
    (kept,) = is_joining(edges["edge"], least_match).nonzero()
    ends = kept.searchsorted(np.cumsum([0, *map(len, packed)]) // EDGE_BYTES).tolist()
    vertices = edges["vertex"][kept].tolist()
    return [vertices[start:end] for start, end in pairwise(ends)]


def unpack_edges(packed: bytes) -> Edges:
    numbers = array.array("q", packed)
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


class Affinities(NamedTuple):
    """What it is worth to have a pair in one entity: up to 0.5 for a match, and else below 0.

    An edge's score is what stands above its lowest `gap_bits`, less the one of `drops` that those give.
    """

    by_score: NDArray[np.float64]  # a score past either end takes the value there
    lowest: int  # the first one's score
    gap_bits: int = 0
    drops: Sequence[int] = (0,)

    @property
    def least_match(self) -> int:
        """The least edge that is a match while nothing has dropped."""
        return (self.lowest + int(np.searchsorted(self.by_score, 0, side="right"))) << self.gap_bits
