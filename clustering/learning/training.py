"""The sample, compared: everything about its pairs that does not depend on the model."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from onefold.clustering.config.model import unpack
from onefold.clustering.config.schema import Config, Field
from onefold.clustering.learning import constants
from onefold.clustering.learning.pairs import Floats, Pairs, Texts, draw_pairs, learn_text
from onefold.clustering.learning.sample import Sample
from onefold.clustering.matching.evidence import MISSING, Comparer, paired
from onefold.clustering.matching.frequencies import FEWEST_SHARERS, Frequencies, checksum, pack_shares
from onefold.clustering.records.columns import FieldReader, name_fields
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.packing import ITEM_BREAK
from onefold.clustering.values.vectors import Integers, grams_of, vectorise


class Compared:
    """One field: its values in the sample, and its level in each pair."""

    def __init__(self, name: str, field: Field, values: list[str]) -> None:
        self.name, self.field = name, field
        self.by_similarity = field.compare is not None
        self.words = _common_words(field, values)
        # A list counts as its first item.
        self._counted = [value.partition(ITEM_BREAK)[0] for value in values]
        if KINDS[field.kind].has_country:
            self._counted = list(map(without_country, self._counted))
        numbers = {"": -1}
        self.codes = np.array(
            [numbers.setdefault(value, len(numbers) - 1) for value in self._counted], np.int64
        )
        self._distinct = list(numbers)[1:]
        self.levels = np.zeros(0, np.int64)

    def count(self, weights: Floats) -> tuple[str, Integers]:
        """The packed frequencies of its values among entities, of which each record is such a part.

        With them, how common each record's value then seems to be.
        """
        entities = np.bincount(self.codes + 1, weights, len(self._distinct) + 1)[1:]
        least = float(FEWEST_SHARERS)
        if self.field.kind == "date" and len(entities):  # they are few enough to try them all
            least = max(least, 4 * float(np.median(entities)))
        common = np.flatnonzero(entities >= least).tolist()
        packed = pack_shares(
            {checksum(self._distinct[code]): entities[code] / entities.sum() for code in common}
        )
        seems = np.array(
            [*map(Frequencies(packed), self._distinct), 0] if common else [0] * (len(entities) + 1)
        )
        return packed, seems[self.codes]


def _common_words(field: Field, values: list[str]) -> str:
    split = KINDS[field.kind].tokens
    if not split or field.compare:
        return ""
    distinct = {item for value in values for item in value.split(ITEM_BREAK)}
    counts = Counter(word for item in distinct for word in set(split(item)))
    common = {word: count for word, count in counts.items() if count >= FEWEST_SHARERS}
    return pack_shares({checksum(word): count / len(distinct) for word, count in sorted(common.items())})


class TrainingSet:
    """Copies count once, so that they neither crowd out other pairs nor make their own values look common."""

    def __init__(
        self, config: Config, sample: Sample, labels: Mapping[tuple[str, str], bool], seed: int
    ) -> None:
        read = FieldReader(config)
        distinct: dict[tuple[tuple[str, ...], str | None], int] = {}
        self.number_of = {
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
        self.copies = np.bincount(list(self.number_of.values()))
        self.population = sample.population
        self.scale = max(1.0, sample.population / len(sample.records))
        clean = {source: number for number, source in enumerate(sorted({s for _, s in distinct if s}))}
        self.sources = np.array([clean.get(source or "", -1) for _, source in distinct], np.int64)

        used = {index: name for index, (name, field) in enumerate(config.fields.items()) if field.is_evidence}
        grams = grams_of([[row[index] for index in used] for row in self.rows])
        self.text = learn_text(grams, len(self.rows))
        self.vectors = vectors = vectorise(
            grams, unpack(self.text.rarity).astype(np.int16), self.text.damping
        )
        self.fields = [
            Compared(name, config.fields[name], [row[index] for row in self.rows])
            for index, name in used.items()
        ]

        texts, ends = (
            Texts(vectors),
            np.array([[self.number_of[name] for name in pair] for pair in labels], np.int64),
        )
        labelled = Pairs(*ends.reshape(-1, 2).T)
        codes = [field.codes for field in self.fields]
        pairs, weights = draw_pairs([texts.nearest(self.sources), labelled], codes, self.sources, seed)
        (copied,) = np.nonzero((self.copies > 1) & (self.sources < 0))
        self.pairs = Pairs(*(np.concatenate([side, copied]) for side in pairs))
        times = np.minimum(self.copies, constants.COPIES)
        self.weights = np.concatenate(
            [weights * times[pairs.left] * times[pairs.right], times[copied] * (times[copied] - 1) / 2]
        )
        self.chosen_for = np.concatenate([weights, np.zeros(len(copied))])  # the same, but for copies
        self.cosines = texts.cosines(self.pairs)
        self.verdicts = self._verdicts(labelled, list(labels.values()))

        compare = Comparer(config, name_fields(config))
        for field in self.fields:
            compare.cell(field.name, "", field.words, field.by_similarity)
        units, compared = paired(compare.layout.pack(self.rows), *self.pairs)
        for field, outcomes in zip(self.fields, compare(units, units, compared).T, strict=True):
            field.levels = np.maximum(outcomes, MISSING).astype(np.int64)

    def _verdicts(self, labelled: Pairs, same: list[bool]) -> Integers:
        """For each pair: 1 if it is labelled the same, -1 if different, and else 0."""
        size = len(self.rows)
        keys, wanted = (
            self.pairs.left * size + self.pairs.right,
            np.minimum(*labelled) * size + np.maximum(*labelled),
        )
        is_same = np.array(same, np.bool_)
        return np.isin(keys, wanted[is_same]).astype(np.int64) - np.isin(keys, wanted[~is_same])
