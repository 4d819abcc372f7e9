"""Learns the model by EM: shares each pair out among the same, the unrelated and the related, estimates
each class from its share, and again.

A labelled pair is held to its verdict and counts as one pair, like any other. So labels, which come from the
doubtful edge and may all be on one side, cannot bias what is learned.
"""

import math
from functools import partial

import numpy as np
import scipy
from msgspec.structs import replace

from onefold.clustering.config.model import CELLS, SAME, UNRELATED, FieldModel, Model, RelationModel, Table
from onefold.clustering.learning import constants
from onefold.clustering.learning.estimates import RELATED, Estimate, estimate_field, estimate_text
from onefold.clustering.learning.pairs import Floats
from onefold.clustering.learning.places import places_of, vouchers_of
from onefold.clustering.learning.relatives import relations_of
from onefold.clustering.learning.structure import Linking, closed_pairs
from onefold.clustering.learning.terms import Term, by_level, terms_of
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.learning.witnesses import witnessed_pairs
from onefold.clustering.matching.evidence import MISSING
from onefold.clustering.matching.odds import BIT, IMPOSSIBLE
from onefold.clustering.values.levels import LEVELS
from onefold.clustering.values.vectors import Integers

_UNLIKELY = 1e-3  # a pair that is less likely to be the same adds nothing to a count


