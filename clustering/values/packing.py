"""A record's values as kernels read them: one stretch of 16-bit units, with a piece for each column.

    piece   its length, a hash of the value, then its items; of a missing value, only the length
    item    its length, how common it is, its country, the length of its text, the text, then its form

A *form* is whatever a comparator wants worked out beforehand, such as the words in order. Text is in UTF-16,
so the few characters past U+FFFF count as two in an edit distance.
"""

import codecs
import struct
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from operator import getitem, itemgetter
from typing import Any, TypeAlias

from onefold.clustering.kernels.arrays import Array, Int64, Row, Text, row
from onefold.clustering.kernels.basics import order_of
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.memo import Memo

ITEM_BREAK = "\x1f"  # between the items of a list; folding leaves none in an item
MAX_VALUE_CHARACTERS = 1_000  # the rest of a value is stored, but not compared

SOURCES, VECTOR, FIRST_FIELD = range(3)  # the first columns
COMMONNESS, COUNTRY, _TEXT_LENGTH, _TEXT = range(1, 5)  # the places in an item

_ITEMS = 5  # their place in a piece

Form: TypeAlias = Callable[[str], bytes]
Values: TypeAlias = tuple[str, ...]

_length = struct.Struct("h").pack
_item_header = struct.Struct("4h").pack
EMPTY = _length(1)


@row
class Pair(Row):
    """Two packed records, by where they start. The rest is for the caller."""

    left: Int64
    right: Int64
    profile: Int64  # the right one's number
    vertex: Int64
    edge: Int64


def units_of(text: str) -> bytes:
    return codecs.utf_16_le_encode(text, "surrogatepass")[0]


def piece(content: bytes, fingerprint: bytes = bytes(8)) -> bytes:
    return _length(len(content) // 2 + _ITEMS) + fingerprint + content if content else EMPTY


def texts_piece(texts: Iterable[str]) -> bytes:
    return piece(b"".join([_item(text[:MAX_VALUE_CHARACTERS], 0, 0, b"") for text in texts]))


def _item(text: str, commonness: int, country: int, form: bytes) -> bytes:
    units = units_of(text)
    length = len(units) // 2
    return _item_header(_TEXT + length + len(form) // 2, commonness, country, length) + units + form


@dataclass
class _FieldColumn:
    field: int
    has_country: bool
    form: Form | None = None
    commonness: Callable[[str], int] | None = None

    def __call__(self, value: str) -> bytes:
        if not value:
            return EMPTY
        if ITEM_BREAK in value:
            items = b"".join(map(self._item, value[: 2 * MAX_VALUE_CHARACTERS].split(ITEM_BREAK)))
        else:
            items = self._item(value)
        return piece(items, blake2b(value.encode(), digest_size=8).digest())

    def _item(self, text: str) -> bytes:
        country, text = 0, text[:MAX_VALUE_CHARACTERS]
        if self.has_country and " " in text:
            text, _, code = text.partition(" ")
            country = int(code[1:]) if code[0] == "+" else 1_000 + int(code, 36)
        commonness = self.commonness(text) if self.commonness else 0
        return _item(text, commonness, country, self.form(text) if self.form else b"")


class Layout:
    """Which columns there are. Comparisons and block keys ask for theirs, before any record is packed."""

    def __init__(self, has_country: Sequence[bool]) -> None:
        self.fields = len(has_country)
        self._of_fields = [_FieldColumn(*field) for field in enumerate(has_country)]
        self._more: dict[Hashable, tuple[Sequence[int], Callable[[Any], bytes]]] = {}
        self.vectors: Callable[[Sequence[Values]], list[bytes]] | None = None  # if there is a model of text
        self.needs_vectors = False

    def field_column(self, field: int, form: Form | None = None) -> int:
        """A field's own column has the first form that is asked for, and each other form has its own."""
        own = self._of_fields[field]
        own.form = own.form or form
        if form in (None, own.form):
            return FIRST_FIELD + field
        return self.derived_column((field, form), [field], _FieldColumn(field, own.has_country, form))

    def count_by(self, field: int, commonness: Callable[[str], int]) -> None:
        self._of_fields[field].commonness = commonness

    def derived_column(self, name: Hashable, fields: Sequence[int], make: Callable[[Any], bytes]) -> int:
        """`make` gives the piece, from the field's value or from a tuple of several."""
        assert name in self._more or "_columns" not in vars(self), "records have been packed"
        self._more.setdefault(name, (fields, make))
        return FIRST_FIELD + self.fields + list(self._more).index(name)

    @cached_property
    def _columns(self) -> tuple[list[Callable[[Values], Any]], list[Memo[Any, bytes]]]:
        makers: list[Callable[[Any], bytes]] = [*self._of_fields, *(make for _, make in self._more.values())]
        return [itemgetter(*fields) for fields, _ in self._more.values()], [Memo(make) for make in makers]

    def pack(self, rows: Sequence[Values], sources: Sequence[tuple[str, ...]] = ()) -> list[bytes]:
        """`sources` has the clean sources of each row."""
        pickers, memos = self._columns
        heads = [texts_piece(own) if own else EMPTY for own in sources] or [EMPTY] * len(rows)
        vectors = (
            map(piece, self.vectors(rows)) if self.vectors and self.needs_vectors else [EMPTY] * len(rows)
        )
        return [
            b"".join([head, vector, *map(getitem, memos, [*values, *[pick(values) for pick in pickers]])])
            for values, head, vector in zip(rows, heads, vectors, strict=True)
        ]


@kernel
def locate(units: Text, start: int, starts: Array[Int64]) -> None:
    """Note where the record's first columns start, as many as there is room for."""
    for column in range(len(starts) - 1):
        starts[column] = start
        start += units[start]
    starts[len(starts) - 1] = start


@kernel
def items_in(units: Text, starts: Array[Int64], column: int) -> Text:
    return units[starts[column] + _ITEMS : starts[column + 1]]


@kernel
def items_at(units: Text, start: int, column: int) -> Text:
    """The same, for a record that has not been located."""
    for _ in range(column):
        start += units[start]
    return units[start + _ITEMS : start + units[start]]


@kernel
def fingerprint_at(units: Text, start: int) -> int:
    """That of the value whose piece starts there; 0 if it is missing."""
    if units[start] == 1:
        return 0
    low = (units[start + 1] & 0xFFFF) | (units[start + 2] & 0xFFFF) << 16
    return low | (units[start + 3] & 0xFFFF) << 32 | units[start + 4] << 48 | 1


@kernel
def text_of(items: Text) -> Text:
    """That of the first item, as is the next."""
    return items[_TEXT : _TEXT + items[_TEXT_LENGTH]]


@kernel
def form_of(items: Text) -> Text:
    return items[_TEXT + items[_TEXT_LENGTH] : items[0]]


@kernel
def rest_of(items: Text) -> Text:
    return items[items[0] :]


@kernel
def order_of_values(a: Text, b: Text) -> int:
    while len(a) and len(b):
        order = order_of(text_of(a), text_of(b)) or a[COUNTRY] - b[COUNTRY]
        if order:
            return order
        a, b = rest_of(a), rest_of(b)
    return len(a) - len(b)
