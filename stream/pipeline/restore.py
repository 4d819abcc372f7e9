"""Brings a task's local store level with its changelog."""

import logging
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from clustering.errors import StoreBusyError, StoreDamagedError, StoreError
from clustering.storage.store import Store
from stream.broker.reader import Reader
from stream.broker.specs import TOMBSTONE_MS
from stream.pipeline.plan import Task
from stream.pipeline.stage import Site, Stage
from stream.pipeline.transport import joined_rows

REPORT_SECONDS = 5

log = logging.getLogger("onefold")


class OutdatedError(StoreDamagedError):
    """The store may have missed tombstones that compaction has since removed."""


class Bookmark:
    """How much of its changelog a store holds. It is written in the same batch as the data."""

    def __init__(self, store: Store) -> None:
        self._table = store.table(b"@", str, tuple[str, int, float], derived=True)
        self.changelog, self.position, self.time = self._table.find("changelog") or ("", 0, 0.0)

    def move(self, position: int, complete_at: float) -> None:
        self.position, self.time = position, complete_at
        self._table.put("changelog", (self.changelog, position, complete_at))


def restore(site: Site, task: Task, store: Store, stage: Stage, check: Callable[[], None]) -> Bookmark:
    """Call it after fencing, so that the changelog's end is final."""
    bookmark, identity = Bookmark(store), site.topics.identity(task.changelog)
    if bookmark.changelog not in ("", identity) or _is_foreign(store, bookmark):
        raise StoreError(
            f"the store in {store.path} does not belong to this cluster's {task.changelog}; "
            "check --brokers and --state. If that topic was deleted, keep this store: it is the last copy"
        )
    bookmark.changelog = identity
    settings = site.topics.settings([task.changelog])[task.changelog]
    trusted_for = int(settings.get("delete.retention.ms", TOMBSTONE_MS)) / 1000 / 2
    since = bookmark.time if bookmark.position else time.time()
    outdated = time.time() - since > trusted_for
    remaining = site.metrics.restore_remaining.labels(task.name)
    replayed, report_at = 0, time.monotonic() + REPORT_SECONDS
    with Reader(site.dataset, task.changelog, task.partition, bookmark.position) as reader:
        for messages in reader.until_end(check):
            if outdated and bookmark.position and not replayed:
                raise OutdatedError("the local store is too old to catch up")
            writes = joined_rows(messages, store)
            stage.replay(writes)
            bookmark.move(messages[-1].offset + 1, since)
            store.commit(writes)
            replayed += len(messages)
            remaining.set(left := max(0, reader.end() - bookmark.position))
            if time.monotonic() > report_at:
                report_at += REPORT_SECONDS
                log.info("%s: restoring, with %d changelog offsets to go", task.name, left)
    remaining.set(0)
    bookmark.move(bookmark.position, time.time())
    store.commit([])
    store.forget()
    log.info("%s: ready, after replaying %d changelog entries", task.name, replayed)
    return bookmark


def _is_foreign(store: Store, bookmark: Bookmark) -> bool:
    """Whether it holds data that is no task's. One that a task left before restoring is only empty."""
    return not bookmark.changelog and bool(store.count("format"))


def discard(path: Path) -> None:
    """Remove a store, so that no crash can leave a part of it in its place."""
    doomed = path.with_name(f"{path.name}.discarded")
    shutil.rmtree(doomed, ignore_errors=True)
    path.rename(doomed)
    shutil.rmtree(doomed)


def sweep(folder: Path, in_use: Collection[Path], seconds: float) -> None:
    """Remove the stores of tasks that moved away so long ago, since deletes no longer reach them."""
    for path in folder.iterdir():
        if path not in in_use and Store.exists(path):
            with suppress(StoreBusyError, OSError):  # another worker shares the folder
                if time.time() - max(file.stat().st_mtime for file in path.iterdir()) > seconds:
                    with suppress(StoreDamagedError), Store(path) as store:
                        if _is_foreign(store, Bookmark(store)):
                            continue
                    discard(path)
                    log.info("removed the unused store %s", path.name)
