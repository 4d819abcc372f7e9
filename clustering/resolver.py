"""The engine's four steps, joined: prepare, sequence, match, repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any, Self

from clustering.blocking.bulk.plan import BulkPlan
from clustering.config.schema import Config
from clustering.config.stored import adopt
from clustering.entities.directory import Entity, Event
from clustering.entities.golden import Golden
from clustering.errors import StoreError
from clustering.garbage import uncollected
from clustering.inquiry.asker import Asker, Question, answer_alone
from clustering.inquiry.explain import Account
from clustering.inquiry.review import Doubt, Review, whole_queue
from clustering.inquiry.search import Match, Search, scores_in
from clustering.inquiry.view import View
from clustering.matching.matcher import Matcher
from clustering.matching.scorer import Explanation
from clustering.matching.scorers import make_scorer
from clustering.records.changes import Change, Delete, Judge, Settle, Upsert, Verdict, full_name, split_name
from clustering.records.ledger import Ledger
from clustering.records.prepare import Preparer, Ready
from clustering.repair.repairer import Repairer
from clustering.steps import Fields, Outcome, Prepared, Tally
from clustering.storage.replacement import finish_replacing
from clustering.storage.store import Store

BATCH = 1_000


class Resolver:
    """Keeps entities right as records change. It is not safe to share between threads.

    `state` is the folder of its store; with None the store is temporary. With no `config`, the one that
    the store was last opened with is used. Unless it is `durable`, a power cut can lose its last changes.
    A `clock` times the steps, into `tally`.
    """

    def __init__(
        self,
        config: Config | None = None,
        state: str | Path | Store | None = None,
        *,
        durable: bool = True,
        clock: Callable[[], float] = float,
    ) -> None:
        if config is None and not isinstance(state, Store) and not (state and Store.exists(Path(state))):
            raise StoreError(
                f"there is no store in {state}" if state else "a new store needs a configuration"
            )
        self.store = (
            state
            if isinstance(state, Store)
            else Store(None if state is None else Path(state), durable=durable)
        )
        try:
            if self.store is not state:
                finish_replacing(self.store)
            if self.store is not state and self.store.needs_migration:
                from clustering.migration import migrate  # which needs resolvers of its own

                migrate(self.store)
            self.config = adopt(self.store, config)
        except BaseException:
            if self.store is not state:
                self.store.close()
            raise
        if self.store is not state:
            self.store.commit()
        self.tally = Tally()
        self._clock = clock
        scorer = self.scorer = make_scorer(self.config)
        self.prepare = Preparer(self.config, scorer)
        self.ledger = Ledger(self.config, self.prepare, self.store, self.tally)
        self.matcher = Matcher(self.config, scorer, self.store, self.tally)
        self.repairer = Repairer(self.config.repair, scorer.affinity, self.store, self.tally)
        self.asker = Asker(self.config, scorer, self.prepare, self.ledger)
        self.view = View(self.config, scorer, self.repairer, self.ledger.written)

    def upsert(self, record: str, fields: Fields, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Upsert(id, fields, source, version)])

    def delete(self, record: str, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Delete(id, source, version)])

    def judge(self, left: str, right: str, verdict: Verdict) -> list[Outcome]:
        """Overrule matching for two records, or with "clear" stop doing so."""
        return self.apply([Judge((left, right), verdict)])

    def settle(self) -> list[Outcome]:
        """Finish the repairs that a filter or the cap on work deferred."""
        return self.apply([Settle()])

    @uncollected()
    def apply(self, changes: Iterable[Change]) -> list[Outcome]:
        """Apply each change as an increment of its own, and commit all of them or, on an error, none."""
        prepared = self.prepare.many(changes)
        with self._transaction():
            self.prefetch(prepared)
            return [outcome for change in prepared for outcome in self.advance(change)]

    def apply_together(self, changes: Iterable[Change]) -> list[Outcome]:
        """Apply the changes as one increment: the whole graph is updated first, and then repaired once.

        A judgement or a settle among them is an increment of its own, in its place.
        """
        prepared = self.prepare.many(changes)
        outcomes: list[Outcome] = []
        with self._transaction():
            for is_write, stretch in groupby(prepared, lambda change: isinstance(change, Prepared)):
                if is_write:
                    outcomes += self._increment(
                        [change for change in stretch if isinstance(change, Prepared)]
                    )
                else:
                    outcomes += (outcome for change in stretch for outcome in self.advance(change))
        return outcomes

    def load(self, changes: Iterable[Change]) -> None:
        """Apply any number of changes, committing as it goes, and then settle.

        Memory is bounded, unless `blocking.bulk` is set and the store is empty.
        """
        remaining = iter(changes)
        try:
            if self.config.blocking.bulk and not self.ledger.count:
                everything = list(remaining)
                remaining = iter(everything)
                self.matcher.plan = BulkPlan(self.config.blocking, self.prepare.many(everything))
            while batch := list(islice(remaining, BATCH)):
                self.apply(batch)
        finally:
            self.matcher.plan = None
        self.settle()

    def compare(self, left: Fields, right: Fields) -> Explanation:
        """The score of two records' fields, with what each field adds to it."""
        return self.scorer.explain(
            self.prepare.profile(left), self.prepare.profile(right), self.ledger.doublings
        )

    def entity_of(self, record: str, cursor: str | None = None) -> Entity | None:
        entry = self.ledger.find(full_name(record))
        if entry is None or entry.vertex is None:
            return None
        return self.entity(self.repairer.graph.vertices[entry.vertex].cluster, cursor)

    def entity(self, id: str, cursor: str | None = None) -> Entity | None:
        """The entity with this id, or the one that it was merged into."""
        entity = self.repairer.directory.entity(id, cursor)
        self.store.trim()
        return entity

    def golden(self, id: str) -> Golden | None:
        entity = self.entity(id)
        return self.view.goldens.afresh(entity.id) if entity else None

    def goldens(self) -> Iterator[tuple[str, int, Golden]]:
        """Every entity with its size and golden record, in the order of ids."""
        for id, cluster in self.repairer.directory.clusters.scan():
            yield id, cluster.size, self.view.goldens.afresh(id)
            self.store.trim()

    def history(self, id: str) -> list[Event]:
        """An entity's recent merges, splits and moves, the latest first."""
        entity = self.entity(id)
        return self.repairer.directory.clusters[entity.id].history[::-1] if entity else []

    def explain(self, left: str, right: str) -> Account:
        """Why two records are, or are not, one entity."""
        account: Account = self.answer(self.asker.explain(left, right))
        return account

    def search(self, fields: Fields, limit: int = 10) -> list[Match]:
        """The entities that are most like a record, which may be partial and is not inserted."""
        matches: list[Match] = self.answer(self.asker.search(fields, limit)).matches
        return matches

    def review(self, limit: int = 100) -> list[Doubt]:
        """The pairs that are most worth judging."""
        return whole_queue(lambda cursor: self.answer(Review(limit, cursor)), limit)

    def judgements(self) -> Iterator[Judge]:
        return self.ledger.judgements.listed()

    def answer(self, question: Question) -> Any:
        """As the service's stages would, were each of them one shard."""
        if isinstance(question, Search):
            question.hear(scores_in(self.matcher, self.scorer, question.profile))
        found = answer_alone(question, self.view)
        self.store.trim()
        return found

    def memberships(self) -> Iterator[tuple[str, str]]:
        """Every record with its entity, in the order of names."""
        vertices, remaining = self.repairer.graph.vertices, self.ledger.vertices()
        while page := list(islice(remaining, BATCH)):
            vertices.trim()
            vertices.prefetch(vertex for _, vertex in page)
            yield from [(record, vertices[vertex].cluster) for record, vertex in page]

    @property
    def record_count(self) -> int:
        return self.ledger.count

    @property
    def entity_count(self) -> int:
        return self.repairer.directory.count

    def prefetch(self, changes: Sequence[Ready]) -> None:
        """Read ahead what these changes will need. It alters no result."""
        prepared = [change for change in changes if isinstance(change, Prepared)]
        self.ledger.prefetch(prepared)
        self.matcher.prefetch(change.content.keys for change in prepared if change.content)

    def advance(self, change: Ready) -> Iterator[Outcome]:
        """Apply one change without committing, for a caller that commits the store itself."""
        if isinstance(change, Settle):
            return self.repairer.settle(self.ledger.number)
        return self._increment([change])

    def _increment(self, changes: Sequence[Prepared | Judge]) -> Iterator[Outcome]:
        began = self._clock()
        steps = [step for change in changes for step in self.ledger.sequence(change)]
        sequenced = self._clock()
        self.tally.sequence_seconds += sequenced - began
        if steps:
            increment = [(step, self.matcher.match(step)) for step in steps]
            matched = self._clock()
            outcome = self.repairer.repair(increment)
            self.tally.match_seconds += matched - sequenced
            self.tally.repair_seconds += self._clock() - matched
            yield outcome
            if any(step.number % self.config.repair.settle_every == 0 for step in steps):
                yield from self.repairer.settle(steps[-1].number)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            yield
            self.store.commit()
        except BaseException:
            self.store.forget()
            raise

    def compact(self) -> None:
        """Rewrite the store's files, so that they no longer hold deleted and replaced values."""
        self.store.compact()

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
