"""Prints a result as JSON or as a table."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import msgspec
import typer
from rich.console import Console
from rich.table import Table

Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_json(value: object) -> None:
    typer.echo(msgspec.json.encode(value).decode())


def print_table(header: tuple[str, ...], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*row)
    Console(highlight=False, width=120).print(table)


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def printable(text: str) -> str:
    """A value must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
