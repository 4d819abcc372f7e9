"""The payloads that stages send each other. Between tasks they travel as MessagePack.

intake -LogBatch-> sequence -MatchRequest-> match x N -MatchResult-> route -RepairRequest-> repair x M
                      '---------------------Batch--------------------^  ^----PartialAnswer----'   '-Transfer-'
"""

from typing import TypeAlias

from msgspec import Raw, Struct

from onefold.clustering.queries.questions import Question
from onefold.clustering.records.changes import Judge, Settle
from onefold.clustering.steps import Found, Prepared, Profile, Step
from onefold.stream.events.queries import Query
from onefold.stream.stages.rejections import Original
from onefold.stream.stages.replica import RecordCopy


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


class MatchRequest(Struct, array_like=True, frozen=True):
    serial: int  # that of its batch
    steps: list[Step]
    searches: dict[int, Profile]  # by their place in the batch
    barrier: Barrier | None = None


class Increment(Struct, array_like=True, tag="increment"):
    """One change, with its number."""

    steps: list[Step]  # less their values, which repair has no use for
    copy: RecordCopy | None  # of the record that it writes
    produced: float
    origin: Original | None
    found: list[Found] = []  # for each step; the route stage fills it in


class SettleAt(Struct, array_like=True, frozen=True, tag="settle"):
    number: int


class LowerPrior(Struct, array_like=True, frozen=True, tag="prior"):
    doublings: int
    number: int


class Lookup(Struct, array_like=True, frozen=True, tag="lookup"):
    query: Query
    question: Question
    ticket: int = 0  # set if every repair shard is asked, and the route stage concludes


BatchEntry: TypeAlias = Increment | SettleAt | Lookup | Barrier


class Batch(Struct, array_like=True, tag="batch"):
    serial: int
    shards: int  # how many match shards will answer
    entries: list[BatchEntry]


class MatchResult(Struct, array_like=True, frozen=True, tag="edges"):
    serial: int
    shard: int
    found: dict[int, Found]  # by the step's number, where anything was
    searched: dict[int, dict[int, int]]  # for each search, the scores of vertices, unless it met a fault
    faults: dict[int, str] = {}  # by the step's number, where one kept it from being matched


class RepairRequest(Struct, array_like=True, frozen=True, tag="repair"):
    """A repair shard's part of a batch: first the vertices to send away, then those to wait for."""

    serial: int
    exports: dict[int, list[int]]  # by the shard that they go to
    imports: list[int]  # the shards that they come from
    entries: list[BatchEntry | LowerPrior]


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
