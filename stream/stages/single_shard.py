"""A dataset of one shard has the same four stages, in one task and one store, joined in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from onefold.clustering.engine import Engine
from onefold.clustering.steps import Prepared, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.runtime.processor import SpoiltStepError
from onefold.stream.stages.match import Matching
from onefold.stream.stages.messages import Batch, Changes, LogBatch
from onefold.stream.stages.repair import Repairing
from onefold.stream.stages.replica import LedgerReplica
from onefold.stream.stages.route import Routing
from onefold.stream.stages.sequence import Sequencing
from onefold.stream.stages.stage import Emitted, Inbox, Send, Setup, Stage


class SingleShard(Stage):
    """`wrap` may put something around each stage, which it is given with its name."""

    def __init__(self, setup: Setup, store: Store, wrap: Callable[[str, Stage], Stage]) -> None:
        self._setup, self._store, self.tally = setup, store, Tally()
        sequencing = Sequencing(setup, store)
        self._ledger, self._replica = sequencing.ledger, LedgerReplica(sequencing.ledger)
        self._stages: dict[Inbox, Stage] = {
            "log": wrap("sequence", sequencing),
            "match": wrap("match", Matching(setup, store, 0)),
            "route": wrap("route", Routing(setup, store)),
            "repair": wrap("repair", Repairing(setup, store, 0, self._replica)),
        }
        self.takes = self._stages["log"].takes

    @cached_property
    def engine(self) -> Engine:
        """Over the same store, to answer a query between two steps."""
        return Engine(self._setup.config, self._store)

    def start(self) -> None:
        for stage in self._stages.values():
            stage.start()

    @property
    def is_ready(self) -> bool:
        return self._stages["repair"].is_ready

    def take(self, payload: object, sent: float, now: float) -> Iterator[Emitted]:
        if isinstance(payload, LogBatch):
            writes = [entry for entry in payload.entries if isinstance(entry, Prepared)]
            self._ledger.prefetch(writes)
            self._replica.hold(change.record for change in writes)
        return self._pass_on([Send("log", 0, payload, sent)], now)

    def take_early(self, payload: object, now: float) -> list[Emitted]:
        return list(self.take(payload, now, now))

    def finish(self, now: float) -> Iterator[Emitted]:
        self._replica.hold(())
        for stage in self._stages.values() if self.is_ready else [self._stages["repair"]]:
            yield from self._pass_on(stage.finish(now), now)

    def _pass_on(self, emitted: Iterable[Emitted], now: float) -> Iterator[Emitted]:
        """Gives each payload to its stage, in the order of sending, and yields the rest."""
        queue, batches = deque(emitted), list[Batch[Any]]()
        while queue:
            item = queue.popleft()
            if not isinstance(item, Send):
                yield item
                continue
            try:
                more = list(self._stages[item.inbox].take(item.payload, item.time, now))
            except SpoiltStepError:
                # The ledger goes back to the last commit too, so it can still reject the change whole.
                self._setup.faults.blame_instead(_origins(batches))
                raise
            batches += [e.payload for e in more if isinstance(e, Send) and isinstance(e.payload, Batch)]
            for each in more:
                queue += self._offered(each, now)

    def _offered(self, item: Emitted, now: float) -> list[Emitted]:
        """What comes of an urgent payload that its stage takes early; else the item itself."""
        if isinstance(item, Send) and item.is_urgent:
            emitted = self._stages[item.inbox].take_early(item.payload, now)
            return [item] if emitted is None else emitted
        return [item]


def _origins(batches: list[Batch[Any]]) -> dict[int, tuple[str, int, int]]:
    """Where each change's message is, by the numbers of its steps."""
    return {
        step.number: (changes.topic, changes.partition, offset)
        for batch in batches
        for changes in batch.entries
        if isinstance(changes, Changes)
        for span, offset in zip(changes.spans(), changes.offsets, strict=True)
        for step in changes.steps[span]
    }
