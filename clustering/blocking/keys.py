"""Block keys: an OR of rules, each an AND of transformed fields (Santos 2008, 2.2.2). A key is a hash."""

from itertools import accumulate, chain
from typing import NamedTuple

from onefold.clustering.blocking.terms import KeyTerm
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import ConfigError
from onefold.clustering.kernels.arrays import (
    Array,
    Int16,
    Int32,
    Int64,
    Row,
    Text,
    array_of,
    joined,
    plain,
    row,
    zeros,
)
from onefold.clustering.kernels.basics import hash_of, mixed
from onefold.clustering.kernels.marking import entry, expect, kernel
from onefold.clustering.values.distances import LONGEST
from onefold.clustering.values.packing import (
    FIRST_FIELD,
    VECTOR,
    Layout,
    items_in,
    locate,
    rest_of,
    text_of,
    texts_piece,
    units_of,
)
from onefold.clustering.values.vectors import WEIGHT_BITS, gram_in

MAX_KEYS_PER_RULE = 64
HALVINGS = 12

_MOST_PARTS = 100  # of a sketch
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


@row
class Span(Row):
    """A term, as a slice of each item in a column; or of the grams in a vector."""

    column: Int32
    start: Int32
    stop: Int32


@row
class Key(Row):
    key: Int64
    rule: Int64


class Keying(NamedTuple):
    terms: Array[Span]  # those of each rule in turn, and then the dividers
    ends: Array[Int32]  # of each rule's
    fields: int
    starts: Array[Int64]  # scratch, as is the next: where each column of the record in hand starts
    parts: Array[Int64]


class KeyMaker:
    """It adds to the layout the columns that its terms need."""

    def __init__(self, config: Config, layout: Layout) -> None:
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
        places = {text: f"blocking.divide_by[{i}]" for i, text in enumerate(dividers)}
        places |= {
            text: f"blocking.keys[{i}][{j}]" for i, rule in enumerate(rules) for j, text in enumerate(rule)
        }
        terms = {text: KeyTerm(text, config.fields, place) for text, place in places.items()}
        if not config.model and any(term.sketched for term in terms.values()):
            raise ConfigError("blocking", "sketch() needs a model; learn one with `onefold init`")

        self.rules = [" & ".join(rule) or "all" for rule in rules]
        self.whole_fields = {  # by rule, where that is one field as it is
            number: field
            for number, rule in enumerate(rules)
            if len(rule) == 1 and (field := terms[rule[0]].whole_field) is not None
        }
        spans = [_span(text, terms[text], layout) for text in chain(*rules, dividers)]
        columns = max([FIRST_FIELD + len(fields), *(column + 1 for column, _, _ in spans)])
        self.most_keys, self.deepest = MAX_KEYS_PER_RULE * len(rules), len(dividers) + HALVINGS + 1
        self.keying = Keying(
            array_of(Span, spans),
            array_of(Int32, accumulate(map(len, rules))),
            len(fields),
            zeros(Int64, columns + 1),
            zeros(Int64, _MOST_PARTS),
        )

    def __call__(self, packed: bytes) -> list[int]:
        expect(30 * len(self.keying.terms))
        keys = zeros(Key, self.most_keys)
        found: list[int] = keys["key"][: _keys_of(self.keying, joined(Int16, [packed]), keys)].tolist()
        return found

    def key_for(self, rule: int, text: str) -> int:
        """That of an item, under one of the rules in `whole_fields`."""
        return mixed(rule + 1, hash_of(plain(joined(Int16, [units_of(text)]))))


def _span(text: str, term: KeyTerm, layout: Layout) -> tuple[int, int, int]:
    if term.sketched:
        layout.needs_vectors = True
        return VECTOR, 0, term.sketched
    if term.span and len(term.fields) == 1:
        start, stop = (
            max(-LONGEST, min(end, LONGEST)) for end in (term.span.start or 0, term.span.stop or LONGEST)
        )
        return layout.field_column(term.fields[0]), start, stop
    return layout.derived_column(text, term.fields, lambda value: texts_piece(term.parts(value))), 0, LONGEST


@entry
def _keys_of(keying: Keying, packed: Text, keys: Array[Key]) -> int:
    return find_keys(keying, packed, 0, keys)


@kernel
def find_keys(keying: Keying, units: Text, start: int, keys: Array[Key]) -> int:
    """Returns how many. A record that lacks a rule's field gets no key from that rule."""
    locate(units, start, keying.starts)
    if keying.starts[FIRST_FIELD + keying.fields] - keying.starts[FIRST_FIELD] == keying.fields:
        return 0  # it has no values at all
    count = first = 0
    for rule in range(len(keying.ends)):
        own, made = keys[count:], 1
        own[0].key = rule + 1
        for term in keying.terms[first : keying.ends[rule]]:
            parts = _find_parts(keying, units, term)
            made = min(made * parts, MAX_KEYS_PER_RULE)
            for at in range(made - 1, -1, -1):
                earlier, part = (at, 0) if parts == 1 else (at // parts, at % parts)
                own[at].key, own[at].rule = mixed(own[earlier].key, keying.parts[part]), rule
        own[0].rule = rule
        count, first = count + made, keying.ends[rule]
    return count


@kernel
def _find_parts(keying: Keying, units: Text, term: Span) -> int:
    """Puts the hashes of a term's distinct parts in `keying.parts`, and returns how many there are."""
    items, parts, count = items_in(units, keying.starts, term.column), keying.parts, 0
    if term.column == VECTOR:
        count = min(term.stop, len(items) // 2)
        for at in range(count):
            parts[at] = gram_in(items, at) >> WEIGHT_BITS
        return count
    while len(items):
        text = text_of(items)
        text = text[term.start if term.start >= 0 else max(0, len(text) + term.start) : term.stop]
        parts[count], at = hash_of(text), 0
        while parts[at] != parts[count]:
            at += 1
        if len(text) and at == count:
            count += 1
        items = rest_of(items)
    return count


@kernel
def key_of_part(keying: Keying, units: Text, start: int, number: int, key: int, depth: int) -> int:
    """Into which part of a divided block a profile goes.

    After the dividers a block is halved by a hash of the whole record, which keeps identical records
    together. At last it is divided by the profile's number.
    """
    locate(units, start, keying.starts)
    dividers = keying.terms[keying.ends[len(keying.ends) - 1] :]
    if depth < len(dividers):
        return mixed(key, keying.parts[0] if _find_parts(keying, units, dividers[depth]) else 0)
    if depth < len(dividers) + HALVINGS:
        values = units[keying.starts[FIRST_FIELD] : keying.starts[FIRST_FIELD + keying.fields]]
        return mixed(key, mixed(key, hash_of(values)) & 1)
    return mixed(key, number)
