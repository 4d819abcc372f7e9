"""What a stage is."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from clustering.config.schema import Config
from clustering.storage.store import Write
from stream.broker.dataset import Dataset
from stream.broker.reader import Message
from stream.broker.topics import Topics
from stream.pipeline.faults import Faults
from stream.web.metrics import Metrics

STEP_SECONDS = 0.75  # only a backlog fills it, and then fewer commits write each row fewer times

T = TypeVar("T")

log = logging.getLogger("onefold")


@dataclass(frozen=True)
class Site:
    """What all of a worker's tasks share."""

    dataset: Dataset
    config: Config
    state: Path
    topics: Topics
    metrics: Metrics
    fail: Callable[[BaseException], None]
    workers: Callable[[], int] = lambda: 1
    faults: Faults = field(default_factory=Faults)


class Output(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int = -1  # -1 leaves it to the key
    time: float = 0  # 0 is now


class Stage(ABC):
    """Turns the messages of one inbox partition into outputs, and changes to its store. It never commits."""

    def replay(self, writes: Sequence[Write]) -> None:  # noqa: B027
        """Update any derived tables for these changelog entries, which are about to be stored."""

    def start(self) -> None:  # noqa: B027
        """The store is restored."""

    @abstractmethod
    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        """Returns how many of the messages it took, and its outputs. When idle it is called with none."""

    @property
    def is_ready(self) -> bool:
        """Whether its topics show all of its state."""
        return True

    def committed(self, now: float) -> None:  # noqa: B027
        """The last step is durable."""


class Inflow(Generic[T]):
    """The payloads of a stage's messages, until the step has had its time. `taken` counts the messages."""

    def __init__(self, messages: Sequence[Message], decode: Callable[[bytes], T]) -> None:
        self._messages, self._decode = messages, decode
        self.taken = 0

    def __iter__(self) -> Iterator[tuple[Message, T]]:
        deadline = time.perf_counter() + STEP_SECONDS
        for message in self._messages:
            self.taken += 1
            try:
                payload = self._decode(message.value or b"")
            except (msgspec.DecodeError, UnicodeDecodeError):
                log.warning("passing over a stray message at offset %d of an internal topic", message.offset)
                continue
            yield message, payload
            if time.perf_counter() > deadline:
                return
