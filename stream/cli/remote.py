"""`onefold produce`, `query` and `export`."""

import json
from contextlib import ExitStack
from itertools import chain
from typing import Annotated

import typer

from onefold.clustering.errors import InputError
from onefold.clustering.progress import progress
from onefold.clustering.records.changes import Settle
from onefold.stream.cli.options import (
    Brokers,
    Confidence,
    ConfigFile,
    EntityColumn,
    Files,
    Force,
    IdColumn,
    Name,
    Out,
    Overrides,
    Snapshot,
    SourceColumn,
    State,
    Timeout,
    base_config,
)
from onefold.stream.cli.printing import counted
from onefold.stream.cli.safety import check_output, check_row_numbers
from onefold.stream.cli.sources import ask, open_source
from onefold.stream.events.native import read_object
from onefold.stream.files.exports import write_goldens, write_pairs
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.memberships import replacing, write_confidences, write_memberships
from onefold.stream.files.snapshots import deletes_for
from onefold.stream.kafka.dataset import DEFAULT_BROKERS, DEFAULT_NAME


def produce(
    files: Files,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    id_column: IdColumn = None,
    source_column: SourceColumn = None,
    entity_column: EntityColumn = None,
    snapshot: Snapshot = False,
    force: Force = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Return only once the service has applied them.")
    ] = False,
    timeout: Timeout = 600,
) -> None:
    """Send files' changes to Kafka, followed by a settle."""
    from onefold.stream.kafka.client import Client

    inputs = Inputs(
        files, id_column, settings := base_config(config, overrides), source_column, entity_column
    )
    survey = inputs.survey()
    total = survey.changes
    with Client(brokers or DEFAULT_BROKERS, name, timeout, settings) as client, ExitStack() as held:
        client.wait(earlier := client.last_positions() if survey.numbered or snapshot else [])
        if survey.numbered and earlier:
            firsts = {row.source: row for row in inputs.numbered() if row.id == "1"}
            check_row_numbers(inputs, firsts.values(), lambda row: client.record(f"{row.source}:1")["found"])
        stored = (record for record, _ in client.memberships()) if earlier else ()
        gone, deletes = held.enter_context(deletes_for(inputs, stored, force)) if snapshot else (0, iter(()))
        total += gone
        positions = client.send(chain(progress(chain(inputs, deletes), "Sending", total), [Settle()]))
        if snapshot:
            typer.echo(f"{counted(gone, 'record')} deleted, which the snapshot lacks", err=True)
        ends = ", ".join(f"{position.partition}:{position.offset}" for position in positions)
        typer.echo(f"{counted(total, 'change')} sent to {positions[0].topic}, up to {ends}")
        if wait:
            client.wait(positions)


def query(
    record: Annotated[str | None, typer.Argument(help="A record, as SOURCE:ID.")] = None,
    entity: Annotated[str | None, typer.Option(metavar="ID", help="An entity, instead of a record.")] = None,
    search: Annotated[
        str | None, typer.Option(metavar="JSON", help="Some fields, to find the entities that are like them.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="With the golden record, the history, and records' values.")
    ] = False,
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
    """Print, as JSON, the entity of a record or an id, or those that a search finds."""
    if [record, entity, search].count(None) != 2:
        raise InputError("give one of a record, --entity and --search")
    asked: dict[str, object] = {"record": record, "entity": entity, "cursor": cursor, "details": details}
    if search is not None:
        try:
            asked["fields"] = read_object(search.encode(errors="replace"))
        except InputError:
            raise InputError("""--search takes a JSON object, such as '{"surname": "Byrne"}'""") from None
    if after:
        partition, _, offset = after.partition(":")
        if not (partition.isdecimal() and offset.isdecimal()):
            raise InputError("--after must be PARTITION:OFFSET, as `produce` prints it")
        asked["after"] = {"topic": f"{name}.changes", "partition": int(partition), "offset": int(offset)}
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        typer.echo(json.dumps(ask(source, **asked), ensure_ascii=False))


def export(
    out: Out = None,
    golden: Annotated[
        bool, typer.Option("--golden", help="One row for each entity, with its values.")
    ] = False,
    pairs: Annotated[bool, typer.Option("--pairs", help="One row for each scored pair.")] = False,
    confidence: Confidence = False,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write the current memberships as id,source,entity, the golden records, or the scored pairs."""
    if golden + pairs + confidence > 1:
        raise InputError("give only one of --golden, --pairs and --confidence")
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides) as source, replacing(out) as file:
        if golden:
            written = counted(write_goldens(file, source.goldens()), "entity", "entities")
        elif pairs:
            written = counted(write_pairs(file, source.pairs()), "pair")
        elif confidence:
            written = counted(write_confidences(file, source.confidences()), "record")
        else:
            written = counted(write_memberships(file, source.memberships()), "record")
    typer.echo(written, err=out is None)
