"""The keys for which a shadow generation would have published another message than the current one has."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, TypeAlias

import msgspec

from onefold.clustering.differences import as_moves
from onefold.clustering.engine import Engine
from onefold.clustering.steps import Outcome
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.transactions import Output
from onefold.stream.stages.publisher import Publisher, events_of, published_differences
from onefold.stream.stages.renewing import SHADOWED

OLD, NEW = 0, 1
MEMBERSHIP, ENTITY, ANSWER = (bytes([place]) for place in range(len(SHADOWED)))  # begin a key

# A key's last message from each side: empty for a tombstone, and None if there has been none since the fork.
_Last: TypeAlias = list[bytes | None]


class Divergence:
    """`old` and `new` are the two at the change at which they forked. The stores are its own."""

    def __init__(self, dataset: Dataset, old: Engine, new: Engine, stores: tuple[Store, Store]) -> None:
        self._dataset, self._engines, self._stores = dataset, (old, new), list(stores)
        self._publishers = [Publisher(dataset, engine.view) for engine in (old, new)]
        self._last = stores[0].table(Tables.SCRATCH, bytes, _Last)
        self._open = stores[1].table(Tables.SCRATCH, bytes, bool)  # the keys whose last messages may differ
        self._redirects: dict[str, str] = {}
        places = {dataset.topic("memberships"): MEMBERSHIP, dataset.topic("entities"): ENTITY}
        self.hear(
            NEW,
            (
                (places[output.topic] + (output.key or b""), output.value)
                for output in published_differences(dataset, old, new, None)
                if output.topic in places
            ),
        )

    def hear(self, side: int, messages: Iterable[tuple[bytes, bytes | None]]) -> None:
        for key, value in paced(messages, self._stores):
            last = self._last.find(key) or [None, None]
            last[side] = value or b""
            self._last.put(key, last)
            if last[OLD] == last[NEW]:
                self._open.remove(key)
            else:
                self._open.put(key, True)
        for store in self._stores:
            store.commit()

    def closing(self, change: int, time: datetime) -> tuple[Iterator[Output], dict[str, str]]:
        """What makes the public topics the shadow's; and redirects for the ids that it has never heard of."""
        redirects = self._redirects = {}
        for key, old, new in self._differing(ENTITY):
            unknown = not new and self._last[key][NEW] is None
            if unknown and (survivor := self._survivor(msgspec.json.decode(old))):
                redirects[key[1:].decode()] = survivor
        return self._outputs(change, time), redirects

    def _survivor(self, message: dict[str, Any]) -> str | None:
        """Where most of an entity's records are now."""
        seen = set()
        while (id := message.get("merged_into")) and id not in seen:
            seen.add(id)
            message = self._message(OLD, ENTITY, id)
        homes = [
            self._message(NEW, MEMBERSHIP, record).get("entity") for record in message.get("members", ())
        ]
        return max(sorted(set(filter(None, homes))), key=homes.count, default=None)

    def _outputs(self, change: int, time: datetime) -> Iterator[Output]:
        for place, role in ((MEMBERSHIP, "memberships"), (ENTITY, "entities")):
            yield from (
                Output(self._dataset.topic(role), key[1:], new or None)
                for key, _, new in self._differing(place)
            )
        memberships = (
            (key[1:].decode(), _parsed(old).get("entity"), _parsed(new).get("entity"))
            for key, old, new in self._differing(MEMBERSHIP)
        )

        def leads_to(id: str) -> str | None:
            message = self._message(NEW, ENTITY, id)
            return message.get("merged_into", id) if message else None

        for move in as_moves(
            memberships, lambda id: "size" in self._message(OLD, ENTITY, id), leads_to, change, time
        ):
            yield from events_of(self._dataset.topic("events"), move)

    def _differing(self, place: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
        for key, _ in paced(self._open.scan(place), self._stores):
            if (old := self._value(OLD, key)) != (new := self._value(NEW, key)):
                yield key, old, new

    def _message(self, side: int, place: bytes, name: str) -> dict[str, Any]:
        return _parsed(self._value(side, place + name.encode()))

    def _value(self, side: int, key: bytes) -> bytes:
        if (last := self._last.find(key)) and (value := last[side]) is not None:
            return value
        engine, publisher, name = (
            self._engines[side],
            self._publishers[side],
            key[1:].decode(errors="replace"),
        )
        if key.startswith(MEMBERSHIP):
            outcome = Outcome(memberships=[(name, engine.id_of(name))])
        elif engine.clusters.find(name):
            outcome = Outcome(changed=[name])
        else:
            outcome = Outcome(
                redirected=[
                    (
                        name,
                        engine.directory.redirects.find(name)
                        or (self._redirects.get(name) if side == NEW else None),
                    )
                ]
            )
        (output,) = publisher.publish([outcome]) + publisher.flush()
        engine.view.goldens.forget(outcome.changed)
        engine.store.trim()
        return output.value or b""


def _parsed(value: bytes) -> dict[str, Any]:
    message: dict[str, Any] = msgspec.json.decode(value) if value else {}
    return message
