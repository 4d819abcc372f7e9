"""What the engine asks of a way of scoring pairs."""

from typing import Protocol

from clustering.steps import Profile


class Scorer(Protocol):
    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        """For each of `others` that scores at least the floor: its index and raw score, None if vetoed.

        A pair's score depends on the two profiles alone, and not on their order.
        """

    def affinity(self, score: int) -> float:
        """What it is worth to have the pair in one entity: up to 0.5 for a match, else below 0."""

    def matches_itself(self, profile: Profile) -> bool:
        """Whether two records with this profile would match."""
