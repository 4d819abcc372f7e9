"""The learned scorer. A score is the log-odds that a pair is the same, in hundredths of a bit.

As data grows, a record gains strangers, and no relatives or duplicates. So an edge holds, besides its score
at the size that was learned, how much of the doubt about it is owed to strangers. Only that part grows.
"""

import math
from collections.abc import Sequence

import numpy as np

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, FieldModel, Model, damaged, unpack
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import ConfigError
from onefold.clustering.matching.evidence import MISSING, Cells, Comparison
from onefold.clustering.matching.odds import BIT, TEXT, Odds, Weights
from onefold.clustering.matching.rules import Rules
from onefold.clustering.matching.scorer import BINDS, MUST_LINK, REPELS, REPULSION, Part, Scored
from onefold.clustering.matching.swaps import aligned, crosswise
from onefold.clustering.memo import PairMemo
from onefold.clustering.records.columns import name_fields
from onefold.clustering.steps import Profile
from onefold.clustering.values.levels import EQUAL
from onefold.clustering.values.vectors import Cosines, grams_of, own_cosine, vectorise

THRESHOLD = 0.5
FLOOR_BITS = 3  # under the threshold, by default
REPELLING_BITS = 6  # a related pair that is so far under even odds keeps its records' entities apart
_COPY_DOUBLINGS = 3  # copies never part, so they must still match when the data has grown
_GAPS, _GAP = 64, BIT // 4  # the steps in which an edge holds how far strangers are behind all rivals
# The bits of each level, for a field that was added to the configuration and never learned.
_UNLEARNED = (-1, -1, -0.5, 0, -1, 0.5, 1, 1.5, *[2] * (CELLS - EQUAL))


def affinity_of(bits: float, no_edge_cost: float) -> float:
    """Of a pair so many bits over the threshold. It never quite levels off, so a better match wins."""
    certainty = math.tanh(bits * math.log(2) / 2)  # twice the probability, less 1
    return 0.47 * certainty + 0.03 * bits / (bits + 20) if bits > 0 else no_edge_cost * certainty


