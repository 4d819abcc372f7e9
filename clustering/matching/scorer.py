"""What the engine asks of a way of scoring pairs."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from clustering.steps import Profile

# The score of an edge whose pair breaks a veto that is not firm, and what such an edge is worth.
REPELS = -(10**9)
REPULSION = -1.0


class Part(Struct, frozen=True):
    """One term of a score."""

    field: str  # or, in brackets, another term such as "(text)" or "(prior)"
    weight: int
    similarity: float | None = None  # None where a value is missing
    left: str = ""  # the normalised values; of lists, the two items that counted
    right: str = ""


class Explanation(Struct, frozen=True):
    score: int  # the sum of the parts' weights
    parts: list[Part]
    verdict: str  # "match", "possible", "non-match" or "vetoed"
    veto: list[str] = []  # the fields of the veto that the pair breaks


class Scorer(Protocol):
    scale: int  # a score divided by this is in bits, or a similarity

    def threshold(self, doublings: int) -> int:
        """The least score that is a match."""

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        """For each row of normalised values, the vector that its profile needs."""

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        """For each of `others` that has an edge: its index and raw score, None if a firm veto bars it.

        A pair's score depends on the two profiles alone, and not on their order.
        """

    def explain(self, a: Profile, b: Profile) -> Explanation: ...

    def affinity(self, score: int, doublings: int) -> float:
        """What it is worth to have the pair in one entity: up to 0.5 for a match, else below 0."""

    def matches_itself(self, profile: Profile) -> bool:
        """Whether two records with this profile would match, beyond doubt."""