class Mixture:
    """After `fit`, `same` has each of the study's pairs' probability, and `counted` each class's pairs."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        self.terms, self._main = terms_of(training)
        self.relations = relations_of(self.terms, self._main)
        self._vouchers = vouchers_of(self.terms, self._main)
        # People and places have better fields than their whole text, which would only count those twice.
        is_located = any(term.kind in ("address", "phone") for term in self.terms)
        is_a_text = self._main is not None and self._main.kind == "text" and not is_located
        self._uses_text = is_a_text and constants.TEXT_STEPS > 0
        self._steps = np.rint(np.minimum(training.cosines, 1) * (constants.TEXT_STEPS - 1)).astype(np.int64)
        self._linking = Linking(training) if (training.sources >= 0).all() else None
        self._estimates: dict[Term, Estimate] = {}
        self.same = np.zeros(len(training.weights))
        self._index()
        nobody = dict.fromkeys(self.terms, np.zeros(0, np.int64))
        self._maximise(np.zeros((len(self.same), RELATED + len(self.relations))), self.same, nobody)

    def fit(self) -> Model:
        training, linking = self._training, self._linking
        structural = linking.standing_out() if linking else np.zeros(len(self.same), np.bool_)
        for round_ in range(constants.ROUNDS):
            logs = self._log_likelihoods()
            rivals = self._expect(logs)
            if not linking and round_ in constants.ROUNDS_OF_CLOSING:
                structural = closed_pairs(training, self.same)
            raised = 2**constants.STRUCTURE_BITS * self.same
            vouched = np.where(structural, raised / (raised + 1 - self.same), self.same)
            witnessed = witnessed_pairs(
                self.terms,
                self._main,
                np.flatnonzero(vouched > _UNLIKELY),
                structural,
                training.verdicts > 0,
                partial(self._without, logs),
            )
            if round_ in constants.ROUNDS_OF_COUNTING:
                self._count_values()
            same = self.same if linking else vouched  # competition has already raised those that stand out
            pairs = np.vstack([same * training.weights, rivals.T * ((1 - same) * training.weights)]).T
            self._maximise(pairs, vouched * training.weights, witnessed)
        return self._model()

    def chances(self, term: Term, of_class: int) -> Floats:
        """By level."""
        return by_level(self._estimates[term].chances[of_class])

    def _index(self) -> None:
        """A sparse matrix with a row for each pair and a 1 for each of its cells; and which are echoes."""
        table = np.array([term.cells for term in self.terms] + ([self._steps] if self._uses_text else [])).T
        present = table != MISSING
        columns = (table + np.arange(table.shape[1]) * CELLS)[present]
        starts = np.append(0, present.sum(axis=1).cumsum())
        shape = (len(table), table.shape[1] * CELLS)
        self._matrix = scipy.sparse.csr_array((np.ones(len(columns)), columns, starts), shape)
        self._places = places_of(self.terms, self._vouchers)

    def _count_values(self) -> None:
        training, same = self._training, self.same * self._training.chosen_for
        mates = np.bincount(np.concatenate(training.pairs), np.tile(same, 2), len(training.rows))
        for term in self.terms:
            term.count_values(1 / (1 + mates))
        self._index()

    def _log_likelihoods(self) -> Floats:
        """By pair and class."""
        # Each class lies in one stretch, since sums over a pair's few classes are slow otherwise.
        logs: Floats = np.asfortranarray(self._matrix @ self._logs.reshape(-1, len(self._sizes)))
        logs += np.log(self._sizes)
        for term, place in self._places.items():
            own = self._logs[self.terms.index(term)][term.cells[place.echoes]]
            logs[place.echoes] -= (1 - place.shares(place.echoes))[:, None] * own
        for at, relation in enumerate(self.relations, start=RELATED):
            if relation.needs:
                logs[relation.needs.levels == MISSING, at] += IMPOSSIBLE * math.log(2)
        return logs

    def _expect(self, logs: Floats) -> Floats:
        """Sets `same`, and returns how the rest of each pair is shared out among the other classes."""
        best = logs[:, UNRELATED:].max(axis=1)
        rivals: Floats = np.exp(logs[:, UNRELATED:] - best[:, None])
        total, verdicts = rivals.sum(axis=1), self._training.verdicts
        self.same = np.where(
            verdicts, verdicts > 0, scipy.special.expit(logs[:, SAME] - best - np.log(total))
        )
        if self._linking:
            self.same = np.where(verdicts, verdicts > 0, self._linking.compete(self.same))
        rivals /= total[:, None]
        return rivals

    def _without(self, logs: Floats, term: Term, pairs: Integers) -> Floats:
        """By class and pair."""
        cells = term.cells[pairs]
        own: Floats = self._logs[self.terms.index(term)].T.take(cells, axis=1) * (cells != MISSING)
        if term in self._places:
            own *= self._places[term].shares(pairs)
        if self._uses_text and term is self._main:
            own += self._logs[-1].T.take(self._steps[pairs], axis=1)
        return logs.T.take(pairs, axis=1) - own

    def _maximise(self, pairs: Floats, same: Floats, witnessed: dict[Term, Integers]) -> None:
        """`pairs` has how many pairs each stands for in each class, and `same` how many as a witness."""
        self.counted = pairs.sum(axis=0)
        for at, relation in enumerate(self.relations, start=RELATED):
            if relation.never and constants.KNOWN_BY_DIFFERENCE:
                pairs[:, at] *= np.any([term.disagrees for term in relation.never], axis=0)
                self.counted[at] = min(self.counted[at], pairs[:, at].sum() / constants.LEAST_SHOWN)
        self._sizes = self._sizes_from(self.counted)
        counts = (self._matrix.T @ pairs).reshape(-1, CELLS, pairs.shape[1]).swapaxes(1, 2)
        self._count_followers(pairs, counts)
        stride = max(1.0, self._training.weights.sum() / constants.RANDOM_PAIRS)
        unseen = max(0.0, self._sizes[UNRELATED] - self._training.weights.sum())
        unnamed = [at for at, relation in enumerate(self.relations, start=RELATED) if not relation.name]
        strangers = pairs[:, [UNRELATED, *unnamed]].sum(axis=1)
        for term, count in zip(self.terms, counts, strict=False):
            chosen, last = witnessed[term], self._estimates.get(term)
            seen = np.bincount(term.levels[chosen] - MISSING, same[chosen], LEVELS + 1)[1:].astype(np.float64)
            self._estimates[term] = estimate_field(term, self.relations, count, seen, last, stride, unseen)
            if term in self._places:
                self._places[term].learn(self._estimates[term].chances, chosen, same, strangers)
        chances = [self._estimates[term].chances for term in self.terms]
        if self._uses_text and self._main:
            chosen = witnessed[self._main]
            seen = np.bincount(self._steps[chosen], same[chosen], constants.TEXT_STEPS).astype(np.float64)
            chances.append(estimate_text(self.relations, counts[-1], seen, stride))
        self._logs = np.log(chances).swapaxes(1, 2)  # by field, cell and class

    def _count_followers(self, pairs: Floats, counts: Floats) -> None:
        """Only namesakes who differ in a stable field show what their emails are like.

        Any others may be one person who has moved.
        """
        for at, relation in enumerate(self.relations, start=RELATED):
            for term in relation.follows:
                denials = [other.disagrees for other in relation.never if other.is_stable]
                shown = np.flatnonzero(np.any(denials, axis=0) & (term.cells != MISSING))
                counts[self.terms.index(term), at] = np.bincount(term.cells[shown], pairs[shown, at], CELLS)

    def _sizes_from(self, counted: Floats) -> Floats:
        """Of each class, in pairs. A sample holds fewer of a record's relatives the smaller its share is."""
        training, sizes = self._training, counted.copy()
        records, total = (
            len(training.rows) / training.scale + constants.SMALLEST_TABLE,
            training.weights.sum(),
        )
        believed = records * (1 if self._estimates else constants.FIRST_GUESS)
        sizes[SAME] += constants.DUPLICATES * believed + 1
        for at, relation in enumerate(self.relations, start=RELATED):
            if relation.needs:  # it is weighed against all of the same, not just those that have the field
                sizes[at] /= max(relation.needs.filled, 0.1) ** 2
            sizes[at] = min(sizes[at] + relation.pairs * believed, relation.most_pairs * records)
        others = sizes.sum() - sizes[UNRELATED]
        sizes[UNRELATED] = max(total - others, total / 2, constants.SMALLEST_TABLE**2 / 2)
        return sizes

    def _model(self) -> Model:
        bits = (self._logs - self._logs[..., UNRELATED, None]).swapaxes(1, 2) / math.log(2)
        tables: list[Table] = np.rint(bits * BIT).astype(np.int64).tolist()
        fields = {
            term.name: FieldModel(
                role=term.compared.field.role,
                by_similarity=term.compared.by_similarity,
                values=term.packed,
                words=term.compared.words,
                table=table,
            )
            for term, table in zip(self.terms, tables, strict=False)
        }
        text = self._training.text
        if self._uses_text:
            text = replace(text, table=[cells[: constants.TEXT_STEPS] for cells in tables[-1]])
            least = self._training.cosines[self.same > 0.1].min(initial=1)
            text = replace(text, minimum=round(min(float(least), constants.TEXT_WORTH_SCORING), 3))
        odds = self._sizes / self._sizes[UNRELATED]
        odds[SAME] *= self._linking.lift if self._linking else 1
        return Model(
            records=max(self._training.population, constants.SMALLEST_TABLE),
            priors=np.log2(odds).round(2).tolist(),
            relations=[RelationModel(r.name, r.needs.name if r.needs else None) for r in self.relations],
            fields=fields,
            places={term.name: place.echo for term, place in self._places.items()},
            vouchers=[term.name for term in self._vouchers if self._places],
            text=text,
        )
