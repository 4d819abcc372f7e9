"""Onefold's public API: `Resolver` runs the engine in this process, and `Client` talks to the service."""

from clustering.config.load import load_config
from clustering.config.schema import Config
from clustering.entities.directory import Entity
from clustering.errors import ConfigError, InputError, OnefoldError, StoreError
from clustering.evaluation.quality import Quality, measure
from clustering.learning.learn import learn
from clustering.rebuild import rebuild
from clustering.records.changes import Change, Delete, Judge, Settle, Upsert
from clustering.resolver import Resolver
from clustering.steps import Outcome
from stream.broker.client import Client
from stream.broker.dataset import ServiceError
from stream.formats.frames import resolve
from stream.formats.queries import Position

__all__ = [
    "Change",
    "Client",
    "Config",
    "ConfigError",
    "Delete",
    "Entity",
    "InputError",
    "Judge",
    "OnefoldError",
    "Outcome",
    "Position",
    "Quality",
    "Resolver",
    "ServiceError",
    "Settle",
    "StoreError",
    "Upsert",
    "learn",
    "load_config",
    "measure",
    "rebuild",
    "resolve",
]
