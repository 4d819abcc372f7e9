"""Turns the engine's outcomes into messages on the memberships, entities and events topics."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from onefold.clustering.differences import differences
from onefold.clustering.engine import Engine
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.entities.directory import PAGE
from onefold.clustering.entities.golden import MAX_BYTES, fitted
from onefold.clustering.queries.view import View
from onefold.clustering.steps import Move, Outcome
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.pieces import WHOLE_BYTES
from onefold.stream.kafka.transactions import Output


class _Membership(Struct, gc=False):
    record: str
    entity: str


class _Entity(Struct, omit_defaults=True, gc=False):
    entity: str
    size: int
    members: list[str]
    golden: Golden
    omitted: int = 0


def events_of(topic: str, move: Move) -> list[Output]:
    """One, unless it has over a page of records."""
    if len(move.records) <= PAGE:
        return [Output(topic, None, encode(move), 0)]
    pages = (move.records[start : start + PAGE] for start in range(0, len(move.records), PAGE))
    return [Output(topic, None, encode(replace(move, records=page)), 0) for page in pages]


def published_differences(
    dataset: Dataset, old: Engine, new: Engine, time: datetime | None
) -> Iterator[Output]:
    publisher = Publisher(dataset, new.view)
    for outcome in differences(old, new, time):
        yield from publisher.publish([outcome])
        yield from publisher.flush()
        new.view.goldens.forget(outcome.changed)


class Publisher:
    """An entity is sent after each change to it, except that one with over a page of members is sent once
    for each commit: its list would otherwise be most of the cost of adding a record."""

    def __init__(self, dataset: Dataset, view: View) -> None:
        self._memberships = dataset.topic("memberships")
        self._entities = dataset.topic("entities")
        self._events = dataset.topic("events")
        self._directory, self._goldens = view.directory, view.goldens
        self._large: dict[str, None] = {}

    def publish(self, outcomes: Iterable[Outcome]) -> list[Output]:
        """Each outcome is read before the next is asked for."""
        outputs: list[Output] = []
        for outcome in outcomes:
            self._publish(outcome, outputs)
        return outputs

    def _publish(self, outcome: Outcome, outputs: list[Output]) -> None:
        for record, entity in outcome.memberships:
            value = encode(_Membership(record, entity)) if entity else None
            outputs.append(Output(self._memberships, record.encode(), value))
        for move in outcome.moves:
            outputs += events_of(self._events, move)
        self._goldens.follow(outcome)
        edited = outcome.edited
        for id in sorted({*outcome.changed, *(id for _, id in edited)}) if edited else outcome.changed:
            if self._directory.clusters[id].size > PAGE:
                self._large[id] = None
            else:
                self._large.pop(id, None)
                outputs.append(self._entity(id))
        for id, survivor in (*outcome.merged, *outcome.redirected):
            redirect = encode({"entity": id, "merged_into": survivor}) if survivor else None
            outputs.append(Output(self._entities, id.encode(), redirect))
        for id in outcome.emptied:
            outputs.append(Output(self._entities, id.encode(), None))

    def flush(self) -> list[Output]:
        large, self._large = self._large, {}
        return [self._entity(id) for id in large if self._directory.clusters.find(id)]

    def _entity(self, id: str) -> Output:
        members, golden = self._goldens.current(id)
        entity = _Entity(id, len(members), sorted(members)[:PAGE], golden)
        if len(value := encode(entity)) > MAX_BYTES:
            entity.golden, entity.omitted = fitted(golden)
            if len(value := encode(entity)) > WHOLE_BYTES:  # with a page of very long names
                value = encode(_Entity(id, entity.size, entity.members, {}, len(golden)))
        return Output(self._entities, id.encode(), value)
