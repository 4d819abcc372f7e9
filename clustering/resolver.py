"""The engine's four steps, joined: prepare, sequence, match, repair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from clustering.blocking.bulk.plan import BulkPlan
from clustering.config.load import load_config
from clustering.config.schema import Config, Kafka
from clustering.entities.directory import Entity
from clustering.errors import StoreError
from clustering.garbage import uncollected
from clustering.matching.matcher import Matcher
from clustering.matching.scorer import Explanation
from clustering.matching.scorers import make_scorer
from clustering.records.changes import Change, Delete, Settle, Upsert, split_name
from clustering.records.ledger import Ledger
from clustering.records.prepare import Preparer
from clustering.repair.repairer import Repairer
from clustering.steps import Fields, Outcome, Prepared, Tally
from clustering.storage.store import Store

BATCH = 1_000


class Resolver:
    """Keeps entities right as records change. It is not safe to share between threads.

    `state` is the folder of its store; with None the store is temporary. With no `config`, the one that
    the store was last opened with is used. A `clock` times the steps, into `tally`.
    """

    def __init__(
        self,
        config: Config | None = None,
        state: str | Path | Store | None = None,
        *,
        clock: Callable[[], float] = float,
    ) -> None:
        if config is None and not isinstance(state, Store) and not (state and Store.exists(Path(state))):
            raise StoreError(
                f"there is no store in {state}" if state else "a new store needs a configuration"
            )
        self.store = state if isinstance(state, Store) else Store(None if state is None else Path(state))
        try:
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

    def upsert(self, record: str, fields: Fields, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Upsert(id, fields, source, version)])

    def delete(self, record: str, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Delete(id, source, version)])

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

    def apply_together(self, changes: Iterable[Upsert | Delete]) -> list[Outcome]:
        """Apply the changes as one increment: the whole graph is updated first, and then repaired once."""
        prepared = [change for change in self.prepare.many(changes) if isinstance(change, Prepared)]
        with self._transaction():
            return list(self._increment(prepared))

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
        return self.scorer.explain(self.prepare.profile(left), self.prepare.profile(right))

    def entity_of(self, record: str, cursor: str | None = None) -> Entity | None:
        entry = self.ledger.find(":".join(split_name(record)))
        if entry is None or entry.vertex is None:
            return None
        return self.entity(self.repairer.graph.vertices[entry.vertex].cluster, cursor)

    def entity(self, id: str, cursor: str | None = None) -> Entity | None:
        """The entity with this id, or the one that it was merged into."""
        entity = self.repairer.directory.entity(id, cursor)
        self.store.trim()
        return entity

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

    def prefetch(self, changes: Sequence[Prepared | Settle]) -> None:
        """Read ahead what these changes will need. It alters no result."""
        prepared = [change for change in changes if isinstance(change, Prepared)]
        self.ledger.prefetch(prepared)
        self.matcher.prefetch(change.content.keys for change in prepared if change.content)

    def advance(self, change: Prepared | Settle) -> Iterator[Outcome]:
        """Apply one change without committing, for a caller that commits the store itself."""
        if isinstance(change, Settle):
            return self.repairer.settle(self.ledger.number)
        return self._increment([change])

    def _increment(self, changes: list[Prepared]) -> Iterator[Outcome]:
        began = self._clock()
        steps = [step for change in changes if (step := self.ledger.sequence(change))]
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


def adopt(store: Store, config: Config | None) -> Config:
    """Check that the store was built with this way of matching, and note the configuration in it."""
    store.check_format()
    noted = store.notes.find("config")
    stored = None if noted is None else msgspec.json.decode(noted, type=Config)
    if config is None:
        if stored is None:
            raise StoreError(f"the store in {store.path} is empty; give a configuration")
        return stored
    config = load_config(config)
    if stored is not None and stored.fingerprint() != config.fingerprint():
        raise StoreError(
            f"the store in {store.path} was built with other matching settings; "
            "use those, or move it to the new ones with `onefold rebuild`"
        )
    if stored is None or stored.repair != config.repair:
        store.notes.put("config", msgspec.json.encode(replace(config, kafka=Kafka())).decode())
    return config
