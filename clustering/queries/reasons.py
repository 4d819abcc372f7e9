"""The reasons why two records are together or apart, each as one sentence."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from onefold.clustering.matching.scorer import Part

Reason: TypeAlias = Literal[
    "judged-same", "copies", "ruled-same", "matched", "linked",
    "judged-different", "clean-source", "vetoed", "barred", "outvoted", "never-compared", "related",
    "scored-too-low", "not-found",
]  # fmt: skip

SENTENCES: dict[Reason, str] = {
    "judged-same": "They were judged to be the same.",
    "copies": "They are equal in every field that is compared.",
    "ruled-same": "A rule joins them: they are equal in {rule}.",
    "matched": "They match{mainly}.",
    "linked": "They do not match by themselves, and are joined through other records.",
    "judged-different": "They were judged to be different.",
    "clean-source": "They come from one source, which holds no duplicates of its own.",
    "vetoed": "A veto or a rule keeps them apart: they differ in {veto}.",
    "barred": "They match, but {obstacle} are kept apart by a judgement, a veto, a rule or a clean source.",
    "outvoted": "They match, but are outvoted by other records of their entities{outvoters}.",
    "never-compared": "They were never compared: {unmet}.",
    "related": "They are related ({relation}), and not the same{mainly}.",
    "scored-too-low": "They do not match{mainly}.",
    "not-found": "There is no record {absent}.",
}

_DECIDING = 3
_ALIKE = 0.9


def deciding(parts: list[Part], *, for_a_match: bool) -> list[str]:
    """The fields that weigh most for a match, or against one."""
    weighed = [(p.weight if p.evidence is None else p.evidence, p) for p in parts if p.left and p.right]
    if for_a_match:
        least = max((weight for weight, _ in weighed), default=0) / 4
        ranks = {part.field: (-weight, 0.0) for weight, part in weighed if weight > max(least, 0)}
    else:  # where weights are shares of a mean, none is negative
        ranks = {
            part.field: (min(weight, 0), part.similarity or 0)
            for weight, part in weighed
            if (part.left != part.right and weight < 0)
            or (part.evidence is None and (part.similarity or 0) < _ALIKE)
        }
    return sorted(ranks, key=ranks.__getitem__)[:_DECIDING]


def mainly(fields: list[str], *, for_a_match: bool) -> str:
    if for_a_match:
        return f", mainly on {listed(fields)}" if fields else ""
    return f": they differ in {listed(fields)}" if fields else ": too little speaks for it"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
