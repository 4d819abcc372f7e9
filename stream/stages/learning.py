"""Around the stage that reads the log: learns the model again at the very change at which a store would.

The dataset is small then. So the repair shards send it their states, it resolves the records again, publishes
the differences, and sends every task its new state. All of that travels as payloads, and so exactly once.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from msgspec.structs import replace

from onefold.clustering.engine import Engine
from onefold.clustering.growing import learned_again, postpone, room_in
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.settings.stored import as_noted, note
from onefold.clustering.steps import Prepared
from onefold.clustering.storage.state import state_of
from onefold.clustering.storage.store import Store
from onefold.stream.events.values import time_at
from onefold.stream.kafka.agreement import announcement
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.tasks import Task, tasks_of
from onefold.stream.stages.faults import described
from onefold.stream.stages.messages import Gather, Gathered, LogBatch, LogEntry, Renewal
from onefold.stream.stages.publisher import published_differences
from onefold.stream.stages.renewing import Renewable
from onefold.stream.stages.shards import scatter
from onefold.stream.stages.stage import Emitted, Inbox, NotYet, Send, Setup, Stage

_INBOXES: dict[str, Inbox] = {"match": "match", "route": "route", "repair": "repair"}

log = logging.getLogger("onefold")


class Learning(Renewable):
    def __init__(self, setup: Setup, task: Task, store: Store, make: Callable[[Setup], Stage]) -> None:
        super().__init__(setup, task, store, make)
        self._gathered: dict[tuple[int, int], Gathered] = {}  # by serial and shard

    def _open(self) -> None:
        super()._open()
        self._prepare, self._model = (
            Preparer(self.config, make_scorer(self.config)),
            self.config.fingerprint(),
        )

    def take_early(self, payload: object, now: float) -> list[Emitted] | None:
        if isinstance(payload, Gathered):
            self._gathered[payload.serial, payload.shard] = payload
            return None
        return super().take_early(payload, now)

    def _take(self, payload: object, sent: float, now: float) -> Iterator[Emitted]:
        if isinstance(payload, Gathered):  # it always comes after the batch that asked for it
            self._gathered.pop((payload.serial, payload.shard), None)
        elif not isinstance(payload, LogBatch):
            yield from self.stage.take(payload, sent, now)
        elif room_in(self._store, self._setup.config) is None:
            yield from self.stage.take(self._current(payload), sent, now)
        else:
            yield from self._take_in_parts(payload, sent, now)

    def _take_in_parts(self, batch: LogBatch, sent: float, now: float) -> Iterator[Emitted]:
        """A query that waits for the batch's last change also waits for the learning that it brings."""
        store, start = self._store, self._store.count("entries taken")
        while (room := room_in(store, self._setup.config)) == 0 or start < len(batch.entries):
            if room != 0:
                part = slice(start, start := min(start + (room or len(batch.entries)), len(batch.entries)))
                columns = (batch.entries[part], batch.times[part], batch.offsets[part])
                taken = LogBatch(batch.topic, batch.partition, columns[2][-1], *columns, batch.model)
                yield from self.stage.take(self._current(taken), sent, now)
                continue
            if not store.count("gathered"):
                yield from self._gather(Gather(store.add("gatherings", 1)), now)
            shards = self._setup.config.service.repair_shards if self._task.stage == "sequence" else 0
            parts = [self._gathered.get((store.count("gathered"), shard)) for shard in range(shards)]
            if not all(parts):
                if store.count("entries taken") != start:
                    store.counts.put("entries taken", start)
                yield NotYet()
                return
            yield from self._learn(list(filter(None, parts)), batch.times[start - 1] if start else now, now)
        if store.count("entries taken"):
            store.counts.remove("entries taken")
        yield from self.stage.take(LogBatch(batch.topic, batch.partition, batch.end), sent, now)

    def _current(self, batch: LogBatch) -> LogBatch:
        return batch if batch.model == self._model else replace(batch, entries=self._prepared(batch.entries))

    def _prepared(self, entries: list[LogEntry]) -> list[LogEntry]:
        try:
            return self._prepare.again(entries)
        except Exception as error:  # a fault of ours. The record that brings it out is held with no values.
            if len(entries) > 1:
                return [each for entry in entries for each in self._prepared([entry])]
            (entry,) = entries
            assert isinstance(entry, Prepared)
            assert entry.content
            log.error(
                "%s is stored, and stands alone until a rebuild: it met %s", entry.record, described(error)
            )
            blank = replace(self._prepare.content(entry.record, {}), fields=entry.content.fields)
            return [replace(entry, content=blank)]

    def _learn(self, parts: list[Gathered], produced: float, now: float) -> Iterator[Emitted]:
        setup = self._setup
        tasks = [task for task in tasks_of(setup.dataset, setup.config, lambda _: 1) if task.is_internal]
        renewals, outputs = setup.faults.attempt(
            ("learning", self._store.count("gathered")),
            lambda: self._renewals(tasks, parts, produced),
            lambda _: ({}, []),
        )
        postpone(self._store)
        yield outputs
        for task in tasks:
            renewal = renewals.get(task.name, Renewal())
            if task.stage in _INBOXES:
                yield Send(_INBOXES[task.stage], task.partition, renewal)
            else:
                self._renew(renewal, now)

    def _renewals(
        self, tasks: list[Task], parts: list[Gathered], produced: float
    ) -> tuple[dict[str, Renewal], list[Output]]:
        """By task; and what to publish."""
        dataset, given = self._setup.dataset, self._setup.config
        with ExitStack() as held:
            whole = held.enter_context(Store())
            for state in (state_of(self._store), *(part.state for part in parts)):
                whole.write_all(state.rows)
                for name, count in state.counts.items():
                    whole.add(name, count)
            note(whole, "learned", self.config)
            old = Engine(given, whole)
            if (new := learned_again(old, held.enter_context(Store()))) is None:
                return {}, []
            outputs = list(published_differences(dataset, old, new, time_at(1000 * produced)))
            outputs += announcement(dataset, new.config, "learned")
            stores = {task.name: held.enter_context(Store()) for task in tasks}
            scatter(new, given.with_matching(new.config), stores)
            config = as_noted(new.config)
            return {name: Renewal(config, state_of(store)) for name, store in stores.items()}, outputs
