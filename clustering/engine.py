"""The engine's four steps, joined over one open store: prepare, sequence, match, repair."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import groupby, islice
from typing import Any

from onefold.clustering.ahead import completed
from onefold.clustering.blocking.bulk.candidates import BulkCandidates
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.naming import Naming
from onefold.clustering.garbage import uncollected
from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.matching.prepare import Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.queries.examine import Examination, Examined
from onefold.clustering.queries.questions import Question, Questions, answer_alone
from onefold.clustering.queries.view import View
from onefold.clustering.records.changes import Change, Settle
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.repair.repairer import Increment, Repairer
from onefold.clustering.settings.load import Settings
from onefold.clustering.settings.stored import adopt, in_force, noted
from onefold.clustering.steps import Found, Outcome, Prepared, Step, Tally, is_settle_due
from onefold.clustering.storage.store import Store

BATCH = 1_000


class Engine:
    """With no `config`, it takes the store's. A `clock` times the steps, and `now` dates the changes."""

    def __init__(
        self,
        config: Settings | None,
        store: Store,
        clock: Callable[[], float] = float,
        now: Callable[[], datetime | None] = lambda: None,
    ) -> None:
        self.store, self._clock, self.now = store, clock, now
        self.given, self.tally = adopt(store, config), Tally()
        self.open()

    def open(self) -> None:
        """Under the configuration that is now in force."""
        store = self.store
        self.config = config = in_force(self.given, noted(store, "learned"))
        self.scorer = scorer = make_scorer(config)
        self.prepare = Preparer(config, scorer)
        self.ledger = Ledger(config, self.prepare, store, self.tally)
        self.matcher = Matcher(config, scorer, store, self.tally)
        self.match: Callable[[list[Step]], list[Found]] = self.matcher.match
        self.directory = directory = Directory(store)
        self.graph, self.clusters = directory.graph, directory.clusters
        self.naming = Naming(directory)
        self.repairer = Repairer(
            config.repair, scorer.affinities, self.graph, directory.clustering, self.naming, self.tally
        )
        self.questions = Questions(config, scorer, self.prepare, self.ledger)
        self.view = View(config, scorer, directory, self.repairer, self.ledger.written)

    @uncollected
    def apply(self, changes: Iterable[Change], *, together: bool = False) -> list[Outcome]:
        ready = self.prepare.many(changes)
        with self.store.committing():
            return list(self.advance_together(ready) if together else self.advance(ready))

    def advance_together(self, changes: list[Ready]) -> Iterator[Outcome]:
        time = self.now()
        self.view.text.keep_up()
        for is_write, stretch in groupby(changes, lambda change: isinstance(change, Prepared)):
            if is_write:
                steps = [s for c in stretch if isinstance(c, Prepared) for s in self.ledger.sequence(c, time)]
                yield from self._resolve([steps, *self._settle_after(steps)] if steps else [], time)
            else:
                yield from self.advance(list(stretch))

    @uncollected
    def load(self, changes: Iterable[Change]) -> None:
        """It commits as it goes."""
        remaining = iter(changes)
        try:
            if self.config.blocking.bulk and not self.ledger.count:
                everything = list(remaining)
                remaining = iter(everything)
                self.matcher.bulk = BulkCandidates(
                    self.config.blocking, self.matcher.keys, self.prepare.many(everything)
                )
            batches = iter(lambda: list(map(self.prepare.check, islice(remaining, BATCH))), [])
            with closing(completed(self.config, self.prepare, batches)) as prepared:
                for batch in prepared:
                    with self.store.committing():
                        deque(self.advance(batch), maxlen=0)
        finally:
            self.matcher.bulk = None

    def settle_all(self) -> None:
        self.apply([Settle()])
        while self.repairer.has_deferred:
            self.apply([Settle()])

    def advance(self, changes: Sequence[Ready]) -> Iterator[Outcome]:
        """Apply the changes without committing. The stored entities are at each outcome as that leaves them.

        All are sequenced first, so one that the ledger refuses leaves nothing to undo but rows.
        """
        began, ledger, time = self._clock(), self.ledger, self.now()
        self.view.text.keep_up()
        if len(changes) > 1:
            ledger.prefetch(change for change in changes if isinstance(change, Prepared))
        entries: list[list[Step] | int] = []
        for change in changes:
            if isinstance(change, Settle):
                entries.append(ledger.number)
            elif steps := ledger.sequence(change, time):
                entries += (steps, *self._settle_after(steps))
        self.tally.sequence_seconds += self._clock() - began
        return self._resolve(entries, time)

    def _settle_after(self, steps: list[Step]) -> list[int]:
        return [steps[-1].number] if is_settle_due(steps, self.config.repair.settle_every) else []

    def _resolve(self, entries: list[list[Step] | int], time: datetime | None) -> Iterator[Outcome]:
        """Each entry is the steps of an increment, or the number at which to settle."""
        began = self._clock()
        found = self.match(steps := [step for entry in entries if isinstance(entry, list) for step in entry])
        matched, end = self._clock(), 0
        increments: list[Increment] = []
        for entry in entries:
            if isinstance(entry, list):
                increments.append((entry, found[end : (end := end + len(entry))]))
            else:
                yield from self.repairer.repair(increments)
                yield from self.repairer.settle(entry, time)
                increments = []
        yield from self.repairer.repair(increments)
        self.view.text.follow(steps)
        self.tally.match_seconds += matched - began
        self.tally.repair_seconds += self._clock() - matched

    def answer(self, question: Question) -> Any:
        """As the service's stages would, were each of them one shard."""
        found = answer_alone(question, self.view)
        self.store.trim()
        return found

    def examine(self, records: Sequence[str], with_values: bool = False) -> list[Examined]:
        found: Examination = self.answer(self.questions.examine(records, with_values))
        return found.examined

    def id_of(self, record: str) -> str | None:
        """That of a record's entity."""
        vertex = self.ledger.vertex_of(record)
        return self.graph.vertices[vertex].cluster if vertex else None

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
