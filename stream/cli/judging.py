"""`onefold judge`, `join`, `take-out`, `judgements`, `decisions` and `withdraw`."""

from pathlib import Path
from typing import Annotated

import typer

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import checked_judge
from onefold.clustering.resolver import Resolver
from onefold.stream.cli.options import Brokers, By, ConfigFile, Name, Out, Overrides, State, Timeout
from onefold.stream.cli.printing import counted
from onefold.stream.cli.safety import check_output
from onefold.stream.cli.sources import open_source
from onefold.stream.files.exports import write_decisions, write_judgements
from onefold.stream.files.labels import read_labels
from onefold.stream.files.memberships import replacing
from onefold.stream.kafka.dataset import DEFAULT_NAME


def judge(
    judgement: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RECORD RECORD VERDICT]", help="The verdict is same, different or clear."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--from", help="A table with the columns left, right and verdict.")
    ] = None,
    by: By = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Overrule matching for a pair of records, or for those in a table."""
    if file and not judgement:
        labels = read_labels(file).items()
        judges = [checked_judge(pair, "same" if same else "different", by=by) for pair, same in labels]
    elif judgement and len(judgement) == 3 and not file:
        judges = [checked_judge(judgement[:2], judgement[2], by=by)]
    else:
        raise InputError("give two records and a verdict, or a table with --from")
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        if not file and judges[0].verdict == "clear" and not source.explain(*judges[0].pairs()[0]).judged:
            typer.echo("There is no judgement on them to clear.", err=True)
        if isinstance(source, Resolver):
            source.apply(judges)
        else:
            for one in judges:
                source.decide(one)
        if file:
            typer.echo(counted(len(judges), "judgement"))
        else:
            account = source.explain(*judges[0].pairs()[0])
            now = "one entity" if account.same_entity else "two entities" if account.found else None
            typer.echo(f"They are now {now}. {account.message}" if now else f"Noted. {account.message}")


def join(
    entities: Annotated[
        tuple[str, str],
        typer.Argument(metavar="ENTITY ENTITY", help="Each as its id, or one of its records."),
    ],
    by: By = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Judge all the records of two entities the same."""
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        source.join(*entities, by=by)
        if joined := source.entity(entities[0]) or source.entity_of(entities[0]):
            typer.echo(f"They are now one entity, {joined['id']}, of {counted(joined['size'], 'record')}.")


def take_out(
    record: Annotated[str, typer.Argument(help="As SOURCE:ID.")],
    by: By = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Judge a record different from all the others of its entity."""
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        source.take_out(record, by=by)
        if entity := source.entity_of(record):
            typer.echo(f"It is now in the entity {entity.id}, of {counted(entity.size, 'record')}.")


def judgements(
    out: Out = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write the judged pairs as left,right,verdict, which `--labels` and `judge --from` read."""
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides) as source, replacing(out) as file:
        written = write_judgements(file, source.judgements())
    typer.echo(counted(written, "judgement"), err=out is None)


def decisions(
    out: Out = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write each verdict, join and taking out, with when and by whom, the newest first."""
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides) as source, replacing(out) as file:
        written = write_decisions(file, source.decisions())
    typer.echo(counted(written, "decision"), err=out is None)


def withdraw(
    id: Annotated[str, typer.Argument(help="As `onefold decisions` gives it.")],
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Clear one decision."""
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        if (decision := next((each for each in source.decisions() if each.id == id), None)) is None:
            raise InputError(f"there is no decision {id}")
        source.withdraw(decision)
    typer.echo("It is withdrawn.")
