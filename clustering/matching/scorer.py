"""What the engine asks of a way of scoring pairs."""

from typing import Protocol

from msgspec import Struct

from onefold.clustering.edges import Affinities
from onefold.clustering.kernels.arrays import Array, Text
from onefold.clustering.marks import Marks
from onefold.clustering.values.packing import Layout, Pair, Values


def probability(bits: float) -> float:
    """From log-odds."""
    return round(float(1 / (1 + 2 ** min(-bits, 100))), 6)


class Part(Struct, frozen=True):
    """One term of a score."""

    field: str  # or, in brackets, another term such as "(text)" or "(prior)"
    weight: int
    similarity: float | None = None  # None where a value is missing
    left: str = ""  # the normalised values; of lists, the two items that counted
    right: str = ""
    # As a person would weigh it. Relatives agree in much, so agreement has little `weight` against being one.
    evidence: int | None = None


class Scored(Struct, frozen=True):
    score: int  # the sum of the parts' weights
    parts: list[Part]
    verdict: str  # "match", "possible", "non-match" or "vetoed"
    veto: list[str] = []  # the fields of the veto or rule that the pair breaks
    rule: list[str] = []  # the fields of the rule that joins it
    probability: float | None = None  # that they are the same, if a model scored them
    relation: str | None = None  # such as "same household", if they are likeliest to be related


class Scorer(Protocol):
    """Threads may not share one."""

    scale: int  # a score divided by this is in bits, or a similarity
    threshold: int  # the least score that is a match
    floor: int  # the least that has an edge
    layout: Layout  # of the packed records that it takes

    def marks(self, values: Values) -> Marks: ...

    def find_edges(self, left: Text, right: Text, pairs: Array[Pair]) -> None:
        """Gives each pair its edge.

        An edge depends on the two records alone, and not on their order. A better match has a greater one.
        """

    def score(self, edge: int, doublings: int) -> int:
        """An edge's score, once the data has doubled so often since the model was learned."""

    def bits(self, score: int) -> float:
        """The log-odds that a pair with this score is the same."""

    def explain(self, a: Values, b: Values, doublings: int = 0) -> Scored: ...

    def affinities(self, doublings: int) -> Affinities: ...

    def matches_itself(self, values: Values, packed: bytes) -> bool:
        """Whether a copy of a record would match it, beyond doubt."""
