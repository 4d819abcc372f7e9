"""Answers an urgent query from the store of a dataset of one shard, on the worker that has it."""

from onefold.clustering.entities.directory import Directory
from onefold.clustering.errors import StoreError
from onefold.clustering.records.changes import full_name
from onefold.clustering.records.placement import StoredRecord
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.queries import Answer, Query, answer_with
from onefold.stream.runtime.committed import Committed


def answer_at_once(committed: Committed, query: Query) -> Answer | None:
    """None if it must go through the stages."""
    if not query.is_urgent:
        return None
    try:
        with committed.reading() as store:
            return _answer(store, query) if store else None
    except StoreError:  # the task that owns the store then meets it, and deals with it
        return None


def _answer(store: Store, query: Query) -> Answer:
    directory, id = Directory(store), query.entity
    if query.record:
        entry = store.table(Tables.RECORDS, str, StoredRecord).find(full_name(query.record))
        id = directory.graph.vertices[entry.vertex].cluster if entry and entry.vertex else None
    return answer_with(directory.page(id, query.cursor) if id else None)
