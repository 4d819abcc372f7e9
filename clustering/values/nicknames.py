"""Given names and their familiar forms, in a table that kernels can search."""

from functools import cache
from typing import NamedTuple

from nicknames import NickNamer

from onefold.clustering.kernels.arrays import Array, Int16, Int32, Row, Text, array_of, row
from onefold.clustering.kernels.basics import equal, hash_of
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import Bits, is_one_edit

_SLOTS = 1 << 13


@row
class KnownName(Row):
    """In `parts` it has its letters, then the slots of its familiar forms, then those of its full forms."""

    letters: Int32
    familiar: Int32
    full: Int32
    end: Int32


class Nicknames(NamedTuple):
    names: Array[KnownName]  # by their hash. Slot 0 stands for any name that is not known.
    parts: Text


@cache
def _forms() -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    namer = NickNamer()
    return namer.nickname_lookup, namer.canonical_lookup


@cache
def given_names() -> frozenset[str]:
    return frozenset(_forms()[0]).union(*_forms()[0].values())


@cache
def nickname_table() -> Nicknames:
    slots: dict[int, str] = {}
    for name in sorted(given_names()):
        slot = _first_slot(list(map(ord, name)))
        while slot in slots:
            slot = _next_slot(slot)
        slots[slot] = name
    slot_of = {name: slot for slot, name in slots.items()}
    names, parts = [(0, 0, 0, 0)] * _SLOTS, list[int]()
    for slot, name in slots.items():
        starts = [len(parts)]
        for part in (map(ord, name), *(map(slot_of.__getitem__, forms.get(name, ())) for forms in _forms())):
            parts += part
            starts.append(len(parts))
        names[slot] = (starts[0], starts[1], starts[2], starts[3])
    return Nicknames(array_of(KnownName, names), array_of(Int16, parts))


@kernel
def _first_slot(name: Text) -> int:
    return hash_of(name) % _SLOTS | 1


@kernel
def _next_slot(slot: int) -> int:
    return slot % (_SLOTS - 1) + 1


@kernel
def slot_of(table: Nicknames, name: Text) -> int:
    slot = _first_slot(name)
    while table.names[slot].end:
        if equal(name, _letters(table, slot)):
            return slot
        slot = _next_slot(slot)
    return 0


@kernel
def _letters(table: Nicknames, slot: int) -> Text:
    return table.parts[table.names[slot].letters : table.names[slot].familiar]


@kernel
def has_familiar_forms(table: Nicknames, slot: int) -> bool:
    return table.names[slot].familiar < table.names[slot].full


@kernel
def is_short_form(table: Nicknames, one: int, other: int) -> bool:
    """Whether either name is a familiar form of the other."""
    related = table.parts[table.names[one].familiar : table.names[one].end]
    at = 0
    while at < len(related) and related[at] != other:
        at += 1
    return at < len(related)


@kernel
def share_a_full_form(table: Nicknames, one: int, other: int) -> bool:
    for full in table.parts[table.names[one].full : table.names[one].end]:
        for another in table.parts[table.names[other].full : table.names[other].end]:
            if full == another:
                return True
    return False


@kernel
def is_mistyped_form(table: Nicknames, bits: Bits, unknown: Text, slot: int) -> bool:
    forms = table.parts[table.names[slot].familiar : table.names[slot].full]
    at = 0
    while at < len(forms) and not is_one_edit(bits, unknown, _letters(table, forms[at])):
        at += 1
    return at < len(forms)
