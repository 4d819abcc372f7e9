"""Replaces all of a store's rows by those of another, in place, so that other files in its folder stay.

The other is built in a folder within. A mark says how far the copy has got, so it is safe to kill.
"""

import shutil
from pathlib import Path

from onefold.clustering.storage.derived import FOLDER
from onefold.clustering.storage.store import FORMAT, Store

_COPYING, _CLEARING = 1, 2


def _staging(store: Store) -> Path:
    return store.path / ".onefold-staging"


def empty_staging(store: Store) -> Path:
    """Where to build the other store."""
    shutil.rmtree(_staging(store), ignore_errors=True)
    return _staging(store)


def replace_rows(store: Store) -> None:
    """Call it once the other store is whole, flushed and closed."""
    store.forget()
    store.counts.put("format", FORMAT)
    _mark(store, _COPYING)
    finish_replacing(store)


def finish_replacing(store: Store) -> None:
    """Or, if it was stopped before the other store was whole, remove that."""
    if store.count("replacing") == _COPYING:
        store.discard_derived()
        own = {store.counts.prefix + name for name in (b"format", b"replacing")}
        store.write_all(((key, None) for key, _ in store.rows(b"") if key not in own))
        with Store(_staging(store)) as other:
            store.write_all(other.rows(b""))
        store.forget()
        _mark(store, _CLEARING)
    if store.count("replacing") and (derived := _staging(store) / FOLDER).exists():
        derived.replace(store.path / FOLDER)
    empty_staging(store)
    if store.count("replacing"):
        store.counts.remove("replacing")
        store.commit()
        store.compact()


def _mark(store: Store, step: int) -> None:
    store.counts.put("replacing", step)
    store.commit()
    store.flush()
