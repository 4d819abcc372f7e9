"""The engine in your own process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from onefold.clustering import corrections, growing
from onefold.clustering.audit import auditing, confidence
from onefold.clustering.audit.report import Audit
from onefold.clustering.config.schema import Config
from onefold.clustering.differences import Rebuilt
from onefold.clustering.engine import Engine
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.entities.directory import PAGE
from onefold.clustering.entities.golden import GoldenRecord
from onefold.clustering.errors import StoreError
from onefold.clustering.learning.learn import learn
from onefold.clustering.migration import bring_up_to_date
from onefold.clustering.queries.examine import Examined
from onefold.clustering.queries.review import Review, ReviewItem, whole_queue
from onefold.clustering.rebuild import Track, rebuild_into, stored_changes
from onefold.clustering.records.changes import (
    Change,
    Delete,
    Judge,
    Settle,
    Upsert,
    Verdict,
    full_name,
    split_name,
)
from onefold.clustering.records.drift import Drift
from onefold.clustering.results import Decision, Entity, Event, Explanation, Findings, PairScore, SearchHit
from onefold.clustering.settings.load import Settings, read_config
from onefold.clustering.steps import Fields, Outcome
from onefold.clustering.storage.replacement import empty_staging, replace_rows
from onefold.clustering.storage.store import Store


class Resolver:
    """Keeps entities right as records change. It is not safe to share between threads.

    `state` is the folder of its store; with None the store is temporary. With no `config`, the one that the
    store was last opened with is used. What a `config` leaves open, as `{}` leaves all, is learned as
    records come. Unless it is `durable`, a power cut can lose its last changes. A `clock` times the steps,
    into `tally`, and `now` gives the time of a change that has none.
    """

    def __init__(
        self,
        config: Settings | None = None,
        state: str | Path | None = None,
        *,
        durable: bool = True,
        clock: Callable[[], float] = float,
        now: Callable[[], datetime | None] = lambda: None,
    ) -> None:
        if config is None and not (state and Store.exists(Path(state))):
            raise StoreError(
                f"there is no store in {state}" if state else "a new store needs a configuration"
            )
        store = Store(None if state is None else Path(state), durable=durable)
        try:
            bring_up_to_date(store)
            self.engine = Engine(config, store, clock, now)  # not public
            store.commit()
        except BaseException:
            store.close()
            raise
        self.tally = self.engine.tally

    @property
    def config(self) -> Config:
        """The one in force, with any model that has been learned since it was given."""
        return self.engine.config

    def upsert(self, record: str, fields: Fields, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Upsert(id, fields, source, version)])

    def delete(self, record: str, version: int | None = None) -> list[Outcome]:
        source, id = split_name(record)
        return self.apply([Delete(id, source, version)])

    def judge(self, left: str, right: str, verdict: Verdict, *, by: str | None = None) -> list[Outcome]:
        """Overrule matching for two records, or with "clear" stop doing so."""
        return self._decide(Judge((left, right), verdict, by=by))

    def join(self, one: str, other: str, *, by: str | None = None) -> list[Outcome]:
        """Judge all the records of two entities the same. Each is given by its id, or by a record."""
        return self._decide(corrections.joining(self.entity, self.entity_of, (one, other), by))

    def take_out(self, record: str, *, by: str | None = None) -> list[Outcome]:
        """Judge a record different from all the others of its entity."""
        return self._decide(corrections.taking_out(self.entity_of, record, by))

    def withdraw(self, decision: Decision) -> list[Outcome]:
        """Clear one of `decisions()`, and no other."""
        return self._decide(Judge(tuple(decision.records), "clear", replaces=decision.id))

    def _decide(self, judge: Judge) -> list[Outcome]:
        return self.apply([replace(judge, time=self.engine.now() or datetime.now(UTC))])

    def settle(self) -> list[Outcome]:
        """Finish the repairs that a filter or the cap on work deferred."""
        return self.apply([Settle()])

    def apply(self, changes: Iterable[Change]) -> list[Outcome]:
        """Apply each change as an increment of its own, and commit all of them or, on an error, none."""
        return growing.apply(self.engine, changes)

    def apply_together(self, changes: Iterable[Change]) -> list[Outcome]:
        """Apply the changes as one increment: the whole graph is updated first, and then repaired once.

        A judgement or a settle among them is an increment of its own, in its place.
        """
        return growing.apply(self.engine, changes, together=True)

    def load(self, changes: Iterable[Change]) -> None:
        """Apply any number of changes, committing as it goes, and then settle.

        Memory is bounded, unless `blocking.bulk` is set and the store is empty.
        """
        growing.load(self.engine, changes)

    def compare(self, left: Fields, right: Fields) -> PairScore:
        """The score of two records' fields, with what each field adds to it."""
        return PairScore.of(self.engine.questions.compare(left, right))

    def entity_of(self, record: str, cursor: str | None = None) -> Entity | None:
        id = self.engine.id_of(full_name(record))
        return None if id is None else self.entity(id, cursor)

    def entity(self, id: str, cursor: str | None = None) -> Entity | None:
        """The entity with this id, or the one that it was merged into."""
        page = self.engine.directory.page(id, cursor)
        self.engine.store.trim()
        return None if page is None else Entity.of(page)

    def golden(self, id: str) -> Golden | None:
        return self.engine.golden(id)

    def goldens(self) -> Iterator[GoldenRecord]:
        """Every entity with its size and golden record, in the order of ids."""
        for id, cluster in self.engine.clusters.scan():
            yield GoldenRecord(id, cluster.size, self.golden(id) or {})

    def history(self, id: str) -> list[Event]:
        """An entity's recent merges, splits and moves, the latest first."""
        return list(map(Event.of, self.engine.directory.history(id)))

    def explain(self, left: str, right: str) -> Explanation:
        """Why two records are, or are not, one entity."""
        return Explanation.of(self.engine.answer(self.engine.questions.explain(left, right)))

    def search(self, fields: Fields, limit: int = 10) -> list[SearchHit]:
        """The entities that are most like a record, which may be partial and is not inserted."""
        found = self.engine.answer(self.engine.questions.search(fields, limit))
        return list(map(SearchHit.of, found.matches))

    def find(self, text: str, limit: int = 10, cursor: str | None = None) -> Findings:
        """The entities that have a text: a name, part of an email, a phone, a record or an id."""
        return Findings.of(self.engine.answer(self.engine.questions.find(text, limit, cursor)))

    def review(self, limit: int = 100) -> list[ReviewItem]:
        """The pairs that are most worth judging."""
        return whole_queue(lambda cursor: self.engine.answer(Review(limit, cursor)), limit)

    def judgements(self) -> Iterator[Judge]:
        return self.engine.ledger.judgements.listed()

    def decisions(self) -> Iterator[Decision]:
        """Each verdict, join and taking out, the newest first."""
        page = None
        while not page or page.cursor:
            page = self.engine.questions.decided.page(PAGE, page.cursor if page else None)
            yield from map(Decision.of, page.decisions)

    def memberships(self) -> Iterator[tuple[str, str]]:
        """Every record with its entity, in the order of names."""
        return self.engine.memberships()

    def confidences(self) -> Iterator[tuple[str, str, float]]:
        """Every record with its entity, and the chance that it belongs there."""
        return confidence.confidences(self)

    def pairs(self) -> Iterator[confidence.ScoredPair]:
        """Every pair that has an edge."""
        return confidence.pairs(self)

    def audit(self) -> Audit:
        """The quality of the entities, as far as it shows without labels. It reads every record."""
        return auditing.audit(self)

    def drift(self) -> list[Drift]:
        """The sources, columns and fields that are no longer as matching expects."""
        return self.engine.ledger.drift.found()

    def examine(self, records: Sequence[str], with_values: bool = False) -> list[Examined]:  # not public
        return self.engine.examine(records, with_values)

    @property
    def record_count(self) -> int:
        return self.engine.ledger.count

    @property
    def entity_count(self) -> int:
        return self.engine.directory.count

    def compact(self) -> None:
        """Rewrite the store's files, so that they no longer hold deleted and replaced values."""
        self.engine.store.erase()

    def close(self) -> None:
        self.engine.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def rebuild(state: str | Path, config: Settings, track: Track = iter, *, dry_run: bool = False) -> Rebuilt:
    """Resolve a store again under another configuration. It is untouched until the new one is whole."""
    with Resolver(state=state) as resolver:
        old = resolver.engine
        if (config := read_config(config)).is_partial and old.ledger.count:
            config = learn(stored_changes(old), config).config
        try:
            with Store(None if dry_run else empty_staging(old.store)) as staging:
                rebuild_into(old, new := Engine(config, staging), track)
                result = Rebuilt.of(old, new)
                staging.flush()
        except BaseException:
            empty_staging(old.store)
            raise
        if not dry_run:
            replace_rows(old.store)
    return result
