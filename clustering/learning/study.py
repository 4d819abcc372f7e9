"""The sample, compared: everything about its pairs that does not change while a model is learned."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from clustering.config.model import EQUAL, pack, unpack
from clustering.config.schema import Config
from clustering.learning.grouping import group
from clustering.learning.pairs import Floats, Neighbourhood, Pairs, learn_text
from clustering.learning.sample import Sample
from clustering.matching.comparators import comparator
from clustering.matching.evidence import Evidence, checksum, default_field
from clustering.matching.scorer import REPULSION
from clustering.matching.swaps import aligned, name_fields
from clustering.matching.vetoes import Vetoes
from clustering.records.columns import FieldReader
from clustering.records.kinds import ITEM_BREAK
from clustering.records.vectors import Integers, vectorise
from clustering.steps import Profile

MISSING = -1  # as a level
NEAR = 0.04  # pairs whose text is less alike teach nothing
_RANDOM_PAIRS = 20_000
_MOST_FREQUENT = 5_000


class Column:
    """One field's values, and its levels in the near pairs and the random ones."""

    def __init__(
        self, evidence: Evidence, near: list[tuple[str, str]], random: list[tuple[str, str]]
    ) -> None:
        found = {pair: evidence.level(*pair) for pair in {*near, *random} if pair[0] and pair[1]}
        absent = (MISSING, "")
        self.levels = np.array([found.get(pair, absent)[0] for pair in near], np.int64)
        self.random_levels = np.array([found.get(pair, absent)[0] for pair in random], np.int64)
        self.shared = [found[near[index]][1] for index in np.flatnonzero(self.levels == EQUAL)]

    def weights(self, evidence: Evidence) -> Floats:
        table = np.array([*map(evidence.weight_of, range(EQUAL + 1)), 0], np.float64)
        weights = table[self.levels]
        equal = {value: evidence.equal(value) for value in set(self.shared)}
        weights[self.levels == EQUAL] = [equal[value] for value in self.shared]
        return weights


class Study:
    """Copies count once, so that they neither crowd out other pairs nor make their own values look common."""

    def __init__(
        self, config: Config, sample: Sample, labels: Mapping[tuple[str, str], bool], seed: int
    ) -> None:
        read = FieldReader(config)
        distinct: dict[tuple[tuple[str, ...], str | None], int] = {}
        number_of = {
            name: distinct.setdefault(
                (
                    read(record.fields, record.source),
                    record.source if config.is_clean(record.source) else None,
                ),
                len(distinct),
            )
            for name, record in sample.records.items()
        }
        self.rows = [values for values, _ in distinct]
        self.population = sample.population
        self.scale = max(1.0, sample.population / len(sample.records))
        self.copies = len(sample.records) - len(distinct)
        clean = {source: number for number, source in enumerate(sorted({s for _, s in distinct if s}))}
        self.sources = np.array([clean.get(source or "", -1) for _, source in distinct], np.int64)

        used = [index for index, field in enumerate(config.fields.values()) if field.weight != 0]
        texts = [[row[index] for index in used] for row in self.rows]
        self.text = learn_text(texts)
        vectors = vectorise(texts, unpack(self.text.rarity, np.uint8), self.text.damping)
        self.profiles = [Profile(row, (), vector) for row, vector in zip(self.rows, vectors, strict=True)]
        neighbourhood = Neighbourhood(vectors, self.sources)
        self._choose_pairs(
            neighbourhood, {(number_of[a], number_of[b]): same for (a, b), same in labels.items()}
        )

        names = name_fields(config)
        self._compared = [
            aligned(names, self.rows[a], self.rows[b]) for a, b in zip(*self.pairs, strict=True)
        ]
        random = [
            (self.rows[a], self.rows[b])
            for a, b in zip(*neighbourhood.random(_RANDOM_PAIRS, seed), strict=True)
        ]
        self.columns = {
            name: Column(
                Evidence(default_field(field.kind), comparator(name, field)),
                [(a[index], b[index]) for a, b in self._compared],
                [(a[index], b[index]) for a, b in random],
            )
            for index, (name, field) in enumerate(config.fields.items())
        }
        self.vetoed = np.zeros(len(self.cosines), np.bool_)

    def _choose_pairs(self, neighbourhood: Neighbourhood, labels: dict[tuple[int, int], bool]) -> None:
        size, nearest = neighbourhood.size, neighbourhood.nearest()
        verdicts = {min(pair) * size + max(pair): same for pair, same in labels.items() if pair[0] != pair[1]}
        keys = np.union1d(nearest.left * size + nearest.right, np.array(list(verdicts), np.int64))
        judged = np.zeros(len(keys), np.int64)  # 1 for the same, -1 for different
        judged[np.searchsorted(keys, list(verdicts))] = [1 if same else -1 for same in verdicts.values()]
        cosines = neighbourhood.cosines(Pairs(*np.divmod(keys, size)))
        kept = (cosines > NEAR) | (judged != 0)
        self.pairs, self.cosines, self.judged = (
            Pairs(*np.divmod(keys[kept], size)),
            cosines[kept],
            judged[kept],
        )

    def apply_vetoes(self, config: Config) -> None:
        if config.match.veto:
            broken = Vetoes(config).broken
            self.vetoed = np.array([broken(a, b) is not None for a, b in self._compared], np.bool_)

    def group(self, affinities: Floats, no_edge_cost: float) -> Integers:
        affinities = np.where(self.vetoed & (affinities > -no_edge_cost), REPULSION, affinities)
        return group(self.pairs, affinities, no_edge_cost, self.sources)

    def together(self, clusters: Integers) -> NDArray[np.bool_]:
        together: NDArray[np.bool_] = clusters[self.pairs.left] == clusters[self.pairs.right]
        return together

    def frequencies(self, index: int) -> tuple[int, str]:
        """How many records have the field, and its frequent values as the model holds them."""
        values = [row[index] for row in self.rows if row[index]]
        counts = Counter(checksum(item) for value in values for item in value.split(ITEM_BREAK))
        frequent = sorted(entry for entry in counts.most_common(_MOST_FREQUENT) if entry[1] > 2)
        return len(values), pack(np.array(frequent, np.uint32))
