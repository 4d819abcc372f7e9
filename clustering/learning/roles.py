"""Gives each field its role, which depends on what the table is about.

A company's name tells companies apart, and in a table of people it is shared by colleagues.
"""

from collections import Counter, defaultdict
from math import comb

from msgspec.structs import replace

from onefold.clustering.config.model import Role
from onefold.clustering.learning import constants
from onefold.clustering.learning.draft import FieldDraft
from onefold.clustering.learning.meanings import FEW_CLASSES
from onefold.clustering.values.dates import read_date
from onefold.clustering.values.kinds import KINDS

_WORDY = ("text", "person", "organisation", "verbatim")
_NAMES = ("person", "given-name", "middle-name", "surname", "generation")
_FEW_ROWS = 100  # are too few for a column's variety to show


def _names_a_person(draft: FieldDraft) -> bool:
    is_named = draft.has("person", "name", "given") and not draft.has("organisation")
    return draft.field.kind == "given-name" or (draft.field.kind == "person" and is_named)


def _is_about_another(draft: FieldDraft) -> bool:
    return draft.has("contact") or (draft.has("staff") and not draft.has("name", "given", "surname"))


def _main(drafts: list[FieldDraft]) -> FieldDraft | None:
    """The field that names the table's subject: a person's name, another name or title, or an address."""
    usable = [draft for draft in drafts if draft.is_evidence and draft.field.role != "shared"]
    rows = max((len(draft.column.cells) for draft in usable), default=0)
    people = [draft for draft in usable if _names_a_person(draft) and not _is_about_another(draft)]
    if people and 2 * len({row for draft in people for row in draft.column.cells}) >= rows:
        return people[0]

    least = min(constants.VARIETY_OF_NAMES, rows / 10) if rows >= _FEW_ROWS else 0
    filled = [
        d for d in usable if d.column.values and 2 * len(d.column.cells) >= rows and d.column.variety >= least
    ]
    wordy = [
        d
        for d in filled
        if d.field.kind in _WORDY and not _is_about_another(d) and not d.has("region", "variant")
    ]
    best = max((draft.column.variety for draft in wordy), default=0)
    titled = [draft for draft in wordy if draft.has("name", "title")]
    named = [draft for draft in wordy if draft.field.kind != "text" and draft.column.variety >= best / 5]
    others = wordy + [draft for draft in filled if draft.field.kind == "address"]
    is_identified = any(draft.field.kind == "identifier" for draft in usable)
    contacts = [] if is_identified else [d for d in filled if d.field.kind in ("given-name", "person")]
    return max(titled or named or others or contacts, key=lambda draft: draft.column.variety, default=None)


def is_about_people(drafts: list[FieldDraft]) -> bool:
    main = _main(drafts)
    is_personal = any(draft.field.kind == "sex" or draft.has("birth") for draft in drafts)
    return main is not None and (main.field.kind in _NAMES or (is_personal and main.has("name")))


def assign_roles(drafts: list[FieldDraft]) -> None:
    main, people = _main(drafts), is_about_people(drafts)
    for draft in drafts:
        if draft.field.role is not None:
            continue
        role = "individual" if draft is main else _role(draft, main, people)
        if why := _why_bookkeeping(draft, drafts, people):
            role, draft.reason = ("shared", draft.reason) if draft.is_configured else ("bookkeeping", why)
        elif draft.has("age"):
            draft.field = replace(draft.field, kind="number")
        elif draft.field.kind == "date" and not people and not draft.has("birth"):
            # The next day's event is another event, and no slip of the finger.
            draft.field = replace(draft.field, compare=draft.field.compare or "exact")
        draft.field = replace(draft.field, role=role)


def keep_dividing_classes(drafts: list[FieldDraft]) -> None:
    """Each building has a room 101. A class that otherwise equal rows never share is part of their name."""
    if is_about_people(drafts):
        return
    evidence = [draft.column.cells for draft in drafts if draft.is_evidence]
    for draft in drafts:
        if draft.reason != FEW_CLASSES or draft.is_configured or draft.has("status", "logged"):
            continue
        alike = defaultdict(list)
        for row, items in draft.column.cells.items():
            alike[tuple(tuple(cells.get(row, ())) for cells in evidence)].append(items[0])
        pairs = sum(comb(len(classes), 2) for classes in alike.values())
        agreeing = sum(comb(count, 2) for classes in alike.values() for count in Counter(classes).values())
        by_chance = pairs / draft.column.variety
        if by_chance >= constants.CLASSES_DIVIDE and agreeing <= by_chance * (1 - constants.NEARLY_ALL):
            draft.field = replace(draft.field, role="individual", compare="exact")
            draft.reason = "it tells rows apart that are otherwise equal"


def _role(draft: FieldDraft, main: FieldDraft | None, people: bool) -> Role:
    kind = draft.field.kind
    if people and draft.has("contact", "organisation") and not (main and main.has("contact")):
        return "shared"  # a parent's email, an employer's tax id
    if kind == "person" or (main and not people and kind in (*_NAMES, "sex", "email")):
        return "shared"
    if draft.has("age") or (draft.has("variant") and not people):
        return "individual"
    return KINDS[kind].role


def _why_bookkeeping(draft: FieldDraft, drafts: list[FieldDraft], people: bool) -> str | None:
    is_located = any(other.field.kind in ("address", "phone") for other in drafts)
    has_birth = any(other.has("birth") and other.field.kind in ("date", "year") for other in drafts)
    if draft.field.kind in ("date", "year") and (people or is_located) and not draft.has("birth", "origin"):
        is_birth = people and not has_birth and _spans_a_generation(draft)
        return None if is_birth else "it dates something other than a birth or a founding"
    if draft.has("document") and people:
        return "it numbers documents"
    return "the birth date says more" if draft.has("age") and has_birth else None


def _spans_a_generation(draft: FieldDraft) -> bool:
    years = sorted(int(day[:4]) for value in draft.column.values if (day := read_date(value)))
    tenth = len(years) // 10
    return bool(years) and years[-1 - tenth] - years[tenth] >= constants.YEARS_OF_BIRTHS
