"""Feeds a stage from its inbox topic, and turns what it emits into messages."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from onefold.clustering.settings.stored import adopt
from onefold.clustering.storage.store import Store
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.processor import Processor, StepResult
from onefold.stream.stages.stage import Emitted, Send, Setup, Stage

STEP_SECONDS = 0.75  # only a backlog fills it, and then fewer commits write each row fewer times

log = logging.getLogger("onefold")


def as_message(dataset: Dataset, send: Send) -> Output:
    return Output(
        dataset.topic(send.inbox), None, msgspec.msgpack.encode(send.payload), send.shard, send.time
    )


class StageProcessor(Processor):
    def __init__(self, setup: Setup, name: str, stage: Stage, store: Store) -> None:
        self._setup, self._name, self.stage, self._store = setup, name, stage, store
        self._decode = msgspec.msgpack.Decoder(stage.takes).decode

    def start(self) -> None:
        if self._name != "route":  # the others hold the engine's state, which `check` can read
            adopt(self._store, self._setup.config)
        if self._name not in ("route", "resolve") and self._store.notes.find("part") is None:
            self._store.notes.put("part", self._name)
        self.stage.start()

    @property
    def is_ready(self) -> bool:
        return self.stage.is_ready

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        taken, outputs, deadline = 0, list[Output](), time.perf_counter() + STEP_SECONDS
        for message in messages if self.stage.is_ready else ():
            taken += 1
            try:
                payload = self._decode(message.value or b"")
            except (msgspec.DecodeError, UnicodeDecodeError):
                log.warning("passing over a stray message at offset %d of an internal topic", message.offset)
                continue
            outputs += self._messages(self.stage.take(payload, message.time, now))
            if time.perf_counter() > deadline:
                break
        return StepResult(taken, [*outputs, *self._messages(self.stage.finish(now))])

    def _messages(self, emitted: Iterable[Emitted]) -> Iterator[Output]:
        for item in emitted:
            if isinstance(item, Output):
                yield item
            elif isinstance(item, Send):
                yield as_message(self._setup.dataset, item)
