"""A dataset of one shard has the same four stages, in one task and one store, joined in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from onefold.clustering.engine import Engine
from onefold.clustering.steps import Prepared, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.runtime.processor import SpoiltStepError
from onefold.stream.stages.match import Matching
from onefold.stream.stages.messages import Batch, Increment, LogBatch
from onefold.stream.stages.rejections import Original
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

    def finish(self, now: float) -> Iterator[Emitted]:
        self._replica.hold(())
        for stage in self._stages.values() if self.is_ready else [self._stages["repair"]]:
            yield from self._pass_on(stage.finish(now), now)

    def _pass_on(self, emitted: Iterable[Emitted], now: float) -> Iterator[Emitted]:
        """Gives each payload to its stage, in the order of sending, and yields the rest."""
        queue, origins = deque(emitted), dict[int, Original]()
        while queue:
            item = queue.popleft()
            if not isinstance(item, Send):
                yield item
                continue
            try:
                queue += (more := list(self._stages[item.inbox].take(item.payload, item.time, now)))
            except SpoiltStepError:
                # The ledger goes back to the last commit too, so it can still reject the change whole.
                self._setup.faults.blame_instead(origins)
                raise
            origins |= _origins(more)


def _origins(emitted: list[Emitted]) -> dict[int, Original]:
    """By the numbers of their steps."""
    batches = [item.payload for item in emitted if isinstance(item, Send) and isinstance(item.payload, Batch)]
    increments = [entry for batch in batches for entry in batch.entries if isinstance(entry, Increment)]
    return {step.number: entry.origin for entry in increments if entry.origin for step in entry.steps}
