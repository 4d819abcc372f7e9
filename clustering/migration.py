"""Brings a store of an earlier format up to today's, in its own folder.

Its records are resolved again into a second store within that folder, with their ids handed over, and that
store's rows then replace the old ones. A mark says how far this has got, so it can be killed at any moment.
"""

import shutil
from collections.abc import Iterable
from itertools import islice

from clustering.config.stored import stored_config
from clustering.errors import StoreError
from clustering.rebuild import rebuild_into, stored_changes
from clustering.resolver import Resolver
from clustering.storage.store import FORMAT, Store, Write

_COPYING, _CLEARING = 1, 2
_BATCH = 5_000


def migrate(store: Store) -> None:
    if store.counts.find("input") is not None:
        raise StoreError(f"the store in {store.path} is a worker's, of an earlier format; start the worker")
    staging = store.path / "migrated"
    if store.count("format") < FORMAT:
        shutil.rmtree(staging, ignore_errors=True)
        store.reads_earlier_formats = True
        with Resolver(stored_config(store), staging) as new:
            old = Resolver(state=store)
            rebuild_into(old, new, stored_changes(old), as_they_are=True)
            new.store.flush()
        store.counts.put("format", FORMAT)
        _mark(store, _COPYING)
    if store.count("migrating") == _COPYING:
        own = {
            key
            for key, _ in store.rows(store.counts.prefix)
            if store.counts.key_of(key) in ("format", "migrating")
        }
        _write(store, ((key, None) for key, _ in store.rows(b"") if key not in own))
        with Store(staging) as migrated:
            _write(store, migrated.rows(b""))
        store.forget()
        _mark(store, _CLEARING)
    shutil.rmtree(staging, ignore_errors=True)
    store.counts.remove("migrating")
    store.commit()
    store.compact()


def _mark(store: Store, step: int) -> None:
    store.counts.put("migrating", step)
    store.commit()
    store.flush()


def _write(store: Store, writes: Iterable[Write]) -> None:
    remaining = iter(writes)
    while batch := list(islice(remaining, _BATCH)):
        store.commit(batch)
