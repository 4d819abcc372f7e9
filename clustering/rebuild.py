"""Resolves a store's records again under another configuration, and keeps their entity ids."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self, TypeAlias

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.entities.succession import Entities, succeed
from onefold.clustering.records.changes import Change, Delete, Upsert, split_name
from onefold.clustering.steps import Outcome
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

Track: TypeAlias = Callable[[Iterable[Change]], Iterable[Change]]


class Rebuilt(NamedTuple):
    records: int
    entities: int
    moved: int  # records whose entity id changed

    @classmethod
    def of(cls, old: Engine, new: Engine) -> Self:
        return cls(new.ledger.count, new.directory.count, sum(1 for _ in _moves(old, new)))


def _moves(old: Engine, new: Engine) -> Iterator[tuple[str, str, str]]:
    pairs = zip(old.memberships(), new.memberships(), strict=True)
    return ((record, before, after) for (record, before), (_, after) in pairs if before != after)


def differences(old: Engine, new: Engine) -> Iterator[Outcome]:
    """What a reader who knows the old entities must be told, in bounded memory."""
    with Store() as scratch:
        touched = scratch.table(Tables.SCRATCH, str, bool)
        for count, (record, before, after) in enumerate(_moves(old, new)):
            yield Outcome(memberships=[(record, after)])
            touched.put(before, True)
            touched.put(after, True)
            if count % 5_000 == 0:
                scratch.commit()
        if _golden_settings(old.config) != _golden_settings(new.config):
            for count, (id, _) in enumerate(new.clusters.scan()):
                if not touched.find(id) and old.golden(id) != new.golden(id):
                    touched.put(id, True)
                if count % 5_000 == 0:
                    scratch.commit()
        for id, _ in touched.scan():
            survivor = new.directory.follow(id)
            yield Outcome(changed=[id]) if survivor == id else Outcome(merged=[(id, survivor)])
            new.store.trim()
        directory = new.directory
        for id, survivor in old.directory.redirects.scan():
            if (now := directory.redirects.find(id)) != survivor and not directory.clusters.find(id):
                yield Outcome(redirected=[(id, now)])
            new.store.trim()


def _golden_settings(config: Config) -> object:
    return config.golden, config.fields, config.sources


def stored_changes(engine: Engine) -> Iterator[Change]:
    """The changes that would give an empty store the same judgements, records and versions."""
    yield from engine.ledger.judgements.listed()
    for name, entry in engine.ledger.entries():
        source, id = split_name(name)
        yield (
            Delete(id, source, entry.version)
            if entry.fields is None
            else Upsert(id, entry.fields, source, entry.version)
        )


def rebuild_into(old: Engine, new: Engine, changes: Iterable[Change], *, as_they_are: bool = False) -> None:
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


def _entities(engine: Engine) -> Entities:
    return Entities(engine.directory, engine.repairer.topology, lambda record: engine.id_of(record) or "")


def _regroup(old: Engine, new: Engine) -> None:
    """Give `new` the entities of `old`, but for records that have become copies or may not be together."""
    directory, vertices = old.directory, new.graph.vertices
    for count, (id, cluster) in enumerate(directory.clusters.scan()):
        members = {entry.vertex or 0 for entry in map(new.ledger.find, directory.members(cluster)) if entry}
        if members != new.clusters[vertices[min(members)].cluster].vertices:
            new.repairer.regroup(members, f"migration {id}", new.ledger.number)
        if count % 5_000 == 0:
            old.store.trim()
            new.store.commit()
