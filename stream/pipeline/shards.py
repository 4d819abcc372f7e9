"""Joins the stores of a dataset's tasks into one whole store, and parts a whole one into new ones."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

from clustering.config.schema import Config
from clustering.matching.matcher import Matcher, shard_of
from clustering.repair.repairer import Repairer
from clustering.repair.transfer import put_in, rows_of
from clustering.resolver import Resolver
from clustering.steps import Tally
from clustering.storage.store import Store
from stream.pipeline.groups import Groups
from stream.pipeline.replica import Held, Replica

T = TypeVar("T")

# The tables that each part of the engine logs, by their prefixes.
_LEDGER, _MATCH, _REPAIR, _PARKED = b"rdj", b"psn", b"vmcxyq", b"w"
_SUMMED = ("changes", "records", "doublings", "judgements", "entities", "deferred")
_BATCH = 5_000


def gather(parts: Iterable[Store], whole: Store) -> None:
    """The whole store has no block index, so it can be read but must not be given changes."""
    for part in parts:
        _copy(part, whole, _LEDGER + _MATCH + _REPAIR)
        for name in _SUMMED:
            whole.add(name, part.count(name))
        keep_waiting(part, whole)
    whole.counts.put("prior", whole.count("doublings"))
    whole.commit()


def keep_waiting(source: Store, target: Store) -> None:
    """Copy the parked queries, and how far the input has been applied."""
    _copy(source, target, _PARKED)
    for name, offset in source.counts.scan("applied "):
        target.counts.put(name, offset)
    target.commit()


def scatter(whole: Resolver, config: Config, parts: Mapping[str, Store]) -> None:
    """Fill the empty stores of the tasks that `config` has, which are given by the tasks' names."""
    first = parts.get("resolve") or parts["sequence"]
    _copy(whole.store, first, _LEDGER)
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
        _copy(whole.store, stores[0], _REPAIR)
        for name in ("entities", "deferred"):
            stores[0].counts.put(name, whole.store.count(name))
    else:
        repairers = [Repairer(config.repair, whole.scorer.affinity, store, Tally()) for store in stores]
        for vertex, _ in _paced(whole.repairer.graph.vertices.scan(), [*stores, parts["route"], whole.store]):
            if vertex not in groups:
                component = _component(whole.repairer, vertex)
                put_in(repairers[groups.found(component)], rows_of(whole.repairer, component))
        for id, survivor in _paced(whole.repairer.directory.redirects.scan(), stores):
            if not any(repairer.directory.redirects.find(id) for repairer in repairers):
                repairers[0].directory.redirects.put(id, survivor)
    if "resolve" not in parts:
        replicas = list(map(Replica, stores))
        for record, entry in _paced(whole.ledger.entries(), [*stores, parts["route"]]):
            if entry.vertex:
                replicas[groups.shard(entry.vertex)].put(Held(record, (entry.number, entry.fields or {})))
    for store in parts.values():
        store.commit()


def logged_rows(store: Store) -> Iterator[tuple[bytes, bytes]]:
    """All that a changelog must hold to restore the store."""
    for prefix in _LEDGER + _MATCH + _REPAIR + _PARKED + b"#eghI":
        yield from store.rows(bytes([prefix]))


def _component(repairer: Repairer, start: int) -> list[int]:
    """All that edges or shared entities connect to a vertex."""
    found, seen, entities = [start], {start}, set()
    for vertex in found:
        near, id = set(repairer.graph.edges(vertex)), repairer.graph.vertices[vertex].cluster
        if id not in entities:
            entities.add(id)
            near |= repairer.directory.clusters[id].vertices
        found += sorted(near - seen)
        seen |= near
    return found


def _copy(source: Store, target: Store, prefixes: bytes) -> None:
    target.commit()
    for prefix in prefixes:
        rows = source.rows(bytes([prefix]))
        while batch := list(islice(rows, _BATCH)):
            target.commit(batch)


def _paced(items: Iterable[T], stores: list[Store]) -> Iterator[T]:
    for count, item in enumerate(items, start=1):
        yield item
        if count % _BATCH == 0:
            for store in stores:
                store.commit()
