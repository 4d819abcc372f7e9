"""Brings a task's local store level with its changelog."""

import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from clustering.errors import StoreError
from clustering.storage.store import Store
from clustering.storage.table import Table
from stream.broker.dataset import Dataset
from stream.broker.reader import Reader
from stream.broker.topics import Topics
from stream.pipeline.plan import Task
from stream.pipeline.stage import Stage

log = logging.getLogger("onefold")


class Bookmark:
    """How much of its changelog a store holds. It is written in the same batch as the data."""

    def __init__(self, store: Store) -> None:
        self._table: Table[str, tuple[str, int, float]] = store.table(
            b"@", str, tuple[str, int, float], derived=True
        )
        self.changelog, self.position, self.time = self._table.find("changelog") or ("", 0, 0.0)

    def move(self, position: int, complete_at: float) -> None:
        self.position, self.time = position, complete_at
        self._table.put("changelog", (self.changelog, position, complete_at))


def open_store(dataset: Dataset, task: Task, topics: Topics, path: Path, check: Callable[[], None]) -> Store:
    """The task's store, emptied first if it may have missed tombstones that compaction has since removed."""
    identity = topics.identity(task.changelog)
    trusted_for = int(topics.setting(task.changelog, "delete.retention.ms")) / 1000 / 2
    store = Store(path)
    try:
        bookmark = Bookmark(store)
        if bookmark.changelog not in ("", identity) or (not bookmark.changelog and store.count("format")):
            raise StoreError(
                f"the store in {path} does not belong to this cluster's {task.changelog}; "
                "check --brokers, or give another --state"
            )
        if bookmark.position and time.time() - bookmark.time > trusted_for:
            with Reader(dataset, task.changelog, task.partition, bookmark.position) as reader:
                outdated = any(reader.until_end(check))
        else:
            outdated = False
    except BaseException:
        store.close()
        raise
    if outdated:
        log.info("%s: the local store is too old to catch up, and is built again", task.name)
        store.close()
        discard(path)
        store = Store(path)
    return store


def discard(path: Path) -> None:
    """Remove a store, so that no crash can leave a part of it in its place."""
    doomed = path.with_name(f"{path.name}.discarded")
    shutil.rmtree(doomed, ignore_errors=True)
    path.rename(doomed)
    shutil.rmtree(doomed)


def restore(
    dataset: Dataset, task: Task, topics: Topics, store: Store, stage: Stage, check: Callable[[], None]
) -> Bookmark:
    """Call it after fencing, so that the changelog's end is final."""
    bookmark = Bookmark(store)
    bookmark.changelog = topics.identity(task.changelog)
    since = bookmark.time if bookmark.position else time.time()
    replayed = 0
    with Reader(dataset, task.changelog, task.partition, bookmark.position) as reader:
        for messages in reader.until_end(check):
            writes = list({message.key or b"": message.value for message in messages}.items())
            stage.replay(writes)
            bookmark.move(messages[-1].offset + 1, since)
            store.commit(writes)
            replayed += len(messages)
    bookmark.move(bookmark.position, time.time())
    store.commit([])
    store.forget()
    log.info("%s: ready, after replaying %d changelog entries", task.name, replayed)
    return bookmark
