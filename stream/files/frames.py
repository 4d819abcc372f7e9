"""Resolves a pandas or Polars frame."""

from collections.abc import Iterator
from typing import Any, TypeVar

from onefold.clustering.errors import InputError
from onefold.clustering.learning.learn import is_partial, learn
from onefold.clustering.records.changes import Upsert
from onefold.clustering.records.columns import column_key
from onefold.clustering.resolver import Resolver
from onefold.clustering.settings.load import Settings, load_config, read_config
from onefold.stream.files.rows import RowReader

Frame = TypeVar("Frame")


def resolve(
    frame: Frame,
    config: Settings | None = None,
    *,
    id_column: str | None = None,
    source_column: str | None = None,
    clean_sources: bool = False,
) -> Frame:
    """A frame of the same kind and order, with the id and source columns as they were, and `entity`.

    What `config` leaves open is learned from the frame, unless it has a model, or fields and a threshold.
    """
    import narwhals  # slow to import

    table: Any = narwhals.from_native(frame, eager_only=True)

    def upserts() -> Iterator[Upsert]:
        as_upsert = RowReader(id_column, source_column)
        for start in range(0, len(table), 10_000):
            part = table[start : start + 10_000]
            # Each library has its own ways of saying "missing", so it is asked.
            missing = part.select(narwhals.all().is_null()).iter_rows()
            for number, (cells, absent) in enumerate(zip(part.iter_rows(), missing, strict=True), start):
                row = {
                    str(name): None if no else _python(cell)
                    for name, cell, no in zip(table.columns, cells, absent, strict=True)
                }
                try:
                    yield as_upsert(row, None)
                except InputError as error:
                    raise InputError(f"row {number}: {error}") from None

    rows: dict[str, int] = {}
    for number, upsert in enumerate(upserts()):
        if (earlier := rows.setdefault(f"{upsert.source}:{upsert.id}", number)) != number:
            raise InputError(f"row {number}: the id repeats that of row {earlier}")
    settings = read_config(config or {}, ["match.clean_sources=true"] if clean_sources else [])
    is_whole = settings.model or (settings.match.threshold and not is_partial(settings))
    with Resolver(load_config(settings) if is_whole else learn(upserts(), settings).config) as resolver:
        resolver.load(upserts())
        entities = dict(resolver.memberships())
    kept = [
        name
        for name in table.columns
        if column_key(str(name)) in (column_key(id_column or "id"), column_key(source_column or "source"))
    ]
    entity = narwhals.new_series(
        "entity", [entities[name] for name in rows], narwhals.String(), backend=table.implementation
    )
    result: Frame = table.with_columns(entity).select(*kept, "entity").to_native()
    return result


def _python(cell: Any) -> Any:
    return cell.tolist() if type(cell).__module__ == "numpy" else cell
