"""What a stage is. It knows no broker and no metrics: payloads go in, and payloads and messages come out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from onefold.clustering.config.schema import Config
from onefold.clustering.steps import Tally
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.committed import Committed
from onefold.stream.stages.assistance import Assistance
from onefold.stream.stages.faults import Faults
from onefold.stream.stages.messages import Barrier

Inbox: TypeAlias = Literal["log", "match", "route", "repair"]


@dataclass(frozen=True)
class Setup:
    """What all of a worker's stages share. The defaults are those of stages with no broker behind them."""

    dataset: Dataset
    config: Config
    faults: Faults = field(default_factory=Faults)
    problem_with_topic: Callable[[str], str | None] = lambda topic: None  # that a query wants its answer on
    published_to: Callable[[], dict[str, str]] = dict  # the identities of the result topics, by role
    committed: Committed = field(default_factory=Committed)  # by the resolve task, if this worker has it
    assistance: Assistance = field(default_factory=Assistance)
    # The model that was learned since `config` was given, as far as this worker knows.
    learned: Callable[[], Config | None] = lambda: None


class Send(NamedTuple):
    """A payload for another stage."""

    inbox: Inbox
    shard: int
    payload: object
    time: float = 0  # when its oldest change was produced; 0 is now
    is_urgent: bool = False  # its stage is offered it before its turn


class Applied(NamedTuple):
    """Some changes need nothing more."""

    produced: list[float]


class NotYet:
    """The payload needs an urgent one that has not come. The stage will be given it again."""


# A stage also yields each barrier, once it has done all that came before it.
Emitted: TypeAlias = Output | list[Output] | Send | Applied | Barrier | NotYet


class Stage(ABC):
    tally: Tally
    takes: Any  # the type of its payloads

    def start(self) -> None:  # noqa: B027
        """The store is restored."""

    @abstractmethod
    def take(self, payload: Any, sent: float, now: float) -> Iterator[Emitted]:
        """`sent` is the `time` with which it was sent."""

    def take_early(self, payload: Any, now: float) -> list[Emitted] | None:
        """It may deal with an urgent payload now. With None it is offered that again, until its turn."""
        return None

    def finish(self, now: float) -> Iterator[Emitted]:
        """Called at the end of every step, idle ones too. The store is then committed."""
        yield from ()

    @property
    def is_ready(self) -> bool:
        """While it is not, it is given no payloads."""
        return True
