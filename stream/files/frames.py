"""Resolves pandas or Polars frames."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypedDict, TypeVar, Unpack, overload

from onefold.clustering.audit.report import Audit
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.learning import learn as learning
from onefold.clustering.learning.learn import Learned
from onefold.clustering.records.changes import Change, Upsert
from onefold.clustering.records.columns import column_key
from onefold.clustering.resolver import Resolver
from onefold.clustering.settings.load import Settings, load_config, read_config
from onefold.stream.files.labels import labels_in
from onefold.stream.files.rows import RowReader

Frame = TypeVar("Frame")
Labels: TypeAlias = Any  # by pair of records whether they are the same; or a frame of left, right and verdict


class Resolution(NamedTuple, Generic[Frame]):
    entities: Frame
    config: Config  # with its model
    audit: Audit

    def _repr_html_(self) -> str:
        return self.audit._repr_html_()


class _Options(TypedDict, total=False):
    labels: Labels
    id_column: str | None
    source_column: str | None
    entity_column: str | None
    clean_sources: bool
    confidence: bool


class _Frames:
    """One, or several by the names of their sources, as upserts. It can be read more than once."""

    def __init__(self, frames: Any, *columns: str | None) -> None:
        named = frames.items() if isinstance(frames, Mapping) else [(None, frames)]
        self.tables, self._columns = {source: _table(frame) for source, frame in named}, columns
        if not self.tables:
            raise InputError("there is no frame to resolve")

    def __iter__(self) -> Iterator[Upsert]:
        as_upsert, seen = RowReader(*self._columns), dict[tuple[str, str], int]()
        for source, table in self.tables.items():
            where = f"{source}, row" if source else "row"
            for number, row in _rows(table):
                try:
                    upsert = as_upsert(row, source)
                except InputError as error:
                    raise InputError(f"{where} {number}: {error}") from None
                if (earlier := seen.get((upsert.source, upsert.id))) is not None:
                    raise InputError(f"{where} {number}: the id repeats that of row {earlier}")
                seen[upsert.source, upsert.id] = number
                yield upsert


def learn(
    changes: Iterable[Change] | Any,
    base: Settings | None = None,
    labels: Labels = None,
    seed: int = 0,
    *,
    id_column: str | None = None,
    source_column: str | None = None,
) -> Learned:
    """Learn from changes, from a frame, or from frames by their sources. What `base` sets is kept."""
    if isinstance(changes, Mapping) or hasattr(changes, "columns"):
        changes = _Frames(changes, id_column, source_column)
    return learning.learn(changes, base, _labels(labels), seed)


@overload
def resolve(
    frame: Mapping[str, Frame] | Frame,
    config: Settings | None = None,
    *,
    details: Literal[False] = False,
    **options: Unpack[_Options],
) -> Frame: ...
@overload
def resolve(
    frame: Mapping[str, Frame] | Frame,
    config: Settings | None = None,
    *,
    details: Literal[True],
    **options: Unpack[_Options],
) -> Resolution[Frame]: ...
def resolve(
    frame: Any,
    config: Settings | None = None,
    *,
    details: bool = False,
    labels: Labels = None,
    id_column: str | None = None,
    source_column: str | None = None,
    entity_column: str | None = None,
    clean_sources: bool = False,
    confidence: bool = False,
) -> Any:
    """A frame of the same kind and order, with the id and source columns as they were, and `entity`.

    Several frames, by the names of their sources, give one of `id`, `source` and `entity`. What `config`
    leaves open is learned, unless it has a model, or fields and a threshold. `details` gives a `Resolution`.
    """
    frames = _Frames(frame, id_column, source_column, entity_column)
    names = [(upsert.source, upsert.id) for upsert in frames]
    settings = read_config(config or {}, ["match.clean_sources=true"] if clean_sources else [])
    is_whole = labels is None and (settings.model or (settings.match.threshold and not settings.is_partial))
    with Resolver(
        load_config(settings) if is_whole else learning.learn(frames, settings, _labels(labels)).config
    ) as resolver:
        if entity_column:
            resolver.load(upsert for upsert in frames if upsert.entity)
        resolver.load(upsert for upsert in frames if not upsert.entity)
        rows: Iterable[tuple[Any, ...]] = resolver.confidences() if confidence else resolver.memberships()
        found = {row[0]: row[1:] for row in rows}
        columns = {
            column: [found[f"{source}:{id}"][at] for source, id in names]
            for at, column in enumerate(("entity", "confidence")[: 1 + confidence])
        }
        entities = _result(frames, names, columns, (id_column or "id", source_column or "source"))
        return Resolution(entities, resolver.config, resolver.audit()) if details else entities


def _result(
    frames: _Frames, names: list[tuple[str, str]], columns: dict[str, Any], kept: tuple[str, str]
) -> Any:
    import narwhals

    (source, table), *_ = frames.tables.items()
    if source is not None:
        columns = {"id": [id for _, id in names], "source": [source for source, _ in names], **columns}
        return narwhals.from_dict(columns, backend=table.implementation).to_native()
    own = [name for name in table.columns if column_key(str(name)) in map(column_key, kept)]
    types = {"entity": narwhals.String(), "confidence": narwhals.Float64()}
    added = (
        narwhals.new_series(n, cells, types[n], backend=table.implementation) for n, cells in columns.items()
    )
    return table.with_columns(*added).select(*own, *columns).to_native()


def _labels(labels: Labels) -> dict[tuple[str, str], bool] | None:
    if labels is None:
        return None
    if isinstance(labels, Mapping):
        rows = ({"left": left, "right": right, "verdict": same} for (left, right), same in labels.items())
        return labels_in(enumerate(rows), "label")
    return labels_in(_rows(_table(labels)), "the labels, row")


def _table(frame: Any) -> Any:
    import narwhals  # slow to import

    try:
        return narwhals.from_native(frame, eager_only=True)
    except TypeError:
        raise InputError(f"a {type(frame).__name__} is not a pandas or Polars frame") from None


def _rows(table: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    import narwhals

    for start in range(0, len(table), 10_000):
        part = table[start : start + 10_000]
        # Each library has its own ways of saying "missing", so it is asked.
        missing = part.select(narwhals.all().is_null()).iter_rows()
        for number, (cells, absent) in enumerate(zip(part.iter_rows(), missing, strict=True), start):
            row = zip(table.columns, cells, absent, strict=True)
            yield number, {str(name): None if is_absent else _python(cell) for name, cell, is_absent in row}


def _python(cell: Any) -> Any:
    return cell.tolist() if type(cell).__module__ == "numpy" else cell
