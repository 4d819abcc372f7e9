"""What a command reads or asks: an embedded store, or the service."""

import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from onefold.clustering.resolver import Resolver
from onefold.stream.cli.options import base_config, now
from onefold.stream.events.queries import Answer, answer, checked, read_query
from onefold.stream.kafka.dataset import DEFAULT_BROKERS

if TYPE_CHECKING:
    from onefold.stream.kafka.client import Client


def open_source(
    state: Path | None,
    brokers: str | None,
    name: str,
    config: Path | None,
    overrides: list[str] | None,
    timeout: float = 30,
) -> "Resolver | Client":
    """Brokers come first: where both are set, the folder is a worker's."""
    if state and not brokers:
        return Resolver(state=state, now=now)
    from onefold.stream.kafka.client import Client

    return Client(brokers or DEFAULT_BROKERS, name, timeout, base_config(config, overrides))


def ask(source: "Resolver | Client", **asked: object) -> Answer:
    query = read_query({"query_id": uuid.uuid4().hex, **asked})
    return checked(answer(source.engine, query)) if isinstance(source, Resolver) else source.ask(query)
