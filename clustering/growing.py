"""Learns a model again as its records outgrow it.

That is due right after the change that brings the records to a count which is fixed beforehand. So a store
and a service, of any number of shards, learn the same model at the same change.
"""

import logging
import math
from collections.abc import Iterable
from itertools import chain, islice

from onefold.clustering.config.schema import Config
from onefold.clustering.differences import differences
from onefold.clustering.engine import Engine
from onefold.clustering.errors import ConfigError, InputError
from onefold.clustering.garbage import uncollected
from onefold.clustering.learning import constants
from onefold.clustering.learning.guesses import without_guesses
from onefold.clustering.learning.learn import learn
from onefold.clustering.rebuild import rebuild_into, stored_changes
from onefold.clustering.records.changes import Change
from onefold.clustering.settings.stored import note
from onefold.clustering.steps import Outcome
from onefold.clustering.storage.state import replace_state, state_of
from onefold.clustering.storage.store import Store

log = logging.getLogger("onefold")


def room_in(store: Store, given: Config) -> int | None:
    """How many more records it takes before learning is due; None if that will never be."""
    origin = given.model.origin if given.model and given.match.learn_again else None
    if not (origin or given.is_partial):
        return None
    last = max(store.count("learned at"), origin.records if origin else 0)
    if last >= constants.ENOUGH_RECORDS:
        return None
    due = math.ceil(last * (2 if last < constants.FEW_RECORDS else constants.GROWTH_TO_LEARN_AGAIN))
    return max(0, max(due, 1) - store.count("records"))


def postpone(store: Store) -> None:
    store.counts.put("learned at", store.count("records"))


def learned_again(old: Engine, into: Store) -> Engine | None:
    """Its records under a new model, with their ids; None if they are no better to learn from."""
    given, ledger = old.given, old.ledger
    origin = given.model.origin if given.model else None
    sources = origin.sources if origin and len(origin.sources) > 1 else {}
    if any(2 * ledger.drift.records_of(source) < count for source, count in sources.items()):
        return None  # as when the sources are loaded one after another
    labels = {
        (a, b): same for a, b, same in (origin.labels if origin else ()) if ledger.find(a) and ledger.find(b)
    }
    try:
        config = learn(stored_changes(old), without_guesses(given) if origin else given, labels).config
    except (InputError, ConfigError) as error:
        log.warning("No model can be learned from the %d records so far: %s", ledger.count, error)
        return None
    rebuild_into(old, new := Engine(config, into))
    log.info("learned the model from %d record%s", ledger.count, "s" * (ledger.count != 1))
    return new


@uncollected
def apply(engine: Engine, changes: Iterable[Change], *, together: bool = False) -> list[Outcome]:
    """As the engine's own. Changes that go `together` are all applied before any learning."""
    if room_in(engine.store, engine.given) is None:
        return engine.apply(changes, together=together)
    outcomes, advance = list[Outcome](), engine.advance_together if together else engine.advance
    remaining = iter(list(map(engine.prepare.check, changes)))
    try:
        with engine.store.committing():
            while True:
                outcomes += _learn_if_due(engine)
                room = None if together else room_in(engine.store, engine.given)
                if not (some := list(islice(remaining, room))):
                    return outcomes
                outcomes += advance(engine.prepare.complete(some))
    except BaseException:
        engine.open()  # under the model that the store is left with
        raise


def load(engine: Engine, changes: Iterable[Change]) -> None:
    remaining = iter(changes)
    for first in remaining:
        apply(engine, [])
        engine.load(islice(chain([first], remaining), room_in(engine.store, engine.given)))
    apply(engine, [])
    engine.settle_all()


def _learn_if_due(engine: Engine) -> list[Outcome]:
    if room_in(engine.store, engine.given) != 0:
        return []
    with Store() as scratch:
        if (new := learned_again(engine, scratch)) is None:
            postpone(engine.store)
            return []
        outcomes = list(differences(engine, new, engine.now()))
        replace_state(engine.store, state_of(scratch))
    note(engine.store, "learned", new.config)
    engine.open()
    return outcomes
