"""How a raw value becomes the text that is compared. "" means missing."""

import re
from functools import partial

from onefold.clustering.config.schema import Field
from onefold.clustering.steps import Scalar
from onefold.clustering.values.dates import read_date
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.packing import ITEM_BREAK, MAX_VALUE_CHARACTERS
from onefold.clustering.values.phones import read_phone
from onefold.clustering.values.text import fold, words

MAX_ITEMS = 16

_IS_FOLDED = re.compile(r"[a-z0-9]{1,99}(?: [a-z0-9]{1,99}){0,8}").fullmatch
_PLACEHOLDERS = frozenset(
    {
        "n a", "nan", "null", "none", "nil", "undefined", "unknown", "not known", "not available",
        "not applicable", "not provided", "not specified", "not given", "unspecified", "missing", "tbd",
        "tba", "no name", "no email", "no phone", "no address", "unknown unknown", "未知", "不详", "无",
    }
)  # fmt: skip


def as_text(raw: Scalar) -> str:
    """A raw value, folded; "" if it only stands in for a missing one."""
    if raw is None:
        return ""
    if isinstance(raw, str) and _IS_FOLDED(raw):
        return "" if raw in _PLACEHOLDERS else raw
    if isinstance(raw, float) and raw.is_integer():
        raw = int(raw)
    folded = fold(str(raw)[:MAX_VALUE_CHARACTERS])[:MAX_VALUE_CHARACTERS]
    if len(folded) < 20:
        plain = " ".join(words(folded))
        # Nan and Nil are also given names.
        if not plain or (plain in _PLACEHOLDERS and raw not in ("Nan", "Nil")):
            return ""
    return folded


class Normaliser:
    """Normalises one field's values. A list becomes its distinct items, sorted."""

    def __init__(self, field: Field) -> None:
        self._read = KINDS[field.kind].read
        if field.kind == "date":
            self._read = partial(read_date, order=field.date_order, day_zero=field.day_zero)
        elif field.kind == "phone":
            self._read = partial(read_phone, country=field.country)
        self._separator = field.separator
        self._placeholders = {self._read(fold(text)) for text in field.placeholders}

    def __call__(self, raw: Scalar | list[Scalar]) -> str:
        if self._separator and isinstance(raw, str):
            raw = list(raw.split(self._separator, MAX_ITEMS))
        if isinstance(raw, list):
            items = {self._item(item) for item in raw[:MAX_ITEMS]} - {""}
            if sum(map(len, items)) > MAX_VALUE_CHARACTERS:  # each is compared with each of another list's
                items = {item[: MAX_VALUE_CHARACTERS // len(items)].strip() for item in items}
            return ITEM_BREAK.join(sorted(items))
        return self._item(raw)

    def _item(self, raw: Scalar) -> str:
        folded = as_text(raw)
        value = folded and self._read(folded)[:MAX_VALUE_CHARACTERS].strip()
        return "" if value in self._placeholders else value
