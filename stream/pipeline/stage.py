"""What a stage is."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from clustering.config.schema import Config
from clustering.storage.store import Write
from stream.broker.dataset import Dataset
from stream.broker.reader import Message
from stream.broker.topics import Topics
from stream.web.metrics import Metrics

STEP_SECONDS = 0.75  # only a backlog fills it, and then fewer commits write each row fewer times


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

    def committed(self, now: float) -> None:  # noqa: B027
        """The last step is durable."""


def for_one_step(messages: Sequence[Message]) -> Iterator[tuple[int, Message]]:
    """The messages, numbered from 1, until the step has had its time."""
    deadline = time.perf_counter() + STEP_SECONDS
    for taken, message in enumerate(messages, start=1):
        yield taken, message
        if time.perf_counter() > deadline:
            return
