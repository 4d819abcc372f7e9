"""Keeps a command from destroying what the user has."""

import re
import tomllib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import Upsert
from onefold.clustering.records.columns import column_key
from onefold.clustering.storage.store import Store
from onefold.stream.cli.options import stderr
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.rows import ROW_NUMBER

_STORE_FILE = re.compile(r"CURRENT|IDENTITY|(MANIFEST|OPTIONS)-\d+|\d+\.(sst|log)")


def check_output(out: Path | None, config: Path | None, *others: Path | None) -> None:
    """Refuse to write over a file that the command reads."""
    if out and out.is_file():
        if Store.exists(out.parent) and _STORE_FILE.fullmatch(out.name):
            raise InputError(f"{out} is a file of a store; write the result to another")
        for path in (config, _model_of(config), *others):
            if path and path.exists() and out.samefile(path):
                raise InputError(f"{out} is also an input; write the result to another file")


def _model_of(config: Path | None) -> Path | None:
    with suppress(OSError, ValueError):  # whoever loads it says so
        if config and isinstance(name := tomllib.loads(config.read_text("utf-8-sig")).get("model"), str):
            return config.parent / name
    return None


def check_newest_by(config: Config) -> None:
    """It only warns, since the column may be about to come."""
    origin, column = config.model.origin if config.model else None, config.golden.newest_by
    if origin and column and column_key(column) not in origin.columns:
        stderr.print(f"golden.newest_by: the records had no column {column!r} when the model was learned")


def check_row_numbers(
    inputs: Inputs, rows: Iterable[Upsert], would_replace: Callable[[Upsert], bool]
) -> None:
    """Row 1 of this month's file is not row 1 of last month's, and must not take its place and its id."""
    if clash := next(filter(would_replace, rows), None):
        raise InputError(
            f"the rows have no column `id`, and by its row number one would replace the stored record "
            f"{clash.source}:{clash.id}. Name the column of ids with --id-column. If these are new records, "
            f"give them a source of their own, as in new={inputs.files[0].name}. "
            f"To replace records by row number, give --id-column '{ROW_NUMBER}'"
        )
