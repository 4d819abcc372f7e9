"""Every configuration key, with its default. docs/configuration.md explains them."""

import hashlib
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from onefold.clustering.config.model import Model, Role, Share

Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e12)]
Moment: TypeAlias = Annotated[datetime, Meta(tz=True)]
Positive: TypeAlias = Annotated[int, Meta(ge=1)]

Kind: TypeAlias = Literal[
    "text", "person", "given-name", "middle-name", "surname", "generation", "sex", "organisation",
    "address", "town", "postcode", "date", "year", "phone", "email", "website", "identifier", "code",
    "number", "coordinates", "verbatim",
]  # fmt: skip
ComparatorName: TypeAlias = Literal[
    "exact", "jaro", "jaro-winkler", "levenshtein", "damerau", "token-sort", "token-set", "jaccard", "tokens",
    "name", "chinese", "date", "code", "relative", "distance",
]  # fmt: skip
Weight: TypeAlias = Annotated[float, Meta(ge=0, le=1_000)]
Format: TypeAlias = Literal["native", "debezium", "debezium-flat"]
ColumnType: TypeAlias = Annotated[str, Meta(pattern=r"^(date|(micro|nano)?timestamp|decimal\(\d{1,3}\))$")]
Method: TypeAlias = Literal["greedy", "center", "merge-center", "star"]
GoldenRule: TypeAlias = Literal["most-frequent", "newest", "longest", "preferred-source", "all", "none"]
Cover: TypeAlias = Literal["direct", "monotone", "connected"]
Filter: TypeAlias = Literal[
    "none", "random", "least-cohesive", "most-neighbours", "max-degree", "max-weight", "min-connectivity"
]


class Section(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Field(Section, frozen=True):
    kind: Kind = "text"
    role: Role | None = None
    compare: ComparatorName | None = None
    weight: Weight | None = None
    ranks: list[Positive] = []
    columns: list[str] = []
    within: list[str] = []
    separator: Annotated[str, Meta(min_length=1)] | None = None
    placeholders: list[str] = []
    date_order: Literal["dmy", "mdy"] = "dmy"
    day_zero: Literal["unix", "spreadsheet"] = "unix"
    country: str | None = None
    without: list[str] = []

    @property
    def is_evidence(self) -> bool:
        return self.weight != 0 and self.role != "bookkeeping"


NO_FIELDS_YET = {"(none)": Field(columns=["(no model is learned yet)"])}


class Source(Section, frozen=True):
    clean: bool = False
    columns: dict[str, list[str]] = {}
    topic: str | None = None
    format: Format | None = None
    id: list[str] = []
    types: dict[str, ColumnType] = {}
    unavailable: Annotated[str, Meta(pattern=r"^(hex:([0-9a-fA-F]{2})+|(?!hex:).+)$")] = (
        "__debezium_unavailable_value"
    )
    truncate: Literal["stop", "ignore"] = "stop"


class Veto(Section, frozen=True):
    fields: list[str]
    below: Share = 1.0
    unless: list[str] = []
    if_one_missing: bool = False
    firm: bool = True


class Rule(Section, frozen=True):
    equal: list[str] = []
    different: list[str] = []


class Match(Section, frozen=True):
    threshold: Annotated[float, Meta(gt=0, le=1)] | None = None
    floor: Share | None = None
    min_overlap: Share = 0.3
    text_weight: Weight | None = None
    clean_sources: bool = False
    learn_again: bool = True
    veto: list[Veto] = []
    rule: list[Rule] = []


class Bulk(Section, frozen=True):
    scheme: Literal["cbs", "arcs", "ecbs"] = "arcs"
    shrink: Literal["none", "lecp", "lbcp", "lbsp"] = "lbcp"
    exclude: bool = False
    strength: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    min_size: Positive = 1


class Blocking(Section, frozen=True):
    keys: list[list[str]] | None = None
    divide_by: list[str] | None = None
    limit: Annotated[int, Meta(ge=2)] = 100
    bulk: Bulk | None = None


class Repair(Section, frozen=True):
    method: Method = "greedy"
    cover: Cover = "direct"
    refine: bool = False
    filter: Filter = "max-degree"
    share: Annotated[float, Meta(gt=0, le=1)] = 0.5
    budget: Annotated[int, Meta(ge=0)] = 500
    max_work: Positive = 20_000
    settle_every: Positive = 10_000
    no_edge_cost: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.25
    no_edge_limit: Positive = 64


class Golden(Section, frozen=True):
    default: GoldenRule = "most-frequent"
    rules: dict[str, GoldenRule] = {}
    prefer: list[str] = []
    newest_by: str | None = None


class Service(Section, frozen=True):
    shards: Annotated[int, Meta(ge=1, le=256)] = 1
    repair_shards: Annotated[int, Meta(ge=1, le=256)] = 1
    partitions: Positive = 1
    replication: Positive | None = None
    query_wait_seconds: Annotated[float, Meta(gt=0)] = 60.0
    idle_settle_seconds: Annotated[float, Meta(ge=0)] = 10.0
    session_seconds: Annotated[float, Meta(ge=1, le=60)] = 10.0
    keep_store_seconds: Annotated[float, Meta(ge=0)] = 3600.0
    compact_seconds: Annotated[float, Meta(gt=0)] = 86_400.0


class Sla(Section, frozen=True):
    run_changes: Positive = 1_000
    limit_seconds: Annotated[float, Meta(gt=0)] = 60.0
    worker_hour_cost: Amount = 0.05
    penalty: Amount = 0.0
    penalty_per_minute: Amount = 0.0
    starts: Moment | None = None
    ends: Moment | None = None
    initial_load: bool = True
    live: bool = True
    steady_seconds: Annotated[float, Meta(gt=0)] = 60.0


class Input(Section, frozen=True):
    format: Format = "native"
    encoding: str = "utf-8"
    sheet: str | None = None


class Kafka(Section, frozen=True):
    tls: bool | None = None
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    key_password_file: str | None = None
    username: str | None = None
    password_file: str | None = None
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] = "PLAIN"
    token_url: str | None = None
    token_file: str | None = None
    scope: str | None = None
    extensions: dict[str, str] = {}
    region: str | None = None
    registry_url: str | None = None
    registry_username: str | None = None
    registry_password_file: str | None = None


