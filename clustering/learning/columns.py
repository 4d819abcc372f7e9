"""Chooses the fields: what each column means, which columns are one field, and the role of each."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import convert, to_builtins
from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Field, Kind, Source
from onefold.clustering.errors import InputError
from onefold.clustering.learning import constants
from onefold.clustering.learning.draft import FieldDraft, FieldDrafts
from onefold.clustering.learning.joining import (
    drop_repeats,
    join_coordinates,
    join_dates,
    join_lists,
    join_streets,
    pair_up,
)
from onefold.clustering.learning.meanings import Column, meaning_of
from onefold.clustering.learning.roles import assign_roles, keep_dividing_classes
from onefold.clustering.learning.splitting import find_surname, split_addresses, split_names
from onefold.clustering.records.changes import Upsert
from onefold.clustering.records.columns import column_key
from onefold.clustering.values.normalise import as_text

# A configured kind gives way to a narrower one that the column proves to be.
_NARROWER: dict[Kind, tuple[Kind, ...]] = {
    "person": ("given-name", "middle-name", "surname"),
    "code": ("identifier", "postcode"),
}


def choose_fields(base: Config, records: Sequence[Upsert], population: int) -> tuple[Config, dict[str, str]]:
    """The configuration with its fields, and for each column why it is, or is not, one."""
    records = records[: constants.ROWS_TO_RECOGNISE]
    columns = _columns(base, records)
    ruled = named_in_rules(base)
    mapped = [name for source in base.sources.values() for name in source.columns]
    configured = {name: Field() for name in ruled + mapped if column_key(name) in columns} | base.fields
    taken = {column_key(name) for field in configured.values() for name in (*field.columns, *field.within)}
    drafts = FieldDrafts()
    drafts += [
        _configured(name, field, columns, population, name in ruled) for name, field in configured.items()
    ]
    for key, column in columns.items():
        if key in map(column_key, configured):
            continue
        if key in taken:
            drafts.reasons[column.name] = "a part of a configured field"
        elif not column.values:
            drafts.reasons[column.name] = "it is empty"
        else:
            drafts.append(FieldDraft(column, *meaning_of(column, population)))
    for step in (join_dates, join_coordinates, join_streets, find_surname, split_names, split_addresses):
        step(drafts)
    pair_up(drafts, [record.source for record in records])
    join_lists(drafts)
    drop_repeats(drafts)
    assign_roles(drafts)
    keep_dividing_classes(drafts)

    reasons = {draft.name: draft.reason for draft in drafts} | drafts.reasons
    fields = [draft for draft in drafts if draft.is_configured or draft.is_evidence]
    if not fields:
        raise InputError(
            "the input has no column to match on: each is empty, or only bookkeeping; "
            "to use one all the same, give --set fields.COLUMN.role=individual"
        )
    sources = dict(base.sources)
    for draft in fields:
        for source, own in draft.columns_in.items():
            settings = sources.get(source, Source())
            sources[source] = replace(settings, columns={draft.name: own} | settings.columns)
    return replace(base, fields={draft.name: draft.field for draft in fields}, sources=sources), reasons


def named_in_rules(config: Config) -> list[str]:
    match = config.match
    lists = [
        *(rule.equal + rule.different for rule in match.rule),
        *(v.fields + v.unless for v in match.veto),
    ]
    return [name for names in lists for name in names]


def _columns(base: Config, records: Sequence[Upsert]) -> dict[str, Column]:
    """By their keys. A column that the configuration maps to a field goes by that field's name."""
    mapped = {
        (source, column_key(column)): name
        for source, settings in base.sources.items()
        for name, own in settings.columns.items()
        for column in own
    }
    names: dict[str, str] = {}
    cells: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for row, record in enumerate(records):
        for name, raw in record.fields.items():
            name = mapped.get((record.source, column_key(name)), name)
            names.setdefault(column_key(name), name)
            if items := [
                text for item in (raw if isinstance(raw, list) else [raw]) if (text := as_text(item))
            ]:
                cells[column_key(name)][row] = items
    return {key: Column.of(name, cells[key]) for key, name in names.items()}


def _configured(
    name: str, field: Field, columns: dict[str, Column], population: int, is_ruled: bool
) -> FieldDraft:
    """What the configuration leaves open of a field is found as for any column."""
    parts = [columns[key] for key in map(column_key, field.columns or [name]) if key in columns]
    rows = sorted({row for part in parts for row in part.cells})
    cells = {row: [" ".join(item for part in parts for item in part.cells.get(row, ()))] for row in rows}
    column = Column.of(name, parts[0].cells if len(parts) == 1 else cells)
    given, reason = field, "as configured"
    if column.values and field.compare is None:
        found, why = meaning_of(column, population)
        if field.kind == "text" or (field.role is None and found.kind in _NARROWER.get(field.kind, ())):
            field, reason = (
                convert(to_builtins(found) | to_builtins(field) | {"kind": found.kind}, Field),
                why,
            )
            if found.role == "bookkeeping" and given.role is None:  # whoever names it wants it read
                field = replace(
                    field, role="shared", weight=0 if is_ruled and given.weight is None else given.weight
                )
    return FieldDraft(column, field, reason, is_configured=True)
