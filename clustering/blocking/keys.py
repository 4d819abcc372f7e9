"""Block keys: an OR of rules, each an AND of transformed fields (Santos 2008, 2.2.2)."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product, takewhile
from operator import itemgetter

from onefold.clustering.blocking.transforms import MAX_PARTS, TRANSFORMS
from onefold.clustering.config.schema import Config, Field
from onefold.clustering.errors import ConfigError, suggest
from onefold.clustering.memo import Memo
from onefold.clustering.steps import Profile
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.normalise import ITEM_BREAK
from onefold.clustering.values.vectors import sketch

MAX_KEYS_PER_RULE = 64

_CALL = re.compile(r"([\w-]+)\s*\((.*)\)", re.DOTALL)
_SKETCH = re.compile(r"sketch\(\s*([1-9][0-9]?)\s*\)")
_WORDY = (
    "text",
    "person",
    "given-name",
    "middle-name",
    "surname",
    "town",
    "organisation",
    "address",
    "verbatim",
)


class KeyTerm:
    """One transformed field, such as `prefix(surname, 3)` or `sorted(given + family)`; or `sketch(8)`."""

    def __init__(self, text: str, configured: Mapping[str, Field], key: str) -> None:
        fields = list(configured)
        self._apply = None
        self._numbers: list[int] = []
        self._indexes: list[int] = []
        self.sketched = int(found[1]) if (found := _SKETCH.fullmatch(text)) else 0
        if self.sketched:
            return
        field = text
        if text not in fields and (call := _CALL.fullmatch(text.strip())):
            if call[1] not in TRANSFORMS:
                raise ConfigError(key, f"{call[1]!r} is not a transform; {suggest(call[1], TRANSFORMS)}")
            transform = TRANSFORMS[call[1]]
            field, *numbers = call[2].rsplit(",", transform.numbers)
            if len(numbers) != transform.numbers or not all(
                n.strip().isdecimal() and int(n) for n in numbers
            ):
                raise ConfigError(key, f"{text!r} has the wrong arguments; write it like {transform.example}")
            self._apply, self._numbers = transform.apply, [int(number) for number in numbers]
        for name in [field] if field in fields else map(str.strip, field.split("+")):
            if name not in fields:
                raise ConfigError(key, f"{name!r} is not a field; {suggest(name, fields)}")
            self._indexes.append(fields.index(name))
        self._has_country = KINDS[configured[fields[self._indexes[0]]].kind].has_country
        self._select = itemgetter(*self._indexes)
        self._known = Memo(self._parts)

    @property
    def whole_field(self) -> int | None:
        """The field's index, if the term is a field as it is."""
        return self._indexes[0] if len(self._indexes) == 1 and not self._apply else None

    def __call__(self, profile: Profile) -> Sequence[str]:
        if self.sketched:
            return sketch(profile.vector, self.sketched)
        return self._known[self._select(profile.values)]

    def _parts(self, selected: str | tuple[str, ...]) -> Sequence[str]:
        value = selected if isinstance(selected, str) else " ".join(selected) * all(selected)
        parts = value.split(ITEM_BREAK) if value else []
        if self._has_country and isinstance(selected, str):
            parts = list(map(without_country, parts))
        if self._apply:
            parts = [part for item in parts for part in self._apply(item, *self._numbers) if part]
        return tuple(parts if len(parts) == 1 else dict.fromkeys(parts))[:MAX_PARTS]


class KeyMaker:
    """Makes a record's block keys, and the values by which an oversized block is divided."""

    def __init__(self, config: Config) -> None:
        fields, blocking = list(config.fields), config.blocking
        heaviest = sorted(fields, key=lambda name: -(config.fields[name].weight or 1))
        rules, dividers = blocking.keys, blocking.divide_by
        if rules is None:
            rules = [[f"words({name})" if config.fields[name].kind in _WORDY else name] for name in fields]
        if not rules:
            raise ConfigError("blocking.keys", "is empty, so nothing is compared; [[]] compares every pair")
        rules = [
            *rules,
            *(rule.equal for rule in config.match.rule if rule.equal and rule.equal not in rules),
        ]
        if dividers is None:
            dividers = [f"prefix({name}, {length})" for length in (4, 12) for name in heaviest[:4]]
        self.rules = [" & ".join(rule) or "all" for rule in rules]
        places = {
            text: f"blocking.keys[{i}][{j}]" for i, rule in enumerate(rules) for j, text in enumerate(rule)
        }
        terms = {text: KeyTerm(text, config.fields, place) for text, place in places.items()}
        self._terms = list(terms.values())
        self._rules = [[terms[text] for text in rule] for rule in rules]
        # Each picks a rule's number and its terms' parts from those of all terms, which are made only once.
        self._pickers = [
            itemgetter(len(terms) + number, *(map(list(terms).index, rule) if rule else [-1]))
            for number, rule in enumerate(rules)
        ]
        self._constants = [*((str(number),) for number in range(len(rules))), ("",)]
        self.dividers = [
            KeyTerm(text, config.fields, f"blocking.divide_by[{i}]") for i, text in enumerate(dividers)
        ]
        if not config.model and any(term.sketched for rule in [*self._rules, self.dividers] for term in rule):
            raise ConfigError("blocking", "sketch() needs a model; learn one with `onefold init`")

    def __call__(self, profile: Profile) -> list[str]:
        """A record that lacks a rule's field gets no key from that rule."""
        if not any(profile.values):
            return []
        parts = [term(profile) for term in self._terms] + self._constants
        return [
            ITEM_BREAK.join(key)
            for pick in self._pickers
            for key in islice(product(*pick(parts)), MAX_KEYS_PER_RULE)
        ]

    def beginnings(self, profile: Profile) -> list[str]:
        """How the keys of fuller records would begin, for the rules that this one has only a start of."""
        found = []
        for number, rule in enumerate(self._rules):
            known = list(takewhile(bool, (term(profile) for term in rule)))
            if 0 < len(known) < len(rule):
                starts = islice(product([str(number)], *known), MAX_KEYS_PER_RULE)
                found += [ITEM_BREAK.join((*start, "")) for start in starts]
        return found

    def rule_of(self, key: str) -> str:
        return self.rules[int(key.partition(ITEM_BREAK)[0])]

    def value_of(self, key: str) -> tuple[int, str] | None:
        """The field's index and the value, if the key is one whole value."""
        number, _, value = key.partition(ITEM_BREAK)
        rule = self._rules[int(number)]
        return (rule[0].whole_field, value) if len(rule) == 1 and rule[0].whole_field is not None else None
