"""`onefold find`, `explain` and `review`."""

import json
import shlex
import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from onefold.clustering.errors import InputError
from onefold.stream.cli.options import AsJson, Brokers, ConfigFile, Name, Out, Overrides, State, Timeout
from onefold.stream.cli.printing import counted, printable
from onefold.stream.cli.safety import check_output
from onefold.stream.cli.sources import ask, open_source
from onefold.stream.events.queries import MAX_MATCHES, Answer
from onefold.stream.files.exports import write_queue
from onefold.stream.files.memberships import replacing
from onefold.stream.kafka.dataset import DEFAULT_NAME

_TERMS = {"(prior)": "(before any evidence)", "(text)": "(all text together)"}


def find(
    text: Annotated[list[str], typer.Argument(help="A name, part of an email, a phone, a record or an id.")],
    limit: Annotated[int, typer.Option(min=1, max=MAX_MATCHES, help="How many entities.")] = 10,
    cursor: Annotated[str | None, typer.Option(help="From the last answer, for the next entities.")] = None,
    as_json: AsJson = False,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 30,
) -> None:
    """Find entities from any text. Exact ones come first."""
    with open_source(state, brokers, name, config, overrides, timeout) as source:
        found = source.find(" ".join(text).encode(errors="replace").decode(), limit, cursor)
    if as_json:
        typer.echo(json.dumps(found, ensure_ascii=False))
        return
    typer.echo(f"{'Over ' * found.more}{counted(found.total, 'entity', 'entities')}")
    for each in found.matches:
        matched = "; ".join(f"{column} {each.values[column]}" for column in each.matched)
        parts = (each.entity, each.name, counted(each.size, "record"), each.record, matched)
        typer.echo(printable("  ".join(filter(None, parts))))
    if found.cursor:
        typer.echo(f"For more, add --cursor {shlex.quote(found.cursor)}")


def explain(
    records: Annotated[tuple[str, str], typer.Argument(metavar="RECORD RECORD", help="Each as SOURCE:ID.")],
    as_json: AsJson = False,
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
    width = None if sys.stdout.isatty() else sys.maxsize  # only a screen has an edge
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    has_model = account["probability"] is not None
    (a, b), (one, other), scale = account["records"], account["entities"], account["scale"]
    where = f"one entity, {one}" if one == other else f"two entities, {one} and {other}"
    console.print(f"{a} and {b} are {where}.\n{account['message']}", soft_wrap=True)
    if len(account["path"]) > 2:
        console.print(f"The path: {' -> '.join(account['path'])}", soft_wrap=True)
    if account["swapped"]:
        console.print("One has its given name and surname in each other's place.")
    figures = ("Similarity", "Evidence", "Weight") if has_model else ("Similarity", "Weight")
    table = Table("Field", a, b, *figures, box=None, header_style="bold", padding=(0, 2, 0, 0))
    for column in table.columns:
        column.overflow, column.justify = "fold", "right" if column in table.columns[3:] else "left"
    for part in account["fields"]:
        name, similarity = part["field"], "" if part["similarity"] is None else f"{part['similarity']:.2f}"
        values = (printable(entered.get(name, "")) for entered in account["entered"])
        evidence = "" if part["evidence"] is None or not similarity else f"{part['evidence'] / scale:+.2f}"
        weight = f"{part['weight'] / scale:+.2f}"
        table.add_row(_TERMS.get(name, name), *values, similarity, *[evidence] * has_model, weight)
    blanks = [""] * (len(table.columns) - 2)
    table.add_row("Score", *blanks, f"{account['score'] / scale:+.2f}", style="bold")
    table.add_row("A match from", *blanks, f"{account['threshold'] / scale:+.2f}")
    console.print("", table, sep="\n")
    if has_model:
        console.print(
            f"\nBy their own values, they are the same with probability {account['probability']:.3f}.\n"
            "Evidence is what a field says by itself. Its weight is what it adds against the likeliest "
            "other case, such as twins.",
            soft_wrap=True,
        )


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
    typer.echo(counted(written, "pair"), err=out is None)
