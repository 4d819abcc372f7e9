"""What the four steps hand to each other. All of it can be serialised, so they can run apart.

    change --prepare--> Prepared --sequence--> Step --match--> Step + Found --repair--> Outcome

The graph's vertices are integers: the number of the change that made them. A vertex stands for one
record, or for all the records that are exact copies of each other.
"""

from typing import TypeAlias

from msgspec import Struct

Scalar: TypeAlias = str | int | float | bool | None
Fields: TypeAlias = dict[str, Scalar | list[Scalar]]

# A vertex's neighbours, each with the pair's raw score, or None where a veto bars the pair.
Edges: TypeAlias = dict[int, int | None]


class Profile(Struct, array_like=True, frozen=True, gc=False):
    """A record as matching sees it."""

    values: tuple[str, ...]  # normalised, in the order of the configured fields; "" is missing
    clean_source: str | None = None  # its source, if that holds no duplicates of its own
    vector: bytes = b""  # of its text, if the model uses that


class Content(Struct, array_like=True, frozen=True, gc=False):
    fields: Fields
    profile: Profile
    keys: list[str]
    digest: bytes  # of the profile
    shareable: bool  # whether its copies are certain to be one entity


class Prepared(Struct, array_like=True, frozen=True, gc=False, tag="change"):
    record: str
    version: int | None
    content: Content | None  # None for a delete
    keep: list[str] | bool = False
    former: str | None = None  # a record's name


class Step(Struct, array_like=True, frozen=True, gc=False):
    """A numbered change that has an effect, as a record's move between vertices."""

    number: int
    record: str
    old: int | None  # None for an insert
    new: int | None  # None for a delete
    vacated: bool = False  # `old` is left without records
    profile: Profile | None = None  # set when `new` needs its edges found
    keys: list[str] = []
    doublings: int = 0  # set when the prior steps down: how often the data has doubled since it was learned


class Found(Struct, array_like=True, frozen=True, gc=False):
    """What matching found for a step."""

    edges: Edges | None = None  # all those of its new vertex; None if they are as before
    revised: list[dict[int, Edges]] = []  # groups of older vertices, with all the edges within each


class Outcome(Struct, gc=False):
    """What one increment did to the entities."""

    memberships: list[tuple[str, str | None]] = []  # a record and its new entity; None once deleted
    changed: list[str] = []  # live entities whose members changed
    merged: list[tuple[str, str]] = []  # an id that was merged away, and where it leads
    emptied: list[str] = []  # ids whose records were all deleted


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
    sequence_seconds: float = 0
    match_seconds: float = 0
    repair_seconds: float = 0
