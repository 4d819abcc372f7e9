"""Joins the stores of a dataset's tasks into one whole store, and parts a whole one into new ones."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.transfer import put_in, rows_of
from onefold.clustering.matching.matcher import Matcher, shard_of
from onefold.clustering.steps import Tally, Written
from onefold.clustering.storage.state import LEDGER_COUNTS
from onefold.clustering.storage.store import BATCH, Store, paced
from onefold.clustering.storage.tables import Owner, Tables, tables_of
from onefold.stream.stages.groups import Groups
from onefold.stream.stages.replica import RecordCopy, StoredReplica

_SWEEP = ("swept", "to sweep")
_SUMMED = (*LEDGER_COUNTS, "entities", "deferred")


def gather(parts: Iterable[Store], whole: Store) -> None:
    """The whole store is only to be read."""
    for part in parts:
        _copy(part, whole, "ledger", "match", "repair")
        for name in _SUMMED:
            whole.add(name, part.count(name))
        keep_waiting(part, whole)
        if learned := part.notes.find("learned"):
            whole.notes.put("learned", learned)
        if part.count("to sweep"):  # the same in every repair shard
            _copy_counts(part, whole, _SWEEP)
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
    _copy_counts(whole.store, first, LEDGER_COUNTS)

    service = config.service
    stores = [parts.get(f"match-{shard}", first) for shard in range(service.shards)]
    matchers = [Matcher(config, whole.scorer, store, Tally()) for store in stores]
    profiles = paced(whole.matcher.profiles.scan(), stores)
    while batch := list(islice(profiles, BATCH)):
        for shard, matcher in enumerate(matchers):
            matcher.adopt([item for item in batch if shard_of(item[0], service.shards) == shard])

    stores = [parts.get(f"repair-{shard}", first) for shard in range(service.repair_shards)]
    for store in stores:
        _copy_counts(whole.store, store, ("prior", *_SWEEP))
        store.counts.put("repaired", whole.ledger.number)
    parts.get("route", first).counts.put("routed", whole.ledger.number)
    groups = Groups(parts.get("route", first), service.repair_shards)
    if service.repair_shards == 1:
        _copy(whole.store, stores[0], "repair")
        _copy_counts(whole.store, stores[0], ("entities", "deferred"))
    else:
        directories = list(map(Directory, stores))
        for vertex, _ in paced(whole.graph.vertices.scan(), [*stores, parts["route"], whole.store]):
            if vertex not in groups:
                component = _component(whole, vertex)
                put_in(directories[groups.found(component)], rows_of(whole.directory, component))
        for id, survivor in paced(whole.directory.redirects.scan(), stores):
            if not any(directory.redirects.find(id) for directory in directories):
                directories[0].redirects.put(id, survivor)
    if "resolve" not in parts:
        replicas = list(map(StoredReplica, stores))
        for record, entry in paced(whole.ledger.entries(), [*stores, parts["route"]]):
            if entry.vertex:
                replicas[groups.shard(entry.vertex)].put(
                    RecordCopy(record, Written(entry.number, entry.fields or {}, entry.values))
                )
    for store in parts.values():
        store.commit()


def logged_rows(store: Store) -> Iterator[tuple[bytes, bytes]]:
    """All that a changelog must hold to restore the store."""
    for table in Tables:
        if table.owner != "local":
            yield from store.rows(table.prefix)


def _component(whole: Engine, start: int) -> list[int]:
    """All that must be on one shard with a vertex."""
    found, seen, entities = [start], {start}, set()
    for vertex in found:
        topology, id = whole.repairer.topology, whole.graph.vertices[vertex].cluster
        near = {other for other, edge in topology.edges(vertex).items() if topology.joins(edge)}
        if id not in entities:
            entities.add(id)
            near |= whole.clusters[id].vertices
        found += sorted(near - seen)
        seen |= near
    return found


def _copy_counts(source: Store, target: Store, names: Iterable[str]) -> None:
    for name in names:
        target.counts.put(name, source.count(name))


def _copy(source: Store, target: Store, *owners: Owner) -> None:
    for table in tables_of(*owners):
        target.write_all(source.rows(table.prefix))
