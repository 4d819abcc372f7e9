"""Chooses block keys that bring the sample's matches together at a low cost, as a greedy set cover."""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy
from msgspec.structs import replace
from numpy.typing import NDArray

from clustering.blocking.keys import Term
from clustering.config.model import EQUAL
from clustering.config.schema import Blocking, Config, Kind
from clustering.learning.pairs import Floats
from clustering.learning.study import MISSING, Study
from clustering.matching.swaps import name_fields
from clustering.records.vectors import Integers, unpack_vector

# Costs are in candidates for each record.
KEY_COST = 2.0  # of keeping one key in the index
BUDGET = 200
GROWTH = 30  # a rule must also be affordable when the data is this many times as large
LEAST_GAIN = 0.0002  # the share of the matches that a unit of cost must bring

_FIELDS = 8
_MATCHES = 5_000
_SKETCHES = (4, 8, 16, 32)
_TERMS: dict[Kind, tuple[str, ...]] = {
    "person": ("{}", "prefix({}, 2)", "metaphone({})"),
    "date": ("{}", "year({})"),
    "email": ("{}", "prefix({}, 6)"),
    "phone": ("{}",),
    "code": ("{}", "prefix({}, 3)"),
    "coordinates": ("prefix({}, 5)",),
    "year": ("{}",),
    "number": ("{}",),
}


class Rule(NamedTuple):
    terms: tuple[str, ...]
    covers: Floats  # for each match: 0 if the rule misses it, and less than 1 if its block is at risk
    cost: float
    lasts: float  # the share of records whose block will still be whole when the data has grown


def choose_blocking(
    study: Study, config: Config, matches: NDArray[np.bool_]
) -> tuple[Blocking, float | None]:
    """The blocking, less what the user has set, and the share of the sample's matches that it finds."""
    options = _Options(study, config, matches)
    enough = matches.sum() >= 100
    rules = options.required()
    if enough:
        # Small data can afford more, and in large data each candidate must be read from disk.
        price = np.interp(study.population, [5_000, 20_000, 100_000, 1_000_000], [0.25, 1, 1, 3])
        rules = _cover(options.all(), rules, LEAST_GAIN * float(price))
    else:
        rules += options.cautious()
    found = float((_covered(rules) > 0).mean()) if enough else None
    blocking = config.blocking
    keys = blocking.keys or [list(terms) for terms in dict.fromkeys(rule.terms for rule in rules)]
    dividers = options.dividers() if blocking.divide_by is None else blocking.divide_by
    return replace(blocking, keys=keys, divide_by=dividers), None if blocking.keys else found


def _covered(rules: list[Rule]) -> Floats:
    covered: Floats = np.max([rule.covers for rule in rules], axis=0)
    return covered


def _cover(options: list[Rule], required: list[Rule], least_gain: float) -> list[Rule]:
    nothing = Rule((), np.zeros(len(options[0].covers)), 0, 0)
    rules = [nothing, *required]
    while True:
        spent, covered = sum(rule.cost for rule in rules), _covered(rules)
        sketched = sum(rule.cost for rule in rules if _is_sketch(rule))  # a longer sketch replaces a shorter
        best, best_gain = None, least_gain
        for option in options:
            cost = option.cost - sketched * _is_sketch(option)
            if (
                0 < cost <= BUDGET - spent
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


def _is_sketch(rule: Rule) -> bool:
    return any(term.startswith("sketch(") for term in rule.terms)


class _Options:
    def __init__(self, study: Study, config: Config, matches: NDArray[np.bool_]) -> None:
        self._study, self._config = study, config
        self._thinning = max(1, int(matches.sum()) // _MATCHES)
        self._left, self._right = (side[matches][:: self._thinning] for side in study.pairs)
        self._names = list(config.fields)
        self._codes: dict[str, Integers] = {}

        def telling(name: str) -> float:
            column = study.columns[name]
            present = (column.random_levels != MISSING).sum()
            return float(present * np.log((present + 2) / ((column.random_levels == EQUAL).sum() + 1)))

        usable = [name for name, field in config.fields.items() if field.weight != 0]
        self._fields = sorted(usable, key=telling, reverse=True)[:_FIELDS]
        self._terms = [
            (name, form.format(name))
            for name in self._fields
            for form in _TERMS.get(config.fields[name].kind, ("{}", "prefix({}, 5)"))
        ]

    def required(self) -> list[Rule]:
        """Whole phones and emails, which are cheap and show when one is shared; and swapped names."""
        fields = self._config.fields
        rules = [self._rule(name) for name in self._fields if fields[name].kind in ("phone", "email")]
        swappable = [self._names[index] for index in name_fields(self._config)]
        if swappable and all(name in self._fields and "+" not in name for name in swappable):
            rules.append(self._rule(f"sorted({' + '.join(swappable)})"))
        return rules

    def cautious(self) -> list[Rule]:
        """For want of matches to cover: the text, and the most selective fields."""
        whole = sorted((self._rule(name) for name in self._fields), key=lambda rule: rule.cost)
        return [self._sketch(8), *(rule for rule in whole[:4] if rule.lasts > 0.5)]

    def all(self) -> list[Rule]:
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
        return [*sorted(best.values(), key=merit, reverse=True)[:4], "sketch(1)"]

    def _coded(self, text: str) -> Integers:
        """Each record's first key part for the term, as a number; -1 if it has none."""
        if text not in self._codes:
            term, numbers = Term(text, self._names, "blocking.keys"), {"": -1}
            parts = (next(iter(term(profile)), "") for profile in self._study.profiles)
            self._codes[text] = np.array(
                [numbers.setdefault(part, len(numbers) - 1) for part in parts], np.int64
            )
        return self._codes[text]

    def _rule(self, *terms: str) -> Rule:
        codes = self._coded(terms[0])
        for other in map(self._coded, terms[1:]):
            codes = np.where((codes < 0) | (other < 0), -1, codes * (other.max() + 1) + other)
        _, block, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        shared = (codes[self._left] == codes[self._right]) & (codes[self._left] >= 0)
        return self._priced(terms, shared * sizes[block[self._left]], sizes[int(codes.min() < 0) :])

    def _sketch(self, count: int) -> Rule:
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
        heads = b"".join(profile.vector[:size].ljust(size, b"\xff") for profile in self._study.profiles)
        buckets = unpack_vector(heads)[0].astype(np.int64).reshape(-1, size // 4)
        lengths = np.array([len(profile.vector) // 4 for profile in self._study.profiles])
        return np.where(np.arange(size // 4) < lengths[:, None], buckets, -1)

    def _priced(
        self, terms: tuple[str, ...], meeting: Integers, sizes: Integers, distinct: float = 1
    ) -> Rule:
        """From the size of the block in which each match meets, or 0, and the sizes of all blocks."""
        study, limit = self._study, self._config.blocking.limit
        strangers = max(
            0.0, 1 - (meeting > 0).sum() * self._thinning / max(1, (sizes * (sizes - 1) // 2).sum())
        )
        now, meets = (sizes - 1) * study.scale * strangers, (meeting - 2) * study.scale * strangers
        covers = np.select([meeting == 0, meets > limit, meets * GROWTH > limit], [0.0, 0.6, 0.95], 1.0)
        met = (0.9 * np.minimum(now, limit) + 0.1 * np.minimum(now * GROWTH, limit)) / 2  # the earlier half
        cost = float(sizes @ (met * distinct + KEY_COST)) / len(study.rows)
        return Rule(terms, covers, cost + 0.01, float(sizes @ (now * GROWTH <= limit)) / max(1, sizes.sum()))
