"""What a runner runs, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from onefold.clustering.config.schema import Config
from onefold.clustering.storage.store import Store
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.committed import Committed
from onefold.stream.runtime.tasks import Task


class SpoiltStepError(Exception):
    """The step may have left its store half changed. It is taken again, from the last commit."""


class StepResult(NamedTuple):
    taken: int  # how many of the messages are done with
    outputs: list[Output]
    needs_more: bool = False  # the next message cannot be taken until a later one has been read


class Processor(ABC):
    """Turns the messages of one inbox partition into outputs, and changes to its store. It never commits."""

    def start(self) -> None:  # noqa: B027
        """The store is restored."""

    def hurry(self, messages: Sequence[Message], now: float) -> list[Output]:
        """Called before each step with all that has been read, to deal with what must not wait its turn."""
        return []

    @abstractmethod
    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        """When idle it is called with no messages."""

    @property
    def is_ready(self) -> bool:
        """Whether its topics show all of its state."""
        return True


class Observer(Protocol):
    """Is told how each task fares, by the task's name."""

    def restarted(self) -> None: ...

    def restoring(self, task: str, remaining: int) -> None: ...

    def stepped(self, task: str, cpu_seconds: float, rejected: int, now: float) -> None:
        """The step is committed."""

    def lag(self, task: str, messages: int, seconds: float) -> None: ...

    def forget_task(self, task: str) -> None: ...


@dataclass(frozen=True)
class Context:
    """What all of a worker's runners share."""

    dataset: Dataset
    config: Config
    state: Path
    topics: Topics
    make_processor: Callable[[Task, Store], Processor]
    observer: Observer
    fail: Callable[[BaseException], None]
    committed: Committed = field(default_factory=Committed)  # the resolve task shows its store there
    is_paused: Callable[[], bool] = bool  # a rebuild wants the intake to wait
