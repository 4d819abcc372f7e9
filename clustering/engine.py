"""The engine's four steps, joined over one open store: prepare, sequence, match, repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Any

from onefold.clustering.blocking.bulk.candidates import BulkCandidates
from onefold.clustering.config.schema import Config
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.golden import Golden
from onefold.clustering.entities.naming import Naming
from onefold.clustering.garbage import uncollected
from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.matching.prepare import Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.questions import Question, Questions, answer_alone
from onefold.clustering.queries.search import Search, scores_in
from onefold.clustering.queries.view import View
from onefold.clustering.records.changes import Change, Judge, Settle
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.repair.repairer import Repairer
from onefold.clustering.settings.stored import adopt
from onefold.clustering.steps import Outcome, Prepared, Tally
from onefold.clustering.storage.store import Store

BATCH = 1_000


class Engine:
    """With no `config`, it takes the store's. A `clock` times the steps, into `tally`."""

    def __init__(self, config: Config | None, store: Store, clock: Callable[[], float] = float) -> None:
        self.store, self._clock = store, clock
        self.config = config = adopt(store, config)
        self.tally = Tally()
        self.scorer = scorer = make_scorer(config)
        self.prepare = Preparer(config, scorer)
        self.ledger = Ledger(config, self.prepare.content, store, self.tally)
        self.matcher = Matcher(config, scorer, store, self.tally)
        self.directory = directory = Directory(store)
        self.graph, self.clusters = directory.graph, directory.clusters
        self.repairer = Repairer(
            config.repair, scorer.affinity, self.graph, directory.clustering, Naming(directory), self.tally
        )
        self.questions = Questions(config, scorer, self.prepare, self.ledger)
        self.view = View(config, scorer, directory, self.repairer, self.ledger.written)

    @uncollected()
    def apply(self, changes: Iterable[Change]) -> list[Outcome]:
        prepared = self.prepare.many(changes)
        with self._transaction():
            self.prefetch(prepared)
            return [outcome for change in prepared for outcome in self.advance(change)]

    def apply_together(self, changes: Iterable[Change]) -> list[Outcome]:
        prepared = self.prepare.many(changes)
        outcomes: list[Outcome] = []
        with self._transaction():
            for is_write, stretch in groupby(prepared, lambda change: isinstance(change, Prepared)):
                if is_write:
                    outcomes += self._increment([c for c in stretch if isinstance(c, Prepared)])
                else:
                    outcomes += (outcome for change in stretch for outcome in self.advance(change))
        return outcomes

    def load(self, changes: Iterable[Change]) -> None:
        remaining = iter(changes)
        try:
            if self.config.blocking.bulk and not self.ledger.count:
                everything = list(remaining)
                remaining = iter(everything)
                self.matcher.bulk = BulkCandidates(self.config.blocking, self.prepare.many(everything))
            while batch := list(islice(remaining, BATCH)):
                self.apply(batch)
        finally:
            self.matcher.bulk = None
        self.apply([Settle()])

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

    def answer(self, question: Question) -> Any:
        """As the service's stages would, were each of them one shard."""
        if isinstance(question, Search):
            question.hear(scores_in(self.matcher, self.scorer, question.profile))
        found = answer_alone(question, self.view)
        self.store.trim()
        return found

    def id_of(self, record: str) -> str | None:
        """That of a record's entity."""
        stored = self.ledger.find(record)
        return self.graph.vertices[stored.vertex].cluster if stored and stored.vertex else None

    def golden(self, id: str) -> Golden | None:
        id = self.directory.follow(id)
        golden = self.view.goldens.afresh(id) if self.clusters.find(id) else None
        self.store.trim()
        return golden

    def memberships(self) -> Iterator[tuple[str, str]]:
        vertices, remaining = self.graph.vertices, self.ledger.vertices()
        while page := list(islice(remaining, BATCH)):
            vertices.trim()
            vertices.prefetch(vertex for _, vertex in page)
            yield from [(record, vertices[vertex].cluster) for record, vertex in page]
