"""`onefold generate`."""

import csv
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from onefold.clustering.errors import InputError
from onefold.clustering.evaluation.people import FIELDS, people
from onefold.clustering.progress import progress
from onefold.stream.cli.options import Out
from onefold.stream.files.memberships import replacing


def generate(
    count: Annotated[int, typer.Argument(metavar="N", min=0, help="How many rows to write.")],
    out: Out = None,
    truth: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A file for each row's true entity.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same rows.")] = 0,
    duplicates: Annotated[float, typer.Option(help="The share of rows that repeat a person.")] = 0.4,
) -> None:
    """Write invented people with known duplicates."""
    if out and truth and out.resolve() == truth.resolve():
        raise InputError(f"--out and --truth both name {out}; give each its own file")
    rows = people(count, seed, duplicates)
    with ExitStack() as files:
        records = csv.writer(files.enter_context(replacing(out)), lineterminator="\n")
        entities = csv.writer(files.enter_context(replacing(truth)), lineterminator="\n") if truth else None
        records.writerow(("id", *FIELDS))
        if entities:
            entities.writerow(("id", "entity"))
        # The progress bar would take over standard output.
        for id, fields, entity in progress(rows, "Generating", count) if out else rows:
            records.writerow((id, *fields.values()))
            if entities:
                entities.writerow((id, entity))
