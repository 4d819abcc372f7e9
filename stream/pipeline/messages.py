"""What the stages send each other, as MessagePack.

intake -LogBatch-> sequence -Work-> match x N -Matched-> route -Order-> repair x M -Parcel-> repair
                      '---------------Outline------------^  ^---Heard, Lap----'
"""

from typing import TypeAlias

from msgspec import Raw, Struct

from clustering.inquiry.asker import Question
from clustering.records.changes import Judge, Settle
from clustering.steps import Found, Prepared, Profile, Step
from stream.formats.queries import Query
from stream.pipeline.rejections import Original
from stream.pipeline.replica import Held


class Asked(Struct, array_like=True, frozen=True, tag="query"):
    query: Query


class Judged(Struct, array_like=True, frozen=True, tag="judged"):
    judge: Judge
    message: Original  # only the ledger can tell whether it must be rejected


Entry: TypeAlias = Prepared | Settle | Judged | Asked


class LogBatch(Struct, array_like=True, frozen=True):
    """The valid part of a stretch of one input partition."""

    topic: str
    partition: int
    end: int  # the offset after the stretch
    entries: list[Entry]
    times: list[float]  # when each entry was produced
    cpu_seconds: float  # spent on it so far
    offsets: list[int] = []  # of each entry's message; format 1 has none

    def origin(self, place: int) -> Original:
        return Original(self.topic, self.partition, self.offsets[place] if self.offsets else self.end - 1)


class Work(Struct, array_like=True, frozen=True):
    serial: int
    steps: list[Step]
    searches: dict[int, Profile]  # by their place in the outline


class Stepped(Struct, array_like=True, tag="step"):
    """An increment."""

    steps: list[Step]  # less their values and keys, which repair has no use for
    held: Held | None  # the record that it writes
    produced: float
    records: int  # how many there are after it
    found: list[Found] = []
    origin: Original | None = None


class SettleAt(Struct, array_like=True, frozen=True, tag="settle"):
    number: int


class LowerPrior(Struct, array_like=True, frozen=True, tag="prior"):
    doublings: int


class Lookup(Struct, array_like=True, frozen=True, tag="lookup"):
    query: Query
    question: Question
    ticket: int = 0  # set if every repair shard is asked, and the route stage concludes


class Outline(Struct, array_like=True, tag="outline"):
    serial: int
    shards: int  # how many will answer
    entries: list[Stepped | SettleAt | Lookup]
    cpu_seconds: float
    comparisons: int = 0


class Matched(Struct, array_like=True, frozen=True, tag="matched"):
    serial: int
    shard: int
    found: dict[int, Found]  # by the step's number, where anything was
    searched: dict[int, dict[int, int]]  # for each search, the scores of vertices, unless it met a fault
    comparisons: int
    cpu_seconds: float
    faults: dict[int, str] = {}  # by the step's number, where one kept it from being matched


class Heard(Struct, array_like=True, frozen=True, tag="heard"):
    ticket: int
    part: bytes  # empty if the shard met a fault


class EndRun(Struct, array_like=True, frozen=True, tag="end"):
    run: int


class Lap(Struct, array_like=True, tag="lap"):
    """One publisher's part of a run."""

    run: int
    seconds: float  # the longest from produce to publish
    cpu_seconds: float
    published: float
    entities: int


class Order(Struct, array_like=True, frozen=True, tag="order"):
    """A repair shard's part of a batch: first the vertices to send away, then those to wait for."""

    serial: int
    exports: dict[int, list[int]]  # by the shard that they go to
    imports: list[int]  # the shards that they come from
    entries: list[Stepped | SettleAt | LowerPrior | Lookup | EndRun]


class Parcel(Struct, array_like=True, frozen=True, tag="parcel"):
    serial: int
    sender: int
    index: int
    count: int
    rows: list[Raw]
    published_to: dict[str, str] = {}  # the identities of the topics that have its entities
