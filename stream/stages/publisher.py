"""Turns the engine's outcomes into messages on the memberships and entities topics."""

from collections.abc import Iterable

from msgspec.json import encode

from onefold.clustering.entities.directory import PAGE
from onefold.clustering.entities.golden import fitted
from onefold.clustering.queries.view import View
from onefold.clustering.steps import Outcome
from onefold.stream.events.queries import describe
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.pieces import WHOLE_BYTES
from onefold.stream.kafka.transactions import Output


class Publisher:
    """An entity is sent after each change to it, except that one with over a page of members is sent once
    for each commit: its list would otherwise be most of the cost of adding a record."""

    def __init__(self, dataset: Dataset, view: View) -> None:
        self._memberships = dataset.topic("memberships")
        self._entities = dataset.topic("entities")
        self._directory, self._goldens = view.directory, view.goldens
        self._large: dict[str, None] = {}

    def publish(self, outcomes: Iterable[Outcome]) -> list[Output]:
        """Each outcome is read before the next is asked for."""
        return [output for outcome in outcomes for output in self._publish(outcome)]

    def _publish(self, outcome: Outcome) -> list[Output]:
        outputs = [
            Output(
                self._memberships, record.encode(), encode({"record": record, "entity": id}) if id else None
            )
            for record, id in outcome.memberships
        ]
        self._goldens.follow(outcome)
        for id in sorted({*outcome.changed, *(id for _, id in outcome.edited)}):
            if self._directory.clusters[id].size > PAGE:
                self._large[id] = None
            else:
                self._large.pop(id, None)
                outputs += self._entity(id)
        for id, survivor in (*outcome.merged, *outcome.redirected):
            redirect = encode({"entity": id, "merged_into": survivor}) if survivor else None
            outputs.append(Output(self._entities, id.encode(), redirect))
        return outputs + [Output(self._entities, id.encode(), None) for id in outcome.emptied]

    def flush(self) -> list[Output]:
        large, self._large = self._large, {}
        return [output for id in large for output in self._entity(id)]

    def _entity(self, id: str) -> list[Output]:
        entity = self._directory.page(id)
        if entity is None or entity.id != id:
            return []
        golden, omitted = fitted(self._goldens.current(id))
        body = describe(entity) | {"golden": golden} | ({"omitted": omitted} if omitted else {})
        if len(value := encode(body)) > WHOLE_BYTES:  # with a page of very long names
            value = encode(body | {"golden": {}, "omitted": omitted + len(golden)})
        return [Output(self._entities, id.encode(), value)]
