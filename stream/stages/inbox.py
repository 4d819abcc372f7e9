"""Feeds a stage from its inbox topic, and turns what it emits into messages."""

import logging
import time
from collections.abc import Iterable, Sequence
from typing import Any

import lz4.frame
import msgspec

from onefold.clustering.settings.stored import adopt
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.processor import Processor, StepResult
from onefold.stream.stages.stage import Emitted, NotYet, Send, Setup, Stage

STEP_SECONDS = 0.1  # only a backlog fills it. An urgent query may wait so long at each stage.

_IN_TURN, _URGENT = b"-", b"!"  # the first byte of a message

log = logging.getLogger("onefold")


def as_message(dataset: Dataset, send: Send) -> Output:
    value = (_URGENT if send.is_urgent else _IN_TURN) + lz4.frame.compress(
        msgspec.msgpack.encode(send.payload)
    )
    return Output(dataset.topic(send.inbox), None, value, send.shard, send.time)


class StageProcessor(Processor):
    def __init__(self, setup: Setup, name: str, stage: Stage, store: Store) -> None:
        self._setup, self._name, self.stage, self._store = setup, name, stage, store
        self._decode = msgspec.msgpack.Decoder(stage.takes).decode
        self._taken_early = store.table(Tables.TAKEN_EARLY, int, bool)  # by offset
        self._decoded: dict[int, Any] = {}  # by offset, the payloads that are offered or given again

    def start(self) -> None:
        if self._name != "route":  # the others hold the engine's state, which `check` can read
            adopt(self._store, self._setup.config)
        if self._name not in ("route", "resolve") and self._store.notes.find("part") is None:
            self._store.notes.put("part", self._name)
        self.stage.start()

    @property
    def is_ready(self) -> bool:
        return self.stage.is_ready

    def hurry(self, messages: Sequence[Message], now: float) -> list[Output]:
        outputs: list[Output] = []
        for message in filter(_is_urgent, messages if self.stage.is_ready else ()):
            payload = None if self._taken_early.find(message.offset) else self._payload(message)
            if payload is not None and (emitted := self.stage.take_early(payload, now)) is not None:
                self._taken_early.put(message.offset, True)
                self._collect(emitted, outputs)
        return outputs

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        taken, outputs, deadline, is_done = 0, list[Output](), time.perf_counter() + STEP_SECONDS, True
        for message in messages if self.stage.is_ready else ():
            if _is_urgent(message) and self._taken_early.find(message.offset):
                self._taken_early.remove(message.offset)
            elif (payload := self._payload(message)) is None:
                log.warning("passing over a stray message at offset %d of an internal topic", message.offset)
            elif not (is_done := self._collect(self.stage.take(payload, message.time, now), outputs)):
                break
            taken += 1
            self._decoded.pop(message.offset, None)
            if time.perf_counter() > deadline:
                break
        self._collect(self.stage.finish(now), outputs)
        return StepResult(taken, outputs, needs_more=not is_done)

    def _payload(self, message: Message) -> Any:
        if message.offset not in self._decoded:
            try:
                self._decoded[message.offset] = self._decode(lz4.frame.decompress((message.value or b"")[1:]))
            except (RuntimeError, msgspec.DecodeError, UnicodeDecodeError):
                return None
        return self._decoded[message.offset]

    def _collect(self, emitted: Iterable[Emitted], outputs: list[Output]) -> bool:
        """False if the payload has to wait."""
        for item in emitted:
            if isinstance(item, list):
                outputs += item
            elif isinstance(item, Output):
                outputs.append(item)
            elif isinstance(item, Send):
                outputs.append(as_message(self._setup.dataset, item))
            elif isinstance(item, NotYet):
                return False
        return True


def _is_urgent(message: Message) -> bool:
    return (message.value or b"").startswith(_URGENT)
