"""Labelled pairs: a table with the columns `left`, `right` and `verdict`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import checked_judge
from onefold.clustering.records.columns import column_key
from onefold.stream.events.values import text_of
from onefold.stream.files.memberships import from_cell
from onefold.stream.files.tables import read_rows

_VERDICTS = {
    **dict.fromkeys(("same", "match", "yes", "true", "1"), True),
    **dict.fromkeys(("different", "distinct", "no", "false", "0"), False),
}


def read_labels(path: Path) -> dict[tuple[str, str], bool]:
    return labels_in(read_rows(path), f"{path}, line")


def labels_in(rows: Iterable[tuple[int, dict[str, Any]]], where: str) -> dict[tuple[str, str], bool]:
    """An error names the place as `where` and the row's number."""
    labels: dict[tuple[str, str], bool] = {}
    for line, cells in rows:
        row = {column_key(name): from_cell(text_of(cell)) for name, cell in cells.items()}
        if row.get("verdict") == "":  # a row of the review queue that is not answered yet
            continue
        same = _VERDICTS.get(row.get("verdict", "").lower())
        if same is None or not row.get("left") or not row.get("right"):
            raise InputError(
                f"{where} {line}: each row needs left, right, and a verdict of same or different"
            )
        try:
            ((left, right),) = checked_judge([row["left"], row["right"]], "same").pairs()
        except InputError as error:
            raise InputError(f"{where} {line}: {error}") from None
        if labels.setdefault((left, right), same) != same:
            raise InputError(f"{where} {line}: an earlier line gives this pair the other verdict")
    return labels
