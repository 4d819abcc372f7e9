"""Has a task's store compacted now and then, since only that takes deleted values out of its files."""

import threading
from contextlib import suppress

from clustering.errors import StoreError
from clustering.storage.store import Store


class Eraser:
    def __init__(self, store: Store, seconds: float) -> None:
        self._store, self._seconds = store, seconds
        self._mark = store.path / "COMPACTED"  # touched each time, so that restarts do not put it off
        self._thread = threading.Thread(target=self._compact)
        if not self._mark.exists():
            self._mark.touch()

    def tend(self, now: float) -> None:
        if not self._thread.is_alive() and now - self._mark.stat().st_mtime > self._seconds:
            self._thread = threading.Thread(target=self._compact, daemon=True)
            self._thread.start()

    def _compact(self) -> None:
        with suppress(StoreError):  # the task meets the same fault, and deals with it
            self._store.compact()
            self._mark.touch()

    def close(self) -> None:
        if self._thread.is_alive():
            self._store.interrupt()
            self._thread.join()
