"""How sure each membership is, and the pairs that it rests on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from onefold.clustering.audit.source import Source, all_examined
from onefold.clustering.matching.scorer import probability


class ScoredPair(NamedTuple):
    """Copies, and records that are judged the same, are each paired with the first, which stands for them."""

    left: str
    right: str
    probability: float
    same_entity: bool
    by: Literal["score", "copy", "judgement"]


def confidences(source: Source) -> Iterator[tuple[str, str, float]]:
    return ((each.record, each.entity, each.confidence) for each in all_examined(source))


def pairs(source: Source) -> Iterator[ScoredPair]:
    for each in all_examined(source):
        if each.first != each.record:
            yield ScoredPair(each.first, each.record, 1.0, True, "judgement" if each.is_judged else "copy")
        for far in each.neighbours:
            if each.record < far.record:
                chance = round(probability(far.bits), 4)
                yield ScoredPair(each.record, far.record, chance, far.entity == each.entity, "score")