class Config(Section, frozen=True):
    model: Model | None = None
    fields: dict[str, Field] = {}
    sources: dict[str, Source] = {}
    match: Match = Match()
    blocking: Blocking = Blocking()
    repair: Repair = Repair()
    golden: Golden = Golden()
    service: Service = Service()
    sla: Sla = Sla()
    input: Input = Input()
    kafka: Kafka = Kafka()

    def is_clean(self, source: str) -> bool:
        """Whether the source holds no duplicates of its own."""
        return self.match.clean_sources or (source in self.sources and self.sources[source].clean)

    @property
    def is_partial(self) -> bool:
        """Whether it leaves matching to be learned. A role asks for that, since a weighted mean has none."""
        return not self.model and (not self.fields or any(field.role for field in self.fields.values()))

    def with_matching(self, other: "Config") -> "Config":
        """With all that decides another's fingerprint."""
        sources = {}
        for name in self.sources | other.sources:
            own, theirs = (config.sources.get(name, Source()) for config in (self, other))
            if (source := replace(own, clean=theirs.clean, columns=theirs.columns)) != Source():
                sources[name] = source
        return replace(
            self,
            model=other.model,
            fields=other.fields,
            sources=sources,
            match=other.match,
            blocking=other.blocking,
        )

    def changed_roles(self) -> list[str]:
        """The fields whose role is not the one that the model was learned with."""
        if self.model is None:
            return []
        learned = {name: field.role for name, field in self.model.fields.items()}
        used = {name: field.role for name, field in self.fields.items() if field.is_evidence}
        return [name for name, role in used.items() if role not in (None, learned.get(name))]

    def fingerprint(self) -> str:
        """Differs between configurations that would build different graphs from the same records."""
        sources = [
            (name, s.clean, s.columns) for name, s in sorted(self.sources.items()) if s.clean or s.columns
        ]
        parts = (self.model, list(self.fields.items()), sources, self.match, self.blocking)
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
