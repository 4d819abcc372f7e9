"""The payloads that stages send each other. Between tasks they travel as MessagePack.

intake -LogBatch-> sequence -MatchRequest-> match x N -MatchResult-> route -RepairRequest-> repair x M
                      '---------------------Batch--------------------^  ^----PartialAnswer----'   '-Transfer-'
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Generic, TypeAlias, TypeVar

from msgspec import Raw, Struct

from onefold.clustering.edges import Edges
from onefold.clustering.queries.questions import Question
from onefold.clustering.records.changes import Judge, Settle
from onefold.clustering.steps import Prepared, Step
from onefold.clustering.storage.state import State
from onefold.stream.events.queries import Query
from onefold.stream.stages.rejections import Original

C = TypeVar("C")
Revised: TypeAlias = dict[int, list[dict[int, Edges]]]  # by the step's number, where there are any


class Barrier(Struct, array_like=True, frozen=True, tag="barrier"):
    """Given to the sequence stage, it follows the changes before it through every shard."""

    number: int


class LoggedQuery(Struct, array_like=True, frozen=True, tag="query"):
    query: Query


class LoggedJudgement(Struct, array_like=True, frozen=True, tag="judged"):
    judge: Judge
    message: Original  # only the ledger can tell whether it must be rejected


LogEntry: TypeAlias = Prepared | Settle | LoggedJudgement | LoggedQuery


class LogBatch(Struct, array_like=True, frozen=True, tag="log"):
    """The valid part of a stretch of one input partition."""

    topic: str
    partition: int
    end: int  # the offset after the stretch
    entries: list[LogEntry] = []
    times: list[float] = []  # when each entry was produced
    offsets: list[int] = []  # of each entry's message
    model: str = ""  # the fingerprint of the configuration under which they were prepared


class MatchRequest(Struct, array_like=True, frozen=True, tag="match"):
    serial: int  # that of its batch
    steps: list[Step]
    barrier: Barrier | None = None


class MatchResult(Struct, array_like=True, frozen=True, tag="edges"):
    serial: int
    shard: int
    edges: list[bytes]  # packed, for each step
    revised: Revised
    faults: dict[int, str]  # by the step's number, where one kept it from being matched


class Changes(Struct, Generic[C], array_like=True, tag="changes"):
    """Increments that came from one input partition, as columns."""

    topic: str
    partition: int
    # For each increment:
    ends: list[int] = []  # of its steps
    copies: list[C] = []  # of the record that it writes. The route stage passes them on unread.
    produced: list[float] = []
    offsets: list[int] = []
    # For each step:
    steps: list[Step] = []  # less their values, which repair has no use for
    edges: list[bytes] = []  # the route stage fills them in, with the next
    revised: Revised = {}

    def add(self, steps: Iterable[Step], copy: C, produced: float, offset: int) -> None:
        self.steps += steps
        self.ends.append(len(self.steps))
        self.copies.append(copy)
        self.produced.append(produced)
        self.offsets.append(offset)

    def spans(self) -> list[slice]:
        """Each increment's steps."""
        return list(map(slice, [0, *self.ends], self.ends))

    def origin(self, increment: int) -> Original:
        return Original(self.topic, self.partition, self.offsets[increment])


class SettleAt(Struct, array_like=True, frozen=True, tag="settle"):
    number: int
    time: datetime | None = None


class Lookup(Struct, array_like=True, frozen=True, tag="lookup"):
    query: Query
    question: Question
    needs: int = 0  # if it is sent by itself, it may overtake all changes but those up to this number
    ticket: int = 0  # set if every repair shard is asked, and the route stage concludes


BatchEntry: TypeAlias = Changes[C] | SettleAt | Lookup | Barrier


class Batch(Struct, Generic[C], array_like=True, tag="batch"):
    serial: int
    shards: int  # how many match shards will answer
    entries: list[BatchEntry[C]]


class RepairRequest(Struct, Generic[C], array_like=True, frozen=True, tag="repair"):
    """A repair shard's part of some batches: first the vertices to send away, then those to wait for."""

    serial: int
    exports: dict[int, list[int]]  # by the shard that they go to
    imports: list[int]  # the shards that they come from
    entries: list[BatchEntry[C]]


class Transfer(Struct, array_like=True, frozen=True, tag="transfer"):
    """One part of the vertices that a repair shard sends to another, with their entities and records."""

    serial: int
    sender: int
    index: int
    count: int
    rows: list[Raw]
    published_to: dict[str, str] = {}  # the identities of the topics that have its entities


class PartialAnswer(Struct, array_like=True, frozen=True, tag="answer"):
    ticket: int
    part: bytes  # empty if the shard met a fault
    is_enough: bool = False  # the other shards' parts can add nothing


class Gather(Struct, array_like=True, frozen=True, tag="gather"):
    """Before the model is learned again, it asks every repair shard for its state."""

    serial: int


class Gathered(Struct, array_like=True, frozen=True, tag="gathered"):
    serial: int
    shard: int
    state: State


class Renewal(Struct, array_like=True, frozen=True, tag="renewal"):
    """A task's state under the model that was then learned; with neither, nothing was."""

    config: str | None = None
    state: State | None = None


class Dismiss(Struct, array_like=True, frozen=True, tag="dismiss"):
    """The queries that wait for a change can wait no longer, since their generation is about to end."""


class Switch(Struct, array_like=True, frozen=True, tag="switch"):
    """From here on a shadow generation is the current one."""

    redirects: dict[str, str]  # of ids that only the one before it gave out
