"""What the engine asks of a way of scoring pairs."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from onefold.clustering.steps import Profile

# The edge of a pair that is related and not the same, or breaks a veto that is not firm; and its worth.
REPELS = -(10**9)
REPULSION = -1.0
# The edge of a pair that a rule says is the same. It outweighs all that two entities can have against it.
BINDS = 10**9
MUST_LINK = 1_000.0


class Part(Struct, frozen=True):
    """One term of a score."""

    field: str  # or, in brackets, another term such as "(text)" or "(prior)"
    weight: int
    similarity: float | None = None  # None where a value is missing
    left: str = ""  # the normalised values; of lists, the two items that counted
    right: str = ""


class Scored(Struct, frozen=True):
    score: int  # the sum of the parts' weights
    parts: list[Part]
    verdict: str  # "match", "possible", "non-match" or "vetoed"
    veto: list[str] = []  # the fields of the veto or rule that the pair breaks
    rule: list[str] = []  # the fields of the rule that joins it
    probability: float | None = None  # that they are the same, if a model scored them
    relation: str | None = None  # such as "same household", if they are likeliest to be related


class Scorer(Protocol):
    scale: int  # a score divided by this is in bits, or a similarity
    threshold: int  # the least score that is a match

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        """For each row of normalised values, the vector that its profile needs."""

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        """For each of `others` that has an edge: its index and the edge, None if a firm veto bars it.

        An edge depends on the two profiles alone, and not on their order. A better match has a greater one.
        """

    def score(self, edge: int, doublings: int) -> int:
        """An edge's score, once the data has doubled so often since the model was learned."""

    def explain(self, a: Profile, b: Profile, doublings: int = 0) -> Scored: ...

    def affinity(self, edge: int, doublings: int) -> float:
        """What it is worth to have the pair in one entity: up to 0.5 for a match, else below 0."""

    def matches_itself(self, profile: Profile) -> bool:
        """Whether two records with this profile would match, beyond doubt."""
