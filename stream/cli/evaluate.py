"""`onefold evaluate`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from onefold.clustering.errors import InputError
from onefold.clustering.evaluation.quality import measure
from onefold.stream.files.memberships import read_memberships

_NAMES = ("precision", "recall (CRc)", "F1", "CPr", "PCPr", "wCPr", "F of CPr and CRc")


def evaluate(
    result: Annotated[Path, typer.Argument(help="What `run` or `export` wrote.")],
    truth: Annotated[Path, typer.Argument(help="The right entities: id, entity, and optionally source.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure a result against the truth."""
    found, right = read_memberships(result), read_memberships(truth)
    by_source = all(source is not None for file in (found, right) for source, _ in file)
    quality = measure(_named(result, found, by_source), _named(truth, right, by_source))
    if as_json:
        typer.echo(json.dumps(quality._asdict()))
    else:
        typer.echo("\n".join(f"{name:18}{value:.3f}" for name, value in zip(_NAMES, quality, strict=True)))


def _named(path: Path, memberships: Mapping[tuple[str | None, str], str], by_source: bool) -> dict[str, str]:
    named = {f"{source}:{id}" if by_source else id: entity for (source, id), entity in memberships.items()}
    if len(named) < len(memberships):
        raise InputError(f"ids repeat between the sources of {path}, so both files need a source column")
    return named
