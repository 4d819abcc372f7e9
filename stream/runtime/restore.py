"""Brings a task's local store level with its changelog."""

import logging
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onefold.clustering.errors import StoreBusyError, StoreDamagedError, StoreError
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.specs import TOMBSTONE_MS
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.tasks import Task
from onefold.stream.runtime.transport import joined_rows

REPORT_SECONDS = 5

log = logging.getLogger("onefold")


class OutdatedError(StoreDamagedError):
    """The store may have missed tombstones that compaction has since removed."""


class _Stored(NamedTuple):
    changelog: str = ""  # the topic's identity
    position: int = 0
    time: float = 0  # when the store last had all of it


class Checkpoint:
    """How much of its changelog a store holds. It is written in the same batch as the data."""

    def __init__(self, store: Store) -> None:
        self._table = store.table(Tables.CHECKPOINT, str, _Stored)
        self.changelog, self.position, self.time = self._table.find("changelog") or _Stored()

    def move(self, position: int, complete_at: float) -> None:
        self.position, self.time = position, complete_at
        self._table.put("changelog", _Stored(self.changelog, position, complete_at))


def restore(
    context: Context,
    task: Task,
    store: Store,
    check: Callable[[], None],
) -> Checkpoint:
    """Call it after fencing, so that the changelog's end is final."""
    checkpoint, identity = Checkpoint(store), context.topics.identity(task.changelog)
    if checkpoint.changelog not in ("", identity) or _is_foreign(store, checkpoint):
        raise StoreError(
            f"the store in {store.path} does not belong to this cluster's {task.changelog}; "
            "check --brokers and --state. If that topic was deleted, keep this store: it is the last copy"
        )
    checkpoint.changelog = identity
    settings = context.topics.settings([task.changelog])[task.changelog]
    trusted_for = int(settings.get("delete.retention.ms", TOMBSTONE_MS)) / 1000 / 2
    since = checkpoint.time if checkpoint.position else time.time()
    outdated = time.time() - since > trusted_for
    replayed, report_at = 0, time.monotonic() + REPORT_SECONDS
    with Reader(context.dataset, task.changelog, task.partition, checkpoint.position) as reader:
        for messages in reader.until_end(check):
            if outdated and checkpoint.position and not replayed:
                raise OutdatedError("the local store is too old to catch up")
            writes = joined_rows(messages, store)
            checkpoint.move(messages[-1].offset + 1, since)
            store.commit(writes)
            replayed += len(messages)
            left = max(0, reader.end() - checkpoint.position)
            context.observer.restoring(task.name, left)
            if time.monotonic() > report_at:
                report_at += REPORT_SECONDS
                log.info("%s: restoring, with %d changelog offsets to go", task.name, left)
    context.observer.restoring(task.name, 0)
    checkpoint.move(checkpoint.position, time.time())
    store.commit([])
    store.forget()
    log.info("%s: replayed %d changelog entries", task.name, replayed)
    return checkpoint


def _is_foreign(store: Store, checkpoint: Checkpoint) -> bool:
    """Whether it holds data that is no task's. One that a task left before restoring is only empty."""
    return not checkpoint.changelog and bool(store.count("format"))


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
                        if _is_foreign(store, Checkpoint(store)):
                            continue
                    discard(path)
                    log.info("removed the unused store %s", path.name)
