"""Stands around a task's stage, so that its model and its state can be replaced between two payloads.

It also keeps a shadow generation's results off the public topics, until the `Switch`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from onefold.clustering.entities.directory import Directory
from onefold.clustering.settings.stored import in_force, noted
from onefold.clustering.storage.state import replace_state, state_of
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import tables_of
from onefold.stream.kafka.dataset import SHADOW
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.messages import Gather, Gathered, LogBatch, Lookup, Renewal, Switch
from onefold.stream.stages.stage import Emitted, Send, Setup, Stage

SHADOWED = ("memberships", "entities", "answers")  # in the shadow topic, a key begins with its role's place


class Renewable(Stage):
    def __init__(self, setup: Setup, task: Task, store: Store, make: Callable[[Setup], Stage]) -> None:
        self._setup, self._task, self._store, self._make = setup, task, store, make
        self._offered: dict[int, object] = {}  # urgent payloads that are meant for the stage after this one
        self._open()
        self.takes = self.stage.takes | Gather | Gathered | Renewal | Switch

    def _open(self) -> None:
        self.config = in_force(self._setup.config, noted(self._store, "learned"))
        self.stage = self._make(replace(self._setup, config=self.config))
        self.tally = self.stage.tally

    def start(self) -> None:
        self.stage.start()

    @property
    def is_ready(self) -> bool:
        return self.stage.is_ready

    def take(self, payload: Any, sent: float, now: float) -> Iterator[Emitted]:
        match payload:
            case Gather():
                return self._shadowed(self._gather(payload, now))
            case Renewal():
                self._renew(payload, now)
                return iter(())
            case Switch():
                return self._switch(payload)
        return self._shadowed(self._take(payload, sent, now))

    def _take(self, payload: Any, sent: float, now: float) -> Iterator[Emitted]:
        return self.stage.take(payload, sent, now)

    def take_early(self, payload: Any, now: float) -> list[Emitted] | None:
        """A query must not overtake a renewal or a switch, after which it may have been put."""
        is_gathered = self._store.count("gathered")
        if isinstance(payload, Lookup | LogBatch) and (is_gathered or self._store.count(SHADOW)):
            return None
        emitted = self.stage.take_early(payload, now)
        if emitted is None and is_gathered:
            self._offered[id(payload)] = payload
        return None if emitted is None else list(self._shadowed(iter(emitted)))

    def finish(self, now: float) -> Iterator[Emitted]:
        return self._shadowed(self.stage.finish(now))

    def _gather(self, gather: Gather, now: float) -> Iterator[Emitted]:
        yield from self.stage.finish(now)
        self._store.counts.put("gathered", gather.serial)
        yield from self._passed_on(gather)
        if self._task.stage == "repair":
            state = state_of(self._store, tables_of("repair"))
            yield Send("log", 0, Gathered(gather.serial, self._task.partition, state), is_urgent=True)

    def _renew(self, renewal: Renewal, now: float) -> None:
        self._store.counts.put("gathered", 0)
        offered, self._offered = self._offered, {}
        if renewal.config and renewal.state:
            replace_state(self._store, renewal.state)
            self._store.notes.put("learned", renewal.config)
            self._open()
            self.stage.start()
            for payload in offered.values():
                self.stage.take_early(payload, now)

    def _switch(self, switch: Switch) -> Iterator[Emitted]:
        self._store.counts.remove(SHADOW)
        if self._task.name in ("resolve", "repair-0"):
            Directory(self._store).remember({}, switch.redirects)
        return iter(self._passed_on(switch))

    def _passed_on(self, payload: Gather | Switch) -> list[Send]:
        """Towards the repair shards."""
        if self._task.stage == "sequence":
            return [Send("route", 0, payload)]
        shards = self._setup.config.service.repair_shards if self._task.stage == "route" else 0
        return [Send("repair", shard, payload) for shard in range(shards)]

    def _shadowed(self, emitted: Iterator[Emitted]) -> Iterator[Emitted]:
        return self._diverted(emitted) if self._store.count(SHADOW) else emitted

    def _diverted(self, emitted: Iterable[Emitted]) -> Iterator[Emitted]:
        dataset = self._setup.dataset
        places = {dataset.topic(role): bytes([place]) for place, role in enumerate(SHADOWED)}
        for item in emitted:
            if isinstance(item, list):
                yield from self._diverted(item)
            elif not isinstance(item, Output) or item.topic == dataset.topic("config"):
                yield item
            elif item.topic in places:
                yield Output(dataset.topic(SHADOW), places[item.topic] + (item.key or b""), item.value, 0)
