"""The terms of block keys: fields, each as it is or transformed."""

import re
from collections.abc import Mapping, Sequence

from onefold.clustering.blocking.transforms import MAX_PARTS, TRANSFORMS
from onefold.clustering.config.schema import Field
from onefold.clustering.errors import ConfigError, suggest
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.packing import ITEM_BREAK

_CALL = re.compile(r"([\w-]+)\s*\((.*)\)", re.DOTALL)
_SKETCH = re.compile(r"sketch\(\s*([1-9][0-9]?)\s*\)")


class KeyTerm:
    """One transformed field, such as `prefix(surname, 3)` or `sorted(given + family)`; or `sketch(8)`.

    A sketch is the first grams of a record's vector. The more alike two records are, the likelier they share
    one.
    """

    def __init__(self, text: str, configured: Mapping[str, Field], key: str) -> None:
        names = list(configured)
        self._apply = None
        self._numbers: list[int] = []
        self.fields: list[int] = []
        self.span: slice | None = slice(None)  # set if the term only takes a part of the text
        self.sketched = int(found[1]) if (found := _SKETCH.fullmatch(text)) else 0
        if self.sketched:
            return
        field = text
        if text not in names and (call := _CALL.fullmatch(text.strip())):
            if call[1] not in TRANSFORMS:
                raise ConfigError(key, f"{call[1]!r} is not a transform; {suggest(call[1], TRANSFORMS)}")
            transform = TRANSFORMS[call[1]]
            field, *numbers = call[2].rsplit(",", transform.numbers)
            if len(numbers) != transform.numbers or not all(
                n.strip().isdecimal() and int(n) for n in numbers
            ):
                raise ConfigError(key, f"{text!r} has the wrong arguments; write it like {transform.example}")
            self._apply, self._numbers = transform.apply, [int(number) for number in numbers]
            self.span = transform.span(*self._numbers) if transform.span else None
        for name in [field] if field in names else map(str.strip, field.split("+")):
            if name not in names:
                raise ConfigError(key, f"{name!r} is not a field; {suggest(name, names)}")
            self.fields.append(names.index(name))
        self._has_country = KINDS[configured[names[self.fields[0]]].kind].has_country

    @property
    def whole_field(self) -> int | None:
        """The field's index, if the term is a field as it is."""
        return self.fields[0] if len(self.fields) == 1 and not self._apply else None

    def parts(self, selected: str | tuple[str, ...]) -> Sequence[str]:
        """From the value of its field, or those of its several."""
        value = selected if isinstance(selected, str) else " ".join(selected) if all(selected) else ""
        parts = value.split(ITEM_BREAK) if value else []
        if self._has_country and isinstance(selected, str):
            parts = list(map(without_country, parts))
        if self._apply:
            parts = [part for item in parts for part in self._apply(item, *self._numbers) if part]
        return parts if len(parts) == 1 else list(dict.fromkeys(parts))[:MAX_PARTS]
