"""The endpoints under /v1. The routes and the OpenAPI description are both made from this list."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import NamedTuple

from aiohttp import web
from msgspec import Struct

from onefold.clustering.queries.decided import Decision, DecisionPage
from onefold.clustering.queries.explain import Explained
from onefold.clustering.queries.find import Findings
from onefold.clustering.queries.largest import Ranking
from onefold.clustering.queries.locate import Details
from onefold.clustering.queries.review import Queue
from onefold.clustering.queries.search import Hits
from onefold.clustering.queries.status import Status
from onefold.clustering.records.changes import Verdict
from onefold.clustering.steps import Fields
from onefold.stream.events.queries import Position
from onefold.stream.web.api import Api, Health, Levels


class Failure(Struct):
    error: str


class NotFound(Struct):
    found: bool


class Members(Struct):
    found: bool
    entity: str
    size: int
    members: list[str]
    cursor: str | None = None


class TextToFind(Struct):
    text: str
    limit: int = 10
    cursor: str | None = None


class FieldsToFind(Struct):
    fields: Fields
    limit: int = 10


class JudgedPair(Struct):
    records: tuple[str, str]
    verdict: Verdict


class JudgedPairs(Struct):
    judgements: list[JudgedPair]
    cursor: str | None


class Judgement(Struct):
    records: list[str]
    verdict: Verdict
    time: datetime | None = None
    by: str | None = None
    replaces: str | None = None
    after: Position | None = None


class Applied(Explained, frozen=True, kw_only=True):
    """The explanation of its first two records, with its id and time."""

    id: str
    time: datetime
    already: bool  # it was so before: an earlier decision says the same, or the one to clear was gone


class Waiting(Struct):
    """It is sent. To wait for it, send it again with this `time` and `after`."""

    waiting: bool
    id: str
    time: datetime
    already: bool
    after: Position


class Refused(Failure):
    conflicts: list[Decision]


class NamedStatus(Status, frozen=True):
    name: str
    backlog: int | None


class OpenRun(Struct):
    changes: int


class Endpoint(NamedTuple):
    path: str
    handler: Callable[[Api, web.Request], Awaitable[web.Response]]
    summary: str
    answers: dict[int, list[type]]
    parameters: tuple[str, ...] = ()
    body: type | None = None  # makes it a POST


_LOCATED: dict[int, list[type]] = {200: [Members, Details], 404: [NotFound]}
_PAGED = ("limit", "cursor")

ENDPOINTS = [
    Endpoint("/v1/records/{record}", Api.lookup, "A record's entity", _LOCATED, ("details", "cursor")),
    Endpoint(
        "/v1/entities/{entity}", Api.lookup, "The entity that an id leads to", _LOCATED, ("details", "cursor")
    ),
    Endpoint("/v1/find", Api.find, "The entities that have a text", {200: [Findings]}, body=TextToFind),
    Endpoint(
        "/v1/search", Api.search, "The entities that are like a record", {200: [Hits]}, body=FieldsToFind
    ),
    Endpoint(
        "/v1/explain",
        Api.explain,
        "Why two records are together or apart",
        {200: [Explained], 404: [Explained]},
        ("left", "right"),
    ),
    Endpoint("/v1/review", Api.listing, "The pairs that are most worth judging", {200: [Queue]}, _PAGED),
    Endpoint("/v1/largest", Api.listing, "The largest entities", {200: [Ranking]}, ("limit",)),
    Endpoint("/v1/judgements", Api.listing, "The pairs that are judged", {200: [JudgedPairs]}, _PAGED),
    Endpoint(
        "/v1/judgements",
        Api.judge,
        "Judge a pair, join records, take one out, or clear a decision",
        {200: [Applied], 202: [Waiting], 409: [Refused]},
        ("wait",),
        Judgement,
    ),
    Endpoint(
        "/v1/decisions",
        Api.listing,
        "Decisions, the newest first",
        {200: [DecisionPage]},
        (*_PAGED, "filter"),
    ),
    Endpoint("/v1/status", Api.status, "The counts, and any drift", {200: [NamedStatus]}),
    Endpoint("/v1/health", Api.health, "Whether the service keeps up", {200: [Health]}),
    Endpoint("/v1/runs", Api.runs, "The latest runs", {200: [Levels]}),
    Endpoint("/v1/open-run", Api.listing, "The run that is not yet full", {200: [OpenRun]}),
]
