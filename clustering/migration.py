"""Brings a store of an earlier format up to today's: its records are resolved again, and keep their ids."""

from clustering.config.stored import stored_config
from clustering.errors import StoreError
from clustering.rebuild import rebuild_into, stored_changes
from clustering.resolver import Resolver
from clustering.storage.replacement import empty_staging, replace_rows
from clustering.storage.store import Store


def migrate(store: Store) -> None:
    if store.counts.find("input") is not None:
        raise StoreError(f"the store in {store.path} is a worker's, of an earlier format; start the worker")
    store.reads_earlier_formats = True
    with Resolver(stored_config(store), empty_staging(store), durable=False) as new:
        old = Resolver(state=store)
        rebuild_into(old, new, stored_changes(old), as_they_are=True)
        new.store.flush()
    replace_rows(store)
