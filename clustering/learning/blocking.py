"""Chooses block keys that bring the sample's matches together at a low cost, as a greedy set cover."""

from functools import cached_property
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import scipy
from msgspec.structs import replace

from onefold.clustering.blocking.terms import KeyTerm
from onefold.clustering.config.model import unpack
from onefold.clustering.config.schema import Blocking, Config, Kind
from onefold.clustering.learning import constants
from onefold.clustering.learning.findings import worth_of
from onefold.clustering.learning.imitation import imitate
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.pairs import Floats
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.records.columns import name_fields
from onefold.clustering.values.vectors import Integers, grams_of, unpack_vector, vectorise

_SKETCHES = (4, 8, 16, 32)
_NAME_TERMS = ("{}", "prefix({}, 2)", "metaphone({})")
_TERMS: dict[Kind, tuple[str, ...]] = {
    "person": _NAME_TERMS,
    "given-name": _NAME_TERMS,
    "surname": _NAME_TERMS,
    "date": ("{}", "year({})"),
    "email": ("{}", "prefix({}, 6)"),
    "code": ("{}", "prefix({}, 3)"),
    "postcode": ("{}", "prefix({}, 3)"),
    "coordinates": ("prefix({}, 5)",),
    **dict.fromkeys(("phone", "identifier", "year", "number", "sex", "generation"), ("{}",)),
}


class KeyRule(NamedTuple):
    terms: tuple[str, ...]
    covers: Floats  # for each match: 0 if the rule misses it, and less than 1 if its block is at risk
    cost: float


def choose_blocking(training: TrainingSet, config: Config, mixture: Mixture, seed: int) -> Blocking:
    """What the user has set is kept."""
    options, blocking = _Options(training, config, mixture, seed), config.blocking
    dividers = options.dividers() if blocking.divide_by is None else blocking.divide_by
    if blocking.keys:
        return replace(blocking, divide_by=dividers)
    price = np.interp(training.population, list(constants.PRICES), list(constants.PRICES.values()))
    rules = _cover(options.all(), options.required(), constants.LEAST_GAIN * float(price))
    keys = [list(terms) for terms in dict.fromkeys(rule.terms for rule in rules)]
    if options.rest_on_one_shared_field(keys):
        keys.append(["sketch(8)"])
    return replace(blocking, keys=keys, divide_by=dividers)


def _covered(rules: list[KeyRule]) -> Floats:
    covered: Floats = np.max([rule.covers for rule in rules], axis=0)
    return covered


def _cover(options: list[KeyRule], required: list[KeyRule], least_gain: float) -> list[KeyRule]:
    nothing = KeyRule((), np.zeros(len(options[0].covers)), 0)
    rules = [nothing, *required]
    while True:
        spent, covered = sum(rule.cost for rule in rules), _covered(rules)
        sketched = sum(rule.cost for rule in rules if _is_sketch(rule))  # a longer sketch replaces a shorter
        best, best_gain = None, least_gain
        for option in options:
            cost = option.cost - sketched * _is_sketch(option)
            if (
                0 < cost <= constants.CANDIDATES - spent
                and (gain := np.maximum(option.covers - covered, 0).mean() / cost) > best_gain
            ):
                best, best_gain = option, gain
        if best is None:
            break
        rules = [rule for rule in rules if not (_is_sketch(rule) and _is_sketch(best))] + [best]
    for rule in rules[1 + len(required) :]:  # later choices can make an earlier one needless
        others = [other for other in rules if other is not rule]
        if (_covered(rules) - _covered(others)).mean() < least_gain * rule.cost:
            rules = others
    return rules[1:] or [max(options, key=lambda option: option.covers.mean())]


def _is_sketch(rule: KeyRule) -> bool:
    return any(term.startswith("sketch(") for term in rule.terms)


