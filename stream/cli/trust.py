"""`onefold explain`, `judge`, `judgements` and `review`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import checked_judge
from onefold.clustering.resolver import Resolver
from onefold.stream.cli.options import Brokers, ConfigFile, Name, Out, Overrides, State, Timeout
from onefold.stream.cli.safety import check_output
from onefold.stream.cli.sources import ask, open_source
from onefold.stream.events.queries import Answer
from onefold.stream.files.exports import write_judgements, write_queue
from onefold.stream.files.labels import read_labels
from onefold.stream.files.memberships import replacing
from onefold.stream.kafka.dataset import DEFAULT_NAME


def explain(
    records: Annotated[tuple[str, str], typer.Argument(metavar="RECORD RECORD", help="Each as SOURCE:ID.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole answer as JSON.")] = False,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Say why two records are, or are not, one entity."""
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        account = ask(source, explain=records)
    if as_json:
        typer.echo(json.dumps(account, ensure_ascii=False))
    elif not account["found"]:
        raise InputError(account["message"])
    else:
        _print(account)


def _print(account: Answer) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    (a, b), (one, other), scale = account["records"], account["entities"], account["scale"]
    where = f"one entity, {one}" if one == other else f"two entities, {one} and {other}"
    console.print(f"{a} and {b} are {where}.\n{account['message']}", soft_wrap=True)
    if len(account["path"]) > 2:
        console.print(f"The path: {' -> '.join(account['path'])}", soft_wrap=True)
    table = Table("Field", a, b, "Similarity", "Weight", box=None, header_style="bold", padding=(0, 2, 0, 0))
    for column in table.columns:
        column.overflow, column.justify = "fold", "right" if column in table.columns[3:] else "left"
    for part in account["fields"]:
        similarity = "" if part["similarity"] is None else f"{part['similarity']:.2f}"
        table.add_row(
            part["field"], part["left"], part["right"], similarity, f"{part['weight'] / scale:+.2f}"
        )
    table.add_row("Score", "", "", "", f"{account['score'] / scale:+.2f}", style="bold")
    table.add_row("A match from", "", "", "", f"{account['threshold'] / scale:+.2f}")
    console.print("", table, sep="\n")
    if account["probability"] is not None:
        console.print(
            f"\nBy their own values, they are the same with probability {account['probability']:.3f}."
        )


def judge(
    judgement: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RECORD RECORD VERDICT]", help="The verdict is same, different or clear."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--from", help="A table with the columns left, right and verdict.")
    ] = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Overrule matching for a pair of records, or for those in a table."""
    if file and not judgement:
        judges = [
            checked_judge(pair, "same" if same else "different") for pair, same in read_labels(file).items()
        ]
    elif judgement and len(judgement) == 3 and not file:
        judges = [checked_judge(judgement[:2], judgement[2])]
    else:
        raise InputError("give two records and a verdict, or a table with --from")
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        if isinstance(source, Resolver):
            source.apply(judges)
        else:
            for one in judges:
                source.judge(*one.records, one.verdict)
        if file:
            typer.echo(f"{len(judges):,} judgements")
        else:
            account = ask(source, explain=judges[0].records)
            now = "one entity" if account["same_entity"] else "two entities" if account["found"] else None
            typer.echo(f"They are now {now}. {account['message']}" if now else f"Noted. {account['message']}")


def judgements(
    out: Out = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write the judgements as left,right,verdict, which `--labels` and `judge --from` read."""
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides) as source, replacing(out) as file:
        written = write_judgements(file, source.judgements())
    typer.echo(f"{written:,} judgements", err=out is None)


def review(
    out: Out = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000, help="How many pairs.")] = 100,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
) -> None:
    """Write the pairs most worth judging. Fill in their verdicts, and give them to `judge --from`."""
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides) as source, replacing(out) as file:
        queue = ((doubt, ask(source, explain=doubt.records)) for doubt in source.review(limit))
        written = write_queue(file, queue)
    typer.echo(f"{written:,} pairs", err=out is None)
