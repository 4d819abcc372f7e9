"""`onefold produce`, `query` and `export`."""

import json
import uuid
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from clustering.config.schema import Config
from clustering.errors import InputError
from clustering.records.changes import Settle
from clustering.resolver import Resolver
from stream.broker.client import Client
from stream.broker.dataset import DEFAULT_BROKERS, DEFAULT_NAME
from stream.cli.options import (
    Brokers,
    ConfigFile,
    Files,
    IdColumn,
    Name,
    Out,
    Overrides,
    State,
    Timeout,
    base_config,
    progress,
)
from stream.formats.files import Inputs
from stream.formats.memberships import replacing, write_memberships
from stream.formats.queries import answer, read_query


def produce(
    files: Files,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    id_column: IdColumn = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return only once the service has applied them.")
    ] = False,
    timeout: Timeout = 600,
) -> None:
    """Send files' changes to Kafka, followed by a settle."""
    inputs = Inputs(files, id_column, settings := base_config(config, overrides))
    total = inputs.survey().changes
    with Client(brokers or DEFAULT_BROKERS, name, timeout, settings) as client:
        positions = client.send(chain(progress(inputs, "Sending", total), [Settle()]))
        ends = ", ".join(f"{position.partition}:{position.offset}" for position in positions)
        typer.echo(f"{total:,} changes sent to {positions[0].topic}, up to {ends}")
        if wait:
            client.wait(positions)


def query(
    record: Annotated[str | None, typer.Argument(help="A record, as SOURCE:ID.")] = None,
    entity: Annotated[str | None, typer.Option(metavar="ID", help="An entity, instead of a record.")] = None,
    cursor: Annotated[str | None, typer.Option(help="From the last answer, for the next members.")] = None,
    after: Annotated[
        str | None, typer.Option(metavar="PARTITION:OFFSET", help="Wait until this change is applied.")
    ] = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Print, as JSON, the entity of a record or an id."""
    if (record is None) == (entity is None):
        raise InputError("give either a record or --entity")
    asked: dict[str, object] = {
        "query_id": uuid.uuid4().hex,
        "record": record,
        "entity": entity,
        "cursor": cursor,
    }
    if after:
        partition, _, offset = after.partition(":")
        if not (partition.isdecimal() and offset.isdecimal()):
            raise InputError("--after must be PARTITION:OFFSET, as `produce` prints it")
        asked["after"] = {"topic": f"{name}.changes", "partition": int(partition), "offset": int(offset)}
    with _open(state, brokers, name, timeout, base_config(config, overrides)) as source:
        question = read_query(asked)
        reply = source.ask(question) if isinstance(source, Client) else answer(source, question)
    typer.echo(json.dumps(reply, ensure_ascii=False))


def export(
    out: Out = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write the current memberships as id,source,entity."""
    with _open(state, brokers, name, 30, base_config(config, overrides)) as source, replacing(out) as file:
        written = write_memberships(file, source.memberships())
    typer.echo(f"{written:,} records", err=out is None)


def _open(
    state: Path | None, brokers: str | None, name: str, timeout: float, settings: Config
) -> Resolver | Client:
    """Brokers come first: where both are set, the folder is a worker's."""
    return (
        Resolver(state=state)
        if state and not brokers
        else Client(brokers or DEFAULT_BROKERS, name, timeout, settings)
    )
