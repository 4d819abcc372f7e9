"""Onefold's public API: `Resolver` runs the engine in this process, and `Client` talks to the service."""

from typing import TYPE_CHECKING

from onefold.clustering.audit.confidence import ScoredPair
from onefold.clustering.audit.report import Audit
from onefold.clustering.config.schema import Config
from onefold.clustering.differences import Rebuilt
from onefold.clustering.entities.ballot import Golden, GoldenValue
from onefold.clustering.entities.golden import GoldenRecord
from onefold.clustering.errors import (
    ConfigError,
    InputError,
    JudgementError,
    OnefoldError,
    StoreBusyError,
    StoreDamagedError,
    StoreError,
)
from onefold.clustering.evaluation.quality import Quality, measure
from onefold.clustering.learning.learn import Learned
from onefold.clustering.queries.review import ReviewItem
from onefold.clustering.records.changes import Change, Delete, Judge, Settle, Upsert, Verdict
from onefold.clustering.records.drift import Drift
from onefold.clustering.resolver import Resolver, rebuild
from onefold.clustering.results import (
    Cause,
    Decision,
    Entity,
    Event,
    Explanation,
    Finding,
    Findings,
    Link,
    NotFound,
    PairScore,
    Part,
    SearchHit,
)
from onefold.clustering.settings.load import load_config
from onefold.clustering.steps import Fields, Move, Outcome
from onefold.stream.events.queries import Position
from onefold.stream.files.frames import Resolution, learn, resolve
from onefold.stream.kafka.dataset import ServiceError

if TYPE_CHECKING:
    from onefold.stream.kafka.client import Client

__all__ = [
    "Audit",
    "Cause",
    "Change",
    "Client",
    "Config",
    "ConfigError",
    "Decision",
    "Delete",
    "Drift",
    "Entity",
    "Event",
    "Explanation",
    "Fields",
    "Finding",
    "Findings",
    "Golden",
    "GoldenRecord",
    "GoldenValue",
    "InputError",
    "Judge",
    "JudgementError",
    "Learned",
    "Link",
    "Move",
    "NotFound",
    "OnefoldError",
    "Outcome",
    "PairScore",
    "Part",
    "Position",
    "Quality",
    "Rebuilt",
    "Resolution",
    "Resolver",
    "ReviewItem",
    "ScoredPair",
    "SearchHit",
    "ServiceError",
    "Settle",
    "StoreBusyError",
    "StoreDamagedError",
    "StoreError",
    "Upsert",
    "Verdict",
    "learn",
    "load_config",
    "measure",
    "rebuild",
    "resolve",
]


def __getattr__(name: str) -> object:
    """Kafka's library is slow to import, so it waits until `Client` is asked for."""
    if name != "Client":
        raise AttributeError(f"module 'onefold' has no attribute {name!r}")
    from onefold.stream.kafka.client import Client

    return Client