class LearnedScorer:
    scale = BIT

    def __init__(self, config: Config, model: Model) -> None:
        fields = _field_models(config, model)
        self._field_names = list(fields)
        self._indexes = [list(config.fields).index(name) for name in fields]
        self._comparisons = [
            Comparison(name, config.fields[name], field.values, field.words, field.by_similarity)
            for name, field in fields.items()
        ]
        self._cells = [
            (index, PairMemo(comparison.cell, MISSING))
            for index, comparison in zip(self._indexes, self._comparisons, strict=True)
        ]
        scales = [config.fields[name].weight or field.weight for name, field in fields.items()]
        tables = {name: field.table for name, field in fields.items()}
        self._odds = Odds(model, tables, scales, config.match.text_weight)
        self._relations = ["same", "", *(relation.name for relation in model.relations)]
        self._gaps = _GAPS if any(relation.name for relation in model.relations) else 1
        self._names = name_fields(config)
        self._rules = Rules(config)
        self._vetoing = [at for at, index in enumerate(self._indexes) if index in self._rules.vetoing]
        self._text, self._rarity, self._cosines = model.text, unpack(model.text.rarity), Cosines()
        self._least_cosine = 0 if config.match.text_weight == 0 else model.text.minimum
        self._needs_text = self._odds.uses_text or self._least_cosine > 0
        if not len(self._rarity):
            raise damaged()

        match = config.match
        self.threshold = _log_odds(match.threshold or THRESHOLD) + 1
        self._floor = self.threshold - FLOOR_BITS * BIT if match.floor is None else _log_odds(match.floor)
        if self._floor > self.threshold:
            raise ConfigError(
                "match.floor", f"must be at most match.threshold, {match.threshold or THRESHOLD}"
            )
        self._no_edge_cost = config.repair.no_edge_cost

    def vectors(self, rows: Sequence[tuple[str, ...]]) -> list[bytes]:
        if not rows:
            return []
        grams = grams_of([[row[index] for index in self._indexes] for row in rows])
        return vectorise(grams, len(rows), self._rarity, self._text.damping)

    def edges(self, profile: Profile, others: list[Profile]) -> list[tuple[int, int | None]]:
        values, places, cosines = profile.values, np.arange(len(others)), np.ones(len(others))
        if self._needs_text:
            cosines = self._cosines(profile.vector, [other.vector for other in others])
            (places,) = (cosines >= self._least_cosine).nonzero()
        scored: dict[int, int] = {}
        near: set[int] = set()
        if len(places):
            cells, cosines = (
                self._compare(values, [others[at].values for at in places.tolist()]),
                cosines[places],
            )
            edges = self._edges(self._odds.of_classes(cells, cosines))
            is_kept = (edges >= self._floor * self._gaps) | (edges == REPELS)
            scored = dict(zip(places[is_kept].tolist(), edges[is_kept].tolist(), strict=True))
            if self._vetoing:
                cells[self._vetoing] = MISSING
                edges = self._edges(self._odds.of_classes(cells, cosines))
                near = set(places[edges >= self._floor * self._gaps].tolist())
        if not self._rules:
            return list(scored.items())
        return self._rules.edges(
            scored, near, lambda at: aligned(self._names, values, others[at].values), len(others)
        )

    def _compare(self, values: tuple[str, ...], rows: list[tuple[str, ...]]) -> Cells:
        """By field and pair. It goes field by field, so that the loops over the pairs run in C."""
        columns, missing = list(zip(*rows, strict=True)), [MISSING] * len(rows)
        found = [
            list(map(of[values[i]].__getitem__, columns[i])) if values[i] else missing
            for i, of in self._cells
        ]
        cells = np.array(found, np.int64)
        for at in crosswise(self._names, values, columns):
            a, b = aligned(self._names, values, rows[at])
            cells[:, at] = [of[a[i]][b[i]] for i, of in self._cells]
        return cells

    def _scores_and_gaps(self, classes: Weights) -> tuple[Weights, Weights]:
        rivals, strangers = self._odds.of_rivals(classes)
        return classes[:, SAME] - rivals, rivals - strangers

    def _packed(self, scores: Weights, gaps: Weights) -> Weights:
        """Both in one integer, which `score` takes apart."""
        edges: Weights = scores * self._gaps + np.minimum((gaps + _GAP // 2) // _GAP, self._gaps - 1)
        return edges

    def _edges(self, classes: Weights) -> Weights:
        scores, gaps = self._scores_and_gaps(classes)
        edges = self._packed(scores, gaps)
        edges[(scores < min(self._floor, -REPELLING_BITS * BIT)) & (gaps > REPELLING_BITS * BIT)] = REPELS
        return edges

    def score(self, edge: int, doublings: int) -> int:
        if edge in (REPELS, BINDS):
            return edge if edge == REPELS else _log_odds(1)
        score, gap = divmod(edge, self._gaps)
        return score - round(BIT * math.log2(1 + 2 ** (-gap * _GAP / BIT) * (2**doublings - 1)))

    def explain(self, a: Profile, b: Profile, doublings: int = 0) -> Scored:
        """Each part weighs the same against its likeliest rival. The other rivals count towards the prior."""
        cosines, cells = self._cosines(a.vector, [b.vector]), self._compare(a.values, [b.values])
        classes = self._odds.of_classes(cells, cosines)
        score = self.score(int(self._packed(*self._scores_and_gaps(classes))[0]), doublings)
        grown = [
            bits if name else bits + doublings * BIT
            for bits, name in zip(classes[0], self._relations, strict=True)
        ]
        rival = UNRELATED + int(np.argmax(grown[UNRELATED:]))

        parts, cosine = [], float(cosines[0])
        if self._odds.uses_text:
            text = self._odds.of_text(cosines)[0]
            parts.append(Part(TEXT, int(text[SAME] - text[rival]), cosine))
        left, right = aligned(self._names, a.values, b.values)
        fields = zip(
            self._field_names,
            self._indexes,
            self._comparisons,
            self._odds.of_fields(cells)[:, 0],
            strict=True,
        )
        for name, index, comparison, bits in fields:
            x, y = left[index], right[index]
            compared = comparison.explain(x, y) if x and y else (None, x, y)
            parts.append(Part(name, int(bits[SAME] - bits[rival]), *compared))
        parts.insert(0, Part("(prior)", score - sum(part.weight for part in parts)))

        verdict = "match" if score >= self.threshold else "possible" if score >= self._floor else "non-match"
        verdict = verdict if cosine >= self._least_cosine else "non-match"
        relation = (self._relations[rival] or None) if verdict != "match" and score < 0 else None
        scored = Scored(score, parts, verdict, probability=probability_of(score), relation=relation)
        return self._rules.explain(left, right, scored)

    def affinity(self, edge: int, doublings: int) -> float:
        if edge in (REPELS, BINDS):
            return REPULSION if edge == REPELS else MUST_LINK
        return affinity_of((self.score(edge, doublings) + 1 - self.threshold) / BIT, self._no_edge_cost)

    def matches_itself(self, profile: Profile) -> bool:
        values = profile.values
        cosine = own_cosine(profile.vector) if self._needs_text else 1.0
        cells = np.array([[of[values[i]][values[i]]] for i, of in self._cells])
        edge = int(self._edges(self._odds.of_classes(cells, np.array([cosine])))[0])
        return cosine >= self._least_cosine and self.score(edge, _COPY_DOUBLINGS) >= self.threshold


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


def probability_of(score: int) -> float:
    return round(0.5 + math.tanh(score / BIT * math.log(2) / 2) / 2, 6)


def _log_odds(probability: float) -> int:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return round(math.log2(probability / (1 - probability)) * BIT)
