"""Every configuration key, with its default. docs/configuration.md explains them."""

import hashlib
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Positive: TypeAlias = Annotated[int, Meta(ge=1)]

Kind: TypeAlias = Literal[
    "text", "person", "organisation", "address", "date", "year", "phone", "email",
    "code", "number", "coordinates", "verbatim",
]  # fmt: skip
ComparatorName: TypeAlias = Literal[
    "exact", "jaro", "jaro-winkler", "levenshtein", "damerau", "token-sort", "jaccard", "relative", "distance"
]
Method: TypeAlias = Literal["greedy", "center", "merge-center", "star"]
Cover: TypeAlias = Literal["direct", "monotone", "connected"]
Filter: TypeAlias = Literal[
    "none", "random", "least-cohesive", "most-neighbours", "max-degree", "max-weight", "min-connectivity"
]


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Field(Section, frozen=True):
    kind: Kind = "text"
    compare: ComparatorName | None = None
    weight: Annotated[float, Meta(ge=0, le=1_000_000)] = 1.0
    columns: list[str] = []
    separator: Annotated[str, Meta(min_length=1)] | None = None
    placeholders: list[str] = []
    date_order: Literal["dmy", "mdy"] = "dmy"


class Veto(Section, frozen=True):
    field: str
    below: Share = 1.0
    if_one_missing: bool = False


class Match(Section, frozen=True):
    threshold: Annotated[float, Meta(ge=0.2, le=1)] = 0.85
    floor: Share | None = None
    min_overlap: Share = 0.3
    veto: list[Veto] = []


class Blocking(Section, frozen=True):
    keys: list[list[str]] | None = None
    divide_by: list[str] | None = None
    limit: Annotated[int, Meta(ge=2)] = 100


class Repair(Section, frozen=True):
    method: Method = "greedy"
    cover: Cover = "direct"
    refine: bool = False
    filter: Filter = "most-neighbours"
    share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    budget: Annotated[int, Meta(ge=0)] = 500
    max_work: Positive = 100_000
    settle_every: Positive = 10_000
    no_edge_cost: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.15


class Service(Section, frozen=True):
    partitions: Positive = 1
    replication: Positive | None = None
    query_wait_seconds: Annotated[float, Meta(gt=0)] = 60.0
    idle_settle_seconds: Annotated[float, Meta(ge=0)] = 10.0
    session_seconds: Annotated[float, Meta(ge=1, le=60)] = 10.0


class Config(Section, frozen=True):
    fields: dict[str, Field] = {}
    match: Match = Match()
    blocking: Blocking = Blocking()
    repair: Repair = Repair()
    service: Service = Service()

    def fingerprint(self) -> str:
        """Differs between configurations that would build different graphs from the same records."""
        parts = (list(self.fields.items()), self.match, self.blocking)
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
