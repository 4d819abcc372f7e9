"""Brings a store of an earlier format up to today's: its records are resolved again, and keep their ids."""

from functools import partial

from onefold.clustering.engine import Engine
from onefold.clustering.errors import StoreError
from onefold.clustering.format_1 import convert
from onefold.clustering.progress import progress
from onefold.clustering.rebuild import rebuild_into
from onefold.clustering.storage.replacement import empty_staging, finish_replacing, replace_rows
from onefold.clustering.storage.store import Store


def is_workers_old_store(store: Store) -> bool:
    """It holds one task's part, so it cannot migrate by itself: workers migrate the dataset from Kafka."""
    return store.needs_migration and store.counts.find("input") is not None


def bring_up_to_date(store: Store) -> None:
    """It also finishes a rebuild or a migration that was killed."""
    finish_replacing(store)
    if not store.needs_migration:
        return
    if is_workers_old_store(store):
        raise StoreError(f"the store in {store.path} is a worker's, of an earlier format; start the worker")
    with Store() as converted, Store(empty_staging(store)) as staging:
        convert(store, converted)
        old = Engine(None, converted)
        track = partial(progress, description="Migrating the store", total=old.ledger.count)
        rebuild_into(old, Engine(old.config, staging), track, as_they_are=True)
        staging.flush()
    replace_rows(store)
