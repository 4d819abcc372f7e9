"""What the four steps hand to each other. All of it can be serialised, so they can run apart.

    change --prepare--> Prepared --sequence--> Step --match--> Step + Found --repair--> Outcome

The graph's vertices are integers: the number of the change that made them. A vertex stands for one
record, for all that are exact copies of each other, or for all that are judged to be the same.
"""

from datetime import datetime
from typing import TypeAlias

from msgspec import Struct

from onefold.clustering.edges import Edges
from onefold.clustering.marks import Marks

MAX_ENTITY_BYTES = 64  # of an id

Scalar: TypeAlias = str | int | float | bool | None
Fields: TypeAlias = dict[str, Scalar | list[Scalar]]


class Written(Struct, array_like=True, frozen=True, gc=False):
    """A live record as it came in."""

    number: int  # of the change that gave it these fields
    fields: Fields
    values: tuple[str, ...] = ()  # those of its profile; format 1 has none


class Profile(Struct, array_like=True, frozen=True, gc=False):
    """A record as matching sees it."""

    values: tuple[str, ...]  # normalised, in the order of the configured fields; "" is missing
    clean_sources: tuple[str, ...] = ()  # those of its vertex's sources that hold no duplicates of their own
    stands_for: int = 0  # its vertex, if it is a judged record's; any other has its vertex's number
    marks: Marks = ()


class Content(Struct, array_like=True, frozen=True, gc=False):
    fields: Fields
    profile: Profile
    packed: bytes  # the profile as kernels read it
    digest: bytes  # of the profile


class Prepared(Struct, array_like=True, frozen=True, gc=False, tag="change"):
    record: str
    version: int | None
    content: Content | None  # None for a delete
    keep: list[str] | bool = False
    former: str | None = None  # a record's name
    where: Fields | None = None  # the values that a delete expects
    time: datetime | None = None
    entity: str | None = None  # its id in an earlier system


class Cause(Struct, frozen=True, gc=False):
    op: str  # "insert", "update", "delete", "settle", "rebuild", or the verdict of a judgement
    records: list[str]


class Event(Struct, frozen=True, gc=False):
    """Records went from one entity to another."""

    kind: str  # "merge" ended the first, "split" began the second, and after a "move" both remain
    source: str
    target: str
    records: int
    change: int
    cause: Cause
    time: datetime | None = None


class Move(Struct, frozen=True, gc=False):
    """As an event, but it names the records, and they may also come from nowhere or go there."""

    kind: str  # also "new" and "join" for an insert, and "emptied" and "leave" for a delete
    before: str | None
    after: str | None
    records: list[str]
    change: int
    cause: Cause
    time: datetime | None


class Claim(Struct, array_like=True, frozen=True, gc=False):
    """A record came with an id from an earlier system."""

    id: str
    vertices: list[int]  # of the live records that came with it, one for each; this one's is last


class Step(Struct, array_like=True, gc=False):
    """A record's move between vertices. A change takes one, unless it has to do with a judged record."""

    number: int
    record: str  # "" if another repair shard has it, and this one may only have edges to its old vertex
    old: int | None  # None for an insert
    new: int | None  # None for a delete
    retired: int | None = None  # a profile that is no longer needed
    profile: Profile | None = None  # set when `new` needs its edges found
    packed: bytes = b""  # that profile as kernels read it; if it is empty, they pack it themselves
    barred: list[int] = []  # the vertices that `new` is judged to differ from
    cause: Cause | None = None  # of its increment, where that is not this very move
    doublings: int = 0  # set when the prior steps down: how often the data has doubled since it was learned
    time: datetime | None = None  # of its change
    claim: Claim | None = None


def is_settle_due(steps: list[Step], every: int) -> bool:
    """Whether one of an increment's numbers is a multiple of `every`."""
    return steps[-1].number % every < len(steps)


class Found(Struct, array_like=True, frozen=True, gc=False):
    """What matching found for a step."""

    edges: bytes | None = None  # all those of its new vertex, packed; None if they are as before
    revised: list[dict[int, Edges]] = []  # groups of older vertices, with all the edges within each


class Outcome(Struct, gc=False):
    """What one increment did to the entities."""

    memberships: list[tuple[str, str | None]] = []  # a record and its new entity; None once deleted
    changed: list[str] = []  # live entities whose members changed
    merged: list[tuple[str, str]] = []  # an id that was merged away, and where it leads
    emptied: list[str] = []  # ids whose records were all deleted
    edited: list[tuple[str, str]] = []  # a record that may have changed, and the entity that it stays in
    # An id that was merged away earlier, and where it now leads, if at all.
    redirected: list[tuple[str, str | None]] = []
    moves: list[Move] = []  # in the order in which they give the memberships


class Tally(Struct):
    """Running counts of the work done in this process."""

    changes: int = 0
    ignored: int = 0
    comparisons: int = 0
    merges: int = 0
    splits: int = 0
    moves: int = 0
    covered: int = 0
    kept: int = 0
    edge_visits: int = 0
    transferred: int = 0  # vertices, between repair shards
    sequence_seconds: float = 0
    match_seconds: float = 0
    repair_seconds: float = 0
