"""Makes one field of several columns: the parts of a date or a street, and what sources call differently."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace

from onefold.clustering.config.schema import Field
from onefold.clustering.learning import constants
from onefold.clustering.learning.draft import FieldDraft, FieldDrafts
from onefold.clustering.learning.headers import place_of


def join_dates(drafts: FieldDrafts) -> None:
    for year in drafts.free(lambda draft: draft.field.kind == "year" and draft.has("year")):
        rest = year.column.hints - {"year"}
        months = [draft for draft in drafts.free() if draft.column.hints == rest | {"month"}]
        # birth_day reads as "birthday".
        days = [
            d
            for d in drafts.free()
            if d.column.hints - {"day"} == rest and d.field.kind == "code" and d.column.hints
        ]
        if months and days:
            drafts.join(year, [year, months[0], days[0]], Field(kind="date"), "a date")


def join_coordinates(drafts: FieldDrafts) -> None:
    north = drafts.free(lambda draft: draft.has("latitude") and draft.field.kind in ("number", "code"))
    east = drafts.free(lambda draft: draft.has("longitude") and draft.field.kind in ("number", "code"))
    for latitude, longitude in zip(north, east, strict=False):
        if latitude is not longitude:
            drafts.join(latitude, [latitude, longitude], Field(kind="coordinates"), "a point on the map")


def join_streets(drafts: FieldDrafts) -> None:
    lines = drafts.free(lambda draft: draft.field.kind == "address" and draft.has("street"))
    for street in lines:
        if street in drafts:
            here = [
                d for d in drafts.free() if place_of(d.name) == place_of(street.name) and d.rows_with(street)
            ]
            houses = [draft for draft in here if draft.has("house")]
            units = [draft for draft in here if draft.has("unit") and not draft.has("amount")]
            parts = list(dict.fromkeys([*houses, *(line for line in lines if line in here), *units]))
            if len(parts) > 1:
                drafts.join(street, parts, street.field, "a street address")


def join_lists(drafts: FieldDrafts) -> None:
    """A number is the same number in the column for mobiles."""
    own = drafts.free(lambda d: not d.columns_in and not d.has("contact", "organisation", "fax", "staff"))
    for kind in ("phone", "email"):
        parts = [draft for draft in own if draft.field.kind == kind and kind in draft.column.hints]
        if len(parts) > 1:
            separator = next((part.field.separator for part in parts if part.field.separator), ";")
            drafts.join(parts[0], parts, replace(parts[0].field, separator=separator), "a list")


def pair_up(drafts: FieldDrafts, sources: Sequence[str]) -> None:
    """Columns that no row has both of, and that hold one sort of value. `sources` has each row's."""
    used = [draft for draft in drafts if draft.is_evidence and draft.column.values]
    held_by = {draft: {sources[row] for row in draft.column.cells} for draft in used}
    used.sort(key=lambda draft: (not draft.is_configured, min(held_by[draft])))
    apart = [(a, b) for a, b in combinations(used, 2) if not b.is_configured and not a.rows_with(b)]
    trigrams = {
        draft: _trigrams(draft.column.values) for draft in {draft for pair in apart for draft in pair}
    }

    def likeness(a: FieldDraft, b: FieldDraft) -> float:
        return (1 if _mean_the_same(a, b) else 0) + _cosine(trigrams[a], trigrams[b])

    for a, b in sorted(apart, key=lambda pair: -likeness(*pair)):
        if likeness(a, b) < constants.COLUMNS_ALIKE or a not in drafts or b not in drafts or a.rows_with(b):
            continue
        if held_by[a].isdisjoint(held_by[b]):
            a.columns_in |= dict.fromkeys(sorted(held_by[b]), b.columns)
        elif len(a.column.cells) * len(b.column.cells) > 10 * len(
            sources
        ):  # ten rows would have both by chance
            a.field = replace(a.field, columns=a.columns + b.columns)
        else:
            continue
        held_by[a] |= held_by[b]
        _absorb(a, b)
        drafts.drop(b, f"it stands for {a.name}")


def _mean_the_same(a: FieldDraft, b: FieldDraft) -> bool:
    """Whether their kinds and headers say so, however their values are written."""
    if a.field.kind == b.field.kind == "date":
        return bool(a.column.hints & b.column.hints & {"birth", "origin"})
    return a.field.kind == b.field.kind and a.field.kind not in ("text", "code", "number", "identifier")


def _absorb(a: FieldDraft, b: FieldDraft) -> None:
    within = a.field.within + b.field.within
    if a.field.kind in ("text", "code") and not a.is_configured:  # the other may say more of what it is
        a.field, a.reason = replace(b.field, columns=a.field.columns), b.reason
    a.field = replace(a.field, within=within)
    a.column = a.column._replace(cells=a.column.cells | b.column.cells, hints=a.column.hints | b.column.hints)


def _trigrams(values: list[str]) -> dict[str, float]:
    texts = (f" {value[:100]} " for value in values[: constants.VALUES_TO_RECOGNISE])
    counts = Counter(text[at : at + 3] for text in texts for at in range(len(text) - 2))
    total = counts.total()
    return {gram: math.sqrt(count / total) for gram, count in counts.items()}


def _cosine(a: dict[str, float], b: dict[str, float]) -> float:
    return sum(weight * b.get(gram, 0) for gram, weight in a.items())


def drop_repeats(drafts: FieldDrafts) -> None:
    """A column that nearly always has the words of an earlier one adds nothing."""
    for first, second in combinations([draft for draft in drafts if draft.is_evidence], 2):
        if first in drafts and second in drafts.free() and not second.field.within:
            rows = sorted(first.rows_with(second))
            some = rows[: constants.VALUES_TO_RECOGNISE]
            is_beside = len(rows) >= max(5, constants.NEARLY_ALL * len(second.column.cells))
            equal = (first.words_in(row) == second.words_in(row) for row in some)
            if is_beside and sum(equal) >= constants.NEARLY_ALL * len(some):
                drafts.drop(second, f"it repeats {first.name}")
