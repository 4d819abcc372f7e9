"""What the stages send each other, as MessagePack.

intake -LogBatch-> sequence -Work-> match x N -Matched-> route -Order-> repair x M -Parcel-> repair
                      '---------------Outline------------^  ^------Heard------'
"""

from typing import TypeAlias

from msgspec import Raw, Struct

from clustering.entities.directory import Entity
from clustering.records.changes import Settle
from clustering.steps import Found, Prepared, Step
from stream.formats.queries import Query


class Asked(Struct, array_like=True, frozen=True, tag="query"):
    query: Query


Entry: TypeAlias = Prepared | Settle | Asked


class LogBatch(Struct, array_like=True, frozen=True):
    """The valid part of a stretch of one input partition."""

    topic: str
    partition: int
    end: int  # the offset after the stretch
    entries: list[Entry]
    times: list[float]  # when each entry was produced


class Work(Struct, array_like=True, frozen=True):
    serial: int
    steps: list[Step]


class Stepped(Struct, array_like=True, tag="step"):
    step: Step  # less its values and keys, which repair has no use for
    produced: float
    found: Found = Found()


class SettleAt(Struct, array_like=True, frozen=True, tag="settle"):
    number: int


class LowerPrior(Struct, array_like=True, frozen=True, tag="prior"):
    doublings: int


class Lookup(Struct, array_like=True, frozen=True, tag="lookup"):
    query: Query
    vertex: int | None  # of its record, if it asks for one that exists


class Seek(Struct, array_like=True, frozen=True, tag="seek"):
    """Asks every repair shard what it knows of an entity id."""

    ticket: int
    id: str
    cursor: str | None


class Outline(Struct, array_like=True, frozen=True, tag="outline"):
    serial: int
    shards: int  # how many will answer
    entries: list[Stepped | SettleAt | Lookup]


class Matched(Struct, array_like=True, frozen=True, tag="matched"):
    serial: int
    shard: int
    found: dict[int, Found]  # by the step's number, where anything was


class Heard(Struct, array_like=True, frozen=True, tag="heard"):
    ticket: int
    leads_to: str
    entity: Entity | None


class Order(Struct, array_like=True, frozen=True, tag="order"):
    """A repair shard's part of a batch: first the vertices to send away, then those to wait for."""

    serial: int
    exports: dict[int, list[int]]  # by the shard that they go to
    imports: list[int]  # the shards that they come from
    entries: list[Stepped | SettleAt | LowerPrior | Lookup | Seek]


class Parcel(Struct, array_like=True, frozen=True, tag="parcel"):
    serial: int
    sender: int
    index: int
    count: int
    rows: list[Raw]
