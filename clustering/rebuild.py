"""Resolves a store's records again under another configuration, and keeps their entity ids."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from clustering.config.schema import Config
from clustering.entities.succession import Entities, succeed
from clustering.records.changes import Change, Delete, Upsert, split_name
from clustering.resolver import Resolver
from clustering.steps import Cause, Outcome
from clustering.storage.replacement import empty_staging, replace_rows
from clustering.storage.store import Store

Track: TypeAlias = Callable[[Iterable[Change]], Iterable[Change]]


class Rebuilt(NamedTuple):
    records: int
    entities: int
    moved: int  # records whose entity id changed

    @classmethod
    def of(cls, old: Resolver, new: Resolver) -> Self:
        return cls(new.record_count, new.entity_count, sum(1 for _ in _moves(old, new)))


def _moves(old: Resolver, new: Resolver) -> Iterator[tuple[str, str, str]]:
    pairs = zip(old.memberships(), new.memberships(), strict=True)
    return ((record, before, after) for (record, before), (_, after) in pairs if before != after)


def differences(old: Resolver, new: Resolver) -> Iterator[Outcome]:
    """What a reader who knows the old entities must be told, in bounded memory."""
    with Store() as scratch:
        touched = scratch.table(b"t", str, bool)
        for count, (record, before, after) in enumerate(_moves(old, new)):
            yield Outcome(memberships=[(record, after)])
            touched.put(before, True)
            touched.put(after, True)
            if count % 5_000 == 0:
                scratch.commit()
        if _golden_settings(old.config) != _golden_settings(new.config):
            for count, (id, _) in enumerate(new.repairer.directory.clusters.scan()):
                if not touched.find(id) and old.golden(id) != new.golden(id):
                    touched.put(id, True)
                if count % 5_000 == 0:
                    scratch.commit()
        for id, _ in touched.scan():
            survivor = new.repairer.directory.follow(id)
            yield Outcome(changed=[id]) if survivor == id else Outcome(merged=[(id, survivor)])
            new.store.trim()
        directory = new.repairer.directory
        for id, survivor in old.repairer.directory.redirects.scan():
            if (now := directory.redirects.find(id)) != survivor and not directory.clusters.find(id):
                yield Outcome(redirected=[(id, now)])
            new.store.trim()


def _golden_settings(config: Config) -> object:
    return config.golden, config.fields, config.sources


def stored_changes(resolver: Resolver) -> Iterator[Change]:
    """The changes that would give an empty store the same judgements, records and versions."""
    yield from resolver.ledger.judgements.listed()
    for name, entry in resolver.ledger.entries():
        source, id = split_name(name)
        yield (
            Delete(id, source, entry.version)
            if entry.fields is None
            else Upsert(id, entry.fields, source, entry.version)
        )


def rebuild_into(
    old: Resolver, new: Resolver, changes: Iterable[Change], *, as_they_are: bool = False
) -> None:
    """Fill the empty `new` with the `stored_changes` of `old`. A migration keeps entities `as_they_are`."""
    new.store.add("changes", old.ledger.number)  # so that no new id can be one that was ever given
    new.prepare.takes_any_size = True
    new.load(changes)
    for count, (name, entry) in enumerate(old.ledger.entries()):  # so that the newest stays the newest
        if entry.fields is not None:
            new.ledger.backdate(name, entry.number)
        if count % 5_000 == 0:
            new.store.commit()
    if as_they_are:
        _regroup(old, new)
    succeed(_entities(old), _entities(new))


def _entities(resolver: Resolver) -> Entities:
    graph = resolver.repairer.graph

    def id_of(record: str) -> str:
        entry = resolver.ledger.find(record)
        return graph.vertices[entry.vertex].cluster if entry and entry.vertex else ""

    return Entities(resolver.repairer.directory, graph, id_of)


def _regroup(old: Resolver, new: Resolver) -> None:
    """Give `new` the entities of `old`, but for records that have become copies or may not be together."""
    directory, vertices = old.repairer.directory, new.repairer.graph.vertices
    for count, (id, cluster) in enumerate(directory.clusters.scan()):
        members = {entry.vertex or 0 for entry in map(new.ledger.find, directory.members(cluster)) if entry}
        if members != new.repairer.directory.clusters[vertices[min(members)].cluster].vertices:
            space = new.repairer.workspace(new.ledger.number, math.inf)
            label = space.draft.open()
            for vertex in sorted(members):
                if not space.rivals(vertex, space.draft.cluster(label).vertices):
                    space.draft.move(vertex, label)
            for touched in space.draft.clusters.values():
                touched.stale = False
            space.draft.close(f"migration {id}", Cause("settle", []), new.tally)
        if count % 5_000 == 0:
            old.store.trim()
            new.store.commit()


def rebuild(state: str | Path, config: Config, track: Track = iter) -> Rebuilt:
    """The store is untouched until the new one is whole."""
    with Resolver(state=state) as old:
        try:
            with Resolver(config, empty_staging(old.store), durable=False) as new:
                rebuild_into(old, new, track(stored_changes(old)))
                result = Rebuilt.of(old, new)
                new.store.flush()
        except BaseException:
            empty_staging(old.store)
            raise
        replace_rows(old.store)
    return result
