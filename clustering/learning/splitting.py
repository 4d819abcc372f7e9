"""Makes several fields of one column: a whole name, or an address on one line."""

from msgspec.structs import replace

from onefold.clustering.config.schema import Field, Kind
from onefold.clustering.learning import constants
from onefold.clustering.learning.draft import FieldDraft, FieldDrafts
from onefold.clustering.learning.headers import place_of
from onefold.clustering.learning.meanings import Column
from onefold.clustering.learning.roles import is_about_people
from onefold.clustering.records.columns import column_key
from onefold.clustering.values.addresses import split_address
from onefold.clustering.values.names import split_name

_ADDRESS_PARTS: dict[Kind, str] = {"address": "street", "town": "town", "postcode": "postcode"}


def find_surname(drafts: FieldDrafts) -> None:
    """With no header to go by, it is the column of single words beside the given names."""
    if not drafts.of_kind("surname") and (given := drafts.of_kind("given-name")):
        at = drafts.index(given[0])
        for draft in drafts[at + 1 : at + 2] + drafts[max(at - 1, 0) : at]:
            is_plain = draft.field.kind in ("text", "given-name") and not draft.column.hints
            if is_plain and draft.is_evidence and not draft.is_configured and draft.column.words == 1:
                draft.field, draft.reason = Field(kind="surname"), "it stands beside the given names"
                return


def split_names(drafts: FieldDrafts) -> None:
    named = [draft for draft in drafts.of_kind("given-name") if draft.column.values]
    given = min(named, key=lambda draft: draft.column.words, default=None)
    for second in drafts.free(lambda draft: draft in named and draft is not given):
        if given and second.rows_with(given) and second.column.words == 1:
            second.field = replace(second.field, kind="middle-name")
    wholes = _whole_names(drafts, given) if is_about_people(drafts) else []
    names = [whole.name for whole in wholes]
    for whole in wholes:
        drafts.drop(whole, "a whole name, whose parts are compared")

    # A whole name that only repeats the parts beside it has nothing to add but the middle.
    new = [
        w for w in wholes if not given or len(w.rows_with(given)) < constants.NEARLY_ALL * len(w.column.cells)
    ]
    for whole in new:
        first = _take(drafts, drafts.of_kind("given-name"), "given-name", "given_name", [whole.name])
        first.column = first.column._replace(cells=whole.column.cells | first.column.cells)
        _take(drafts, drafts.of_kind("surname"), "surname", "surname", [whole.name])
    if any(whole.column.share(lambda name: split_name(name).middle) > 0.02 for whole in wholes):
        _take(drafts, drafts.of_kind("middle-name"), "middle-name", "middle_name", names)
    surnames = [name for draft in drafts.of_kind("surname") if draft.column.values for name in draft.columns]
    if surnames or names:
        _take(drafts, drafts.of_kind("generation"), "generation", "generation", surnames + names)


def _whole_names(drafts: FieldDrafts, given: FieldDraft | None) -> list[FieldDraft]:
    """The columns with the subject's own name: not those of other people, which disagree with it."""
    wholes: list[FieldDraft] = []
    for draft in drafts.free(lambda d: d.is_evidence and d.field.compare is None and not d.has("contact")):
        if draft.field.kind in ("person", "surname", "text") and draft.column.words > 1:
            first = given or next(iter(wholes), None)
            if first and (rows := draft.rows_with(first)):
                is_whole = 2 * sum(bool(draft.words_in(row) & first.words_in(row)) for row in rows) > len(
                    rows
                )
            else:
                is_whole = draft.field.kind == "person" or column_key(draft.name) == "name"
            if is_whole:
                wholes.append(draft)
    return wholes


def split_addresses(drafts: FieldDrafts) -> None:
    for line in drafts.free(lambda draft: draft.field.kind == "address" and draft.field.compare is None):
        beside = [d for d in drafts if d.field.kind in ("town", "postcode") and d.rows_with(line)]
        if line.field.within or any(place_of(draft.name) == place_of(line.name) for draft in beside):
            continue
        if line.column.share(lambda value: any(split_address(value)[1:])) > 0.5:
            drafts.drop(line, "an address on one line, whose parts are compared")
            for kind, part in _ADDRESS_PARTS.items():
                others = [
                    d for d in drafts.of_kind(kind) if not d.rows_with(line) and not d.has("organisation")
                ]
                taken = _take(drafts, others, kind, f"{line.name} {part}", line.columns)
                taken.column = Column.of(taken.name, line.column.cells | taken.column.cells)


def _take(
    drafts: FieldDrafts, held: list[FieldDraft], kind: Kind, name: str, wholes: list[str]
) -> FieldDraft:
    """Have the first of the fields that are `held` found within these columns too. With none, add one."""
    if not held:
        taken = {column_key(other) for other in [*(draft.name for draft in drafts), *drafts.reasons]}
        while column_key(name) in taken:
            name += "_part"
        held = [FieldDraft(Column.of(name, {}), Field(kind=kind), f"it is taken from {' or '.join(wholes)}")]
        drafts.append(held[0])
    held[0].field = replace(held[0].field, within=list(dict.fromkeys(held[0].field.within + wholes)))
    return held[0]
