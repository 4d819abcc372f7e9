"""Lets other threads read what a task has committed, without waiting for its step to end."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from onefold.clustering.storage.store import Store


class Committed:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._store: Store | None = None

    @contextmanager
    def reading(self) -> Iterator[Store | None]:
        """None while no store is known to hold all that has been published."""
        with self._lock:
            yield self._store and self._store.committed()

    def show(self, store: Store | None) -> None:
        with self._lock:
            self._store = store

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Between Kafka's commit and the store's, a reader would be told less than the topics show."""
        with self._lock:
            store, self._store = self._store, None
            yield
            self._store = store