class _Options:
    def __init__(self, training: TrainingSet, config: Config, mixture: Mixture, seed: int) -> None:
        self._training, self._config = training, config
        self._names = list(config.fields)
        self._codes: dict[str, Integers] = {}
        (matches,) = np.nonzero((mixture.same > 0.5) & (training.pairs.left != training.pairs.right))
        self._thinning = max(1, len(matches) // constants.MOST_MATCHES)
        left, right = (side[matches[:: self._thinning]] for side in training.pairs)
        imitated = imitate(
            training, mixture, self._names, max(0, constants.FEWEST_MATCHES - len(matches)), seed
        )
        self._rows = training.rows + list(imitated.values())
        self._vectors = training.vectors + self._vectors_of(list(imitated.values()))
        self._left = np.concatenate([left, np.array(list(imitated), np.int64)])
        self._right = np.concatenate([right, np.arange(len(training.rows), len(self._rows))])

        telling = {term.name: term.filled**2 * worth_of(term, mixture).agreement for term in mixture.terms}
        fields = sorted(telling, key=telling.__getitem__, reverse=True)[: constants.BLOCKING_FIELDS]
        self._terms = [
            (name, form.format(name))
            for name in fields
            for form in _TERMS.get(config.fields[name].kind, ("{}", "prefix({}, 5)"))
        ]

    def _vectors_of(self, rows: list[tuple[str, ...]]) -> list[bytes]:
        if not rows:
            return []
        used, text = [self._names.index(field.name) for field in self._training.fields], self._training.text
        grams = grams_of([[row[index] for index in used] for row in rows])
        return vectorise(grams, unpack(text.rarity).astype(np.int16), text.damping)

    def required(self) -> list[KeyRule]:
        """Whole identifiers, phones and emails, which also show when one is shared; and swapped names."""
        usable = {field.name: field.field.kind for field in self._training.fields}
        rules = [
            self._rule(name) for name, kind in usable.items() if kind in ("identifier", "phone", "email")
        ]
        # Companies' names are clipped from the end, in ways that a sample seldom shows.
        named = [field for field in self._training.fields if field.field.role == "individual"]
        rules += [self._rule(f"prefix({f.name}, 7)") for f in named if f.field.kind == "organisation"]
        swappable = [self._names[index] for index in name_fields(self._config)]
        if swappable and all(name in usable and "+" not in name for name in swappable):
            rules.append(self._rule(f"sorted({' + '.join(swappable)})"))
        return rules

    def rest_on_one_shared_field(self, keys: list[list[str]]) -> bool:
        """Whether a record that has moved, say, would meet none of its earlier ones."""
        shared = [name for name, field in self._config.fields.items() if field.role == "shared"]
        own = ({name, *(term for field, term in self._terms if field == name)} for name in shared)
        return any(all(not terms.isdisjoint(rule) for rule in keys) for terms in own)

    def all(self) -> list[KeyRule]:
        both = [(a, b) for (one, a), (other, b) in combinations(self._terms, 2) if one != other]
        singles = [self._rule(term) for _, term in self._terms]
        return [*map(self._sketch, _SKETCHES), *singles, *(self._rule(*terms) for terms in both)]

    def dividers(self) -> list[str]:
        """Terms of different fields that part strangers well, and matches seldom."""

        def merit(term: str) -> float:
            codes = self._coded(term)
            shares = np.bincount(codes + 1) / len(codes)
            kept = ((codes[self._left] == codes[self._right]).sum() + 1) / (len(self._left) + 1.5)
            return float(min(-np.log((shares**2).sum()), 4) / (0.05 - np.log(kept)))

        best = dict(sorted(self._terms, key=lambda entry: merit(entry[1])))
        return [*sorted(best.values(), key=merit, reverse=True)[:4]]

    def _coded(self, text: str) -> Integers:
        """Each record's first key part for the term, as a number; -1 if it has none."""
        if text not in self._codes:
            term, numbers = KeyTerm(text, self._config.fields, "blocking.keys"), {"": -1}
            values = list(map(itemgetter(*term.fields), self._rows))
            parts = {value: next(iter(term.parts(value)), "") for value in dict.fromkeys(values)}
            codes = {value: numbers.setdefault(part, len(numbers) - 1) for value, part in parts.items()}
            self._codes[text] = np.array(list(map(codes.__getitem__, values)), np.int64)
        return self._codes[text]

    def _rule(self, *terms: str) -> KeyRule:
        codes = self._coded(terms[0])
        for other in map(self._coded, terms[1:]):
            codes = np.where((codes < 0) | (other < 0), -1, codes * (other.max() + 1) + other)
        _, block, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        shared = (codes[self._left] == codes[self._right]) & (codes[self._left] >= 0)
        return self._priced(terms, shared * sizes[block[self._left]], sizes[int(codes.min() < 0) :])

    def _sketch(self, count: int) -> KeyRule:
        keys = self._sketches[:, :count]
        _, block, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        block = block.reshape(keys.shape)
        shared = (keys[self._left, :, None] == keys[self._right, None, :]).any(axis=2) & (
            keys[self._left] >= 0
        )
        smallest = np.where(shared, sizes[block[self._left]], keys.size).min(axis=1) * shared.any(axis=1)
        # A record meets the same others in several of its blocks, and is compared with each once.
        records, places = np.nonzero(keys >= 0)
        holds = scipy.sparse.csr_array(
            (np.ones(len(records)), (records, block[records, places])), (len(keys), len(sizes))
        )
        met = holds[:200] @ holds.T
        distinct = met.nnz / max(1, met.sum())
        return self._priced((f"sketch({count})",), smallest, sizes[int(keys.min() < 0) :], distinct)

    @cached_property
    def _sketches(self) -> Integers:
        """The first buckets of each record's vector, and -1 past its end."""
        size = 4 * max(_SKETCHES)
        heads = b"".join(vector[:size].ljust(size, b"\xff") for vector in self._vectors)
        buckets = unpack_vector(heads)[0].astype(np.int64).reshape(-1, size // 4)
        lengths = np.array([len(vector) // 4 for vector in self._vectors])
        return np.where(np.arange(size // 4) < lengths[:, None], buckets, -1)

    def _priced(
        self, terms: tuple[str, ...], meeting: Integers, sizes: Integers, distinct: float = 1
    ) -> KeyRule:
        """From the size of the block in which each match meets, or 0, and the sizes of all blocks."""
        training, limit = self._training, self._config.blocking.limit
        strangers = max(
            0.0, 1 - (meeting > 0).sum() * self._thinning / max(1, (sizes * (sizes - 1) // 2).sum())
        )
        now, meets = (sizes - 1) * training.scale * strangers, (meeting - 2) * training.scale * strangers
        covers = np.select(
            [meeting == 0, meets > limit, meets * constants.GROWTH > limit], [0.0, 0.6, 0.95], 1.0
        )
        met = (
            0.9 * np.minimum(now, limit) + 0.1 * np.minimum(now * constants.GROWTH, limit)
        ) / 2  # the earlier half
        cost = float(sizes @ (met * distinct + constants.KEY_COST)) / len(self._rows)
        return KeyRule(terms, covers, cost + 0.01)
