"""Joins the stores of a dataset's tasks into one whole store, and parts a whole one into new ones."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.transfer import put_in, rows_of
from onefold.clustering.matching.matcher import Matcher, shard_of
from onefold.clustering.steps import Tally, Written
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Owner, Tables, tables_of
from onefold.stream.stages.groups import Groups
from onefold.stream.stages.replica import RecordCopy, StoredReplica

T = TypeVar("T")

_SUMMED = ("changes", "records", "doublings", "judgements", "entities", "deferred")
_BATCH = 5_000


def gather(parts: Iterable[Store], whole: Store) -> None:
    """The whole store has no block index, so it can be read but must not be given changes."""
    for part in parts:
        _copy(part, whole, "ledger", "match", "repair")
        for name in _SUMMED:
            whole.add(name, part.count(name))
        keep_waiting(part, whole)
    whole.counts.put("prior", whole.count("doublings"))
    whole.commit()


def keep_waiting(source: Store, target: Store) -> None:
    """Copy the waiting queries, and how far the input has been applied."""
    _copy(source, target, "waiting")
    for name, offset in source.counts.scan("applied "):
        target.counts.put(name, offset)
    target.commit()


def scatter(whole: Engine, config: Config, parts: Mapping[str, Store]) -> None:
    """Fill the empty stores of the tasks that `config` has, which are given by the tasks' names."""
    first = parts.get("resolve") or parts["sequence"]
    _copy(whole.store, first, "ledger")
    keep_waiting(whole.store, first)
    for name in ("changes", "records", "doublings", "judgements"):
        first.counts.put(name, whole.store.count(name))

    service = config.service
    stores = [parts.get(f"match-{shard}", first) for shard in range(service.shards)]
    matchers = [Matcher(config, whole.scorer, store, Tally()) for store in stores]
    for vertex, profile in _paced(whole.matcher.profiles.scan(), stores):
        matchers[shard_of(vertex, service.shards)].adopt(vertex, profile)

    stores = [parts.get(f"repair-{shard}", first) for shard in range(service.repair_shards)]
    for store in stores:
        store.counts.put("prior", whole.store.count("prior"))
    groups = Groups(parts.get("route", first), service.repair_shards)
    if service.repair_shards == 1:
        _copy(whole.store, stores[0], "repair")
        for name in ("entities", "deferred"):
            stores[0].counts.put(name, whole.store.count(name))
    else:
        directories = list(map(Directory, stores))
        for vertex, _ in _paced(whole.graph.vertices.scan(), [*stores, parts["route"], whole.store]):
            if vertex not in groups:
                component = _component(whole.directory, vertex)
                put_in(directories[groups.found(component)], rows_of(whole.directory, component))
        for id, survivor in _paced(whole.directory.redirects.scan(), stores):
            if not any(directory.redirects.find(id) for directory in directories):
                directories[0].redirects.put(id, survivor)
    if "resolve" not in parts:
        replicas = list(map(StoredReplica, stores))
        for record, entry in _paced(whole.ledger.entries(), [*stores, parts["route"]]):
            if entry.vertex:
                replicas[groups.shard(entry.vertex)].put(
                    RecordCopy(record, Written(entry.number, entry.fields or {}))
                )
    for store in parts.values():
        store.commit()


def logged_rows(store: Store) -> Iterator[tuple[bytes, bytes]]:
    """All that a changelog must hold to restore the store."""
    for table in Tables:
        if table.owner != "local":
            yield from store.rows(table.prefix)


def _component(directory: Directory, start: int) -> list[int]:
    """All that edges or shared entities connect to a vertex."""
    found, seen, entities = [start], {start}, set()
    for vertex in found:
        near, id = set(directory.graph.edges(vertex)), directory.graph.vertices[vertex].cluster
        if id not in entities:
            entities.add(id)
            near |= directory.clusters[id].vertices
        found += sorted(near - seen)
        seen |= near
    return found


def _copy(source: Store, target: Store, *owners: Owner) -> None:
    target.commit()
    for table in tables_of(*owners):
        rows = source.rows(table.prefix)
        while batch := list(islice(rows, _BATCH)):
            target.commit(batch)


def _paced(items: Iterable[T], stores: list[Store]) -> Iterator[T]:
    for count, item in enumerate(items, start=1):
        yield item
        if count % _BATCH == 0:
            for store in stores:
                store.commit()
