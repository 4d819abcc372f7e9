"""What `Resolver` and `Client` return. Each result has typed attributes, and is also the dict of its JSON."""

from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self, get_args, get_origin, get_type_hints

import msgspec

from onefold.clustering.queries.reasons import Reason
from onefold.clustering.records.changes import Verdict


class Result(dict[str, Any]):
    @classmethod
    def of(cls, answer: object) -> Self:
        """From the engine's answer, or from the JSON in which the service sent that."""
        data, types = msgspec.json.decode(msgspec.json.encode(answer)), _types_of(cls)
        return cls({name: _nested(value, types.get(name)) for name, value in data.items()})

    if not TYPE_CHECKING:  # which would then allow any name

        def __getattribute__(self, name):
            if name not in (types := _types_of(type(self))):
                return super().__getattribute__(name)
            return tuple(self[name]) if get_origin(types[name]) is tuple else self.get(name)


@cache
def _types_of(result: type) -> dict[str, Any]:
    return get_type_hints(result)


def _nested(value: Any, annotation: Any) -> Any:
    if get_origin(annotation) is list:
        return [_nested(item, get_args(annotation)[0]) for item in value]
    is_result = isinstance(annotation, type) and issubclass(annotation, Result)
    return annotation.of(value) if is_result else value


class Entity(Result):
    """With one page of its members, in the order of their names."""

    id: str
    size: int
    members: list[str]
    cursor: str | None  # set when more members follow
    found: bool  # always true

    @classmethod
    def of(cls, answer: object) -> Self:
        entity = super().of(answer)
        entity["id"] = entity["entity"] = entity.get("id") or entity["entity"]
        entity["found"] = True
        if not entity.cursor:
            entity.pop("cursor", None)
        return entity


class NotFound(Result):
    """What `Client.entity` and `Client.record` give in place of None. Like None, it is false."""

    found: bool

    def __bool__(self) -> bool:
        return False


class Part(Result):
    """One term of a score."""

    field: str  # or, in brackets, another term such as "(text)" or "(prior)"
    weight: int
    similarity: float | None  # None where a value is missing
    left: str  # the normalised values; of lists, the two items that counted
    right: str
    evidence: int | None  # with a model: for equal values or a match, the weight against strangers alone


class PairScore(Result):
    score: int  # the sum of the parts' weights
    parts: list[Part]
    verdict: Literal["match", "possible", "non-match", "vetoed"]
    veto: list[str]  # the fields of the veto or rule that the pair breaks
    rule: list[str]  # the fields of the rule that joins it
    probability: float | None  # None without a model
    relation: str | None  # such as "same household"


class Link(Result):
    records: tuple[str, str]
    by: Literal["match", "copy", "judgement"]
    score: int | None


class Decision(Result):
    """One act of judging."""

    id: str
    records: list[str]
    verdict: Verdict
    time: str | None
    by: str | None
    names: list[str | None]  # of the first few records


class Explanation(Result):
    """The weights of `fields` add up to `score`, and a pair matches from `threshold`."""

    records: tuple[str, str]
    found: bool
    same_entity: bool
    entities: list[str | None]
    reason: Reason
    message: str
    judged: Verdict | None
    score: int | None
    probability: float | None
    relation: str | None
    threshold: int
    scale: int  # divide a score or a weight by it, for bits or for a similarity
    fields: list[Part]
    path: list[str]  # the records that join them, themselves included; empty if they are apart
    links: list[Link]
    values: list[dict[str, str]]  # type: ignore[assignment]  # of each record, as they came in
    entered: list[dict[str, str]]  # the same, by field
    names: list[str]
    sizes: list[int]  # of their entities
    members: list[list[str]]  # of those, up to 200 each
    deciding: list[str]  # the fields that weigh most
    swapped: bool  # one has its given name and surname in each other's place
    outvoted_by: list[str]
    decisions: list[Decision]  # from which `judged` follows


class SearchHit(Result):
    """An entity, by its record that fits best."""

    entity: str
    score: int
    verdict: str  # were the searched record inserted
    size: int
    record: str
    values: dict[str, str]  # type: ignore[assignment]
    fields: list[Part]


class Finding(Result):
    """An entity, by its record that fits a text best."""

    entity: str
    name: str
    size: int
    record: str
    values: dict[str, str]  # type: ignore[assignment]
    matched: list[str]  # the columns of `values` that the text was found in
    exact: bool
    rank: int


class Findings(Result):
    matches: list[Finding]  # the best first
    total: int
    more: bool  # `total` counts only the entities of the best records
    cursor: str | None


class Cause(Result):
    op: str  # "insert", "update", "delete", "settle", or the verdict of a judgement
    records: list[str]


class Event(Result):
    """Records went from one entity to another."""

    kind: Literal["merge", "split", "move"]
    source: str
    target: str
    records: int
    change: int
    cause: Cause
    time: str | None  # of the change, as in 2030-01-31T09:00:00Z
