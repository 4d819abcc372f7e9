"""What a stage is, and what it may send."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from clustering.records.changes import Settle
from clustering.steps import Prepared
from clustering.storage.store import Write
from stream.broker.reader import Message
from stream.formats.queries import Query


class Output(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int = -1  # -1 leaves it to the key
    time: float = 0  # 0 is now


class Stage(Protocol):
    """Turns the messages of one inbox partition into outputs, and changes to its store. It never commits."""

    def replay(self, writes: Sequence[Write]) -> None:
        """Update any derived tables for these changelog entries, which are about to be stored."""

    def start(self) -> None:
        """The store is restored."""

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        """Returns how many of the messages it took, and its outputs. When idle it is called with none."""

    def committed(self, now: float) -> None:
        """The last step is durable."""

    def stop(self) -> None:
        """The store is no longer this stage's to use."""


class Asked(Struct, array_like=True, frozen=True, tag="query"):
    query: Query


class LogBatch(Struct, array_like=True, frozen=True):
    """A message of the log: the valid part of a stretch of one input partition."""

    topic: str
    partition: int
    end: int  # the offset after the stretch
    entries: list[Prepared | Settle | Asked]
    times: list[float]  # when each entry was produced
