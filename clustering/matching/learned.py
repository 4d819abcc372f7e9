"""The learned scorer. A score is the log-odds that a pair is the same, in hundredths of a bit.

As data grows, a record gains strangers, and no relatives or duplicates. So an edge holds, besides its score
at the size that was learned, how much of the doubt about it is owed to strangers. Only that part grows.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, FieldModel, Model, damaged, unpack
from onefold.clustering.config.schema import Config
from onefold.clustering.edges import BINDS, REPELS, Affinities
from onefold.clustering.errors import ConfigError
from onefold.clustering.kernels.arrays import Array, Float, Int16, Text, joined, plain, zeros
from onefold.clustering.kernels.marking import expect
from onefold.clustering.matching.evidence import Comparer, paired
from onefold.clustering.matching.odds import (
    BIT,
    GAP,
    cell_of,
    odds_of,
    of_field,
    of_text,
    packed,
    score_and_gap,
    weigh_classes,
    weigh_pairs,
)
from onefold.clustering.matching.rules import Clauses, Rules
from onefold.clustering.matching.scorer import Part, Scored, probability
from onefold.clustering.matching.swaps import aligned
from onefold.clustering.records.columns import name_fields
from onefold.clustering.values.levels import EQUAL
from onefold.clustering.values.packing import ITEM_BREAK, Pair, Values
from onefold.clustering.values.vectors import BUCKETS, find_cosines, grams_of, vectorise

THRESHOLD = 0.5
FLOOR_BITS = 3  # under even odds, by default. It does not follow the threshold, so that edges outlast that.
TEXT = "(text)"
_COPY_DOUBLINGS = 3  # copies never part, so they must still match when the data has grown
_LEAST_BITS, _MOST_BITS = -32, 400  # over the threshold, past which an affinity changes no more
# The bits of each level, for a field that was added to the configuration and never learned.
_UNLEARNED = (-1, -1, -0.5, 0, -1, 0.5, 1, 1.5, *[2] * (CELLS - EQUAL))


@lru_cache(maxsize=8)
def _affinities(no_edge_cost: float) -> NDArray[np.float64]:
    """By hundredths of a bit over the threshold. They never quite level off, so a better match wins."""
    bits = np.arange(_LEAST_BITS * BIT, _MOST_BITS * BIT) / BIT
    certainty = np.tanh(bits * math.log(2) / 2)  # twice the probability, less 1
    return np.where(bits > 0, 0.47 * certainty + 0.03 * bits / (abs(bits) + 20), no_edge_cost * certainty)


@lru_cache(maxsize=64)
def _drops(gap_bits: int, doublings: int) -> list[int]:
    """By how much a score has fallen, for each gap."""
    shares = (2 ** (-gap * GAP / BIT) for gap in range(1 << gap_bits))
    return [round(BIT * math.log2(1 + share * (2**doublings - 1))) for share in shares]


class LearnedScorer:
    scale = BIT

    def __init__(self, config: Config, model: Model) -> None:
        self._config, match = config, config.match
        self.threshold = _log_odds(match.threshold or THRESHOLD) + 1
        usual = min(1 - FLOOR_BITS * BIT, self.threshold - BIT)
        self.floor = usual if match.floor is None else _log_odds(match.floor)
        if self.floor > self.threshold:
            raise ConfigError(
                "match.floor", f"must be at most match.threshold, {match.threshold or THRESHOLD}"
            )

        fields = _field_models(config, model)
        self._fields = {name: list(config.fields).index(name) for name in fields}
        self._names = name_fields(config)
        self._compare = Comparer(config, self._names)
        for name, field in fields.items():
            self._compare.cell(name, field.values, field.words, field.by_similarity)
        self._rules = Rules(config, self._compare)
        self.marks = self._rules.marks
        tables = {
            name: (field.table, config.fields[name].weight or field.weight) for name, field in fields.items()
        }
        self._odds = odds_of(model, tables, self._rules.vetoing, match.text_weight, self.floor)
        self._relations = ["same", "", *(relation.name for relation in model.relations)]

        self._damping, self._rarity = model.text.damping, unpack(model.text.rarity).astype(np.int16)
        if not len(self._rarity):
            raise damaged()
        self._needs_cosines = len(self._odds.text) > 0 or self._odds.least_cosine > 0
        self._weights, self._no_cosines = zeros(Int16, BUCKETS), zeros(Float, 0)
        self._no_clauses = Clauses(*(clauses[:0] for clauses in self._rules.clauses))
        self.layout = self._compare.layout
        self.layout.vectors, self.layout.needs_vectors = self._vectors, self._needs_cosines

    def _vectors(self, rows: Sequence[Values]) -> list[bytes]:
        grams = grams_of([[row[index] for index in self._fields.values()] for row in rows])
        return vectorise(grams, self._rarity, self._damping)

    def _cosines(self, left: Text, right: Text, pairs: Array[Pair]) -> Any:
        if not self._needs_cosines:
            return self._no_cosines
        expect(50 * len(pairs))
        cosines = zeros(Float, len(pairs))
        find_cosines(left, right, pairs, self._weights, cosines)
        return cosines

    def find_edges(self, left: Text, right: Text, pairs: Array[Pair], clauses: Clauses | None = None) -> None:
        outcomes = self._compare.flat(left, right, pairs)
        weigh_pairs(
            self._odds, clauses or self._rules.clauses, outcomes, self._cosines(left, right, pairs), pairs
        )

    def matches_itself(self, values: Values, packed: bytes) -> bool:
        units, pair = joined(Int16, [packed]), zeros(Pair, 1)
        self.find_edges(units, units, pair, self._no_clauses)
        return self.score(int(pair["edge"][0]), _COPY_DOUBLINGS) >= self.threshold

    def score(self, edge: int, doublings: int) -> int:
        if edge in (REPELS, BINDS):
            return edge if edge == REPELS else _log_odds(1)
        drops = _drops(self._odds.gap_bits, doublings)
        return (edge >> self._odds.gap_bits) - drops[edge % len(drops)]

    def bits(self, score: int) -> float:
        return score / BIT

    def affinities(self, doublings: int) -> Affinities:
        by_score, lowest = (
            _affinities(self._config.repair.no_edge_cost),
            self.threshold - 1 + _LEAST_BITS * BIT,
        )
        return Affinities(by_score, lowest, self._odds.gap_bits, _drops(self._odds.gap_bits, doublings))

    def explain(self, a: Values, b: Values, doublings: int = 0) -> Scored:
        """Each part weighs the same against its likeliest rival. The other rivals count towards the prior."""
        units, pair = paired(self.layout.pack([a, b]), [0], [1])
        outcomes, odds = self._compare(units, units, pair)[0].tolist(), plain(self._odds)
        (cosine,) = self._cosines(units, units, pair).tolist() or [1.0]
        weigh_classes(odds, outcomes, cosine, False)
        score = self.score(packed(odds, *score_and_gap(odds)), doublings)
        grown = [
            b if name else b + doublings * BIT for b, name in zip(odds.classes, self._relations, strict=True)
        ]
        rival = max(range(UNRELATED, len(grown)), key=grown.__getitem__)

        parts = []
        if len(odds.text):
            parts.append(Part(TEXT, of_text(odds, cosine, SAME) - of_text(odds, cosine, rival), cosine))
        for place, (name, shown) in enumerate(zip(self._fields, self._shown(a, b), strict=True)):
            bits, alone = (
                of_field(odds, place, cell) for cell in (odds.cells[place], cell_of(outcomes[place]))
            )
            is_plain = score >= self.threshold or shown[1] == shown[2]
            evidence = alone[SAME] - (alone[UNRELATED] if is_plain else max(alone[UNRELATED], alone[rival]))
            parts.append(Part(name, bits[SAME] - bits[rival], *shown, evidence))
        parts.insert(0, Part("(prior)", score - sum(part.weight for part in parts)))

        verdict = "match" if score >= self.threshold else "possible" if score >= self.floor else "non-match"
        verdict = verdict if cosine >= odds.least_cosine else "non-match"
        relation = (self._relations[rival] or None) if verdict != "match" and score < 0 else None
        scored = Scored(score, parts, verdict, probability=probability(score / BIT), relation=relation)
        return self._rules.explain(outcomes, scored)

    def _shown(self, a: Values, b: Values) -> list[tuple[float | None, str, str]]:
        """For each field a similarity, and the two items that gave its level."""
        a, b = aligned(self._names, a, b)
        left, right = list(a), list(b)
        for place, index in enumerate(self._fields.values()):
            if a[index] and b[index] and ITEM_BREAK in a[index] + b[index]:
                _, left[index], right[index] = self._compare.best_items(place, a, b, index)
        units, pair = paired(self._similarities.layout.pack([tuple(left), tuple(right)]), [0], [1])
        found = zip(self._similarities(units, units, pair)[0].tolist(), self._fields.values(), strict=True)
        return [(outcome if outcome >= 0 else None, left[index], right[index]) for outcome, index in found]

    @cached_property
    def _similarities(self) -> Comparer:
        comparer = Comparer(self._config)
        for name in self._fields:
            comparer.similarity(name)
        return comparer


def _field_models(config: Config, model: Model) -> dict[str, FieldModel]:
    if changed := config.changed_roles():
        raise ConfigError(
            f"fields.{changed[0]}.role", "is not the model's; learn that again with `onefold init --config`"
        )
    table = [[round(bits * BIT) for bits in _UNLEARNED], *[[0] * CELLS] * (len(model.priors) - 1)]
    return {
        name: model.fields.get(name) or FieldModel(table=table)
        for name, field in config.fields.items()
        if field.is_evidence
    }


def _log_odds(probability: float) -> int:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return round(math.log2(probability / (1 - probability)) * BIT)
