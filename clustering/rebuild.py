"""Resolves a store's records again under another configuration, and keeps their entity ids."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from onefold.clustering.engine import Engine
from onefold.clustering.entities.succession import Entities, succeed
from onefold.clustering.records.changes import Change, Delete, Upsert, split_name
from onefold.clustering.storage.store import paced
from onefold.clustering.storage.tables import Tables
from onefold.clustering.stored_edges import StoredEdges, score_alike

Track: TypeAlias = Callable[[Iterable[Change]], Iterable[Change]]


def stored_changes(engine: Engine) -> Iterator[Change]:
    """The changes that would give an empty store the same judgements, records and versions."""
    yield from (judge for _, judge in engine.ledger.decisions.newest_first())
    for name, entry in engine.ledger.entries():
        source, id = split_name(name)
        yield (
            Delete(id, source, entry.version)
            if entry.fields is None
            else Upsert(id, entry.fields, source, entry.version)
        )


def rebuild_into(old: Engine, new: Engine, track: Track = iter, *, as_they_are: bool = False) -> None:
    """Fill the empty `new` with the records of `old`. A migration keeps entities `as_they_are`.

    Later changes get the numbers that they would have had in `old`, and so the same new ids.
    """
    rebuilds = old.store.count("rebuilds") + 1
    new.naming.prefix = f"rebuild {rebuilds} at {old.ledger.number} "
    new.prepare.takes_any_size = new.ledger.drift.is_quiet = True
    if not as_they_are and score_alike(old, new):
        new.match = StoredEdges(old, new)
    new.load(track(stored_changes(old)))
    new.settle_all()
    for name, entry in paced(old.ledger.entries(), [new.store]):  # so that the newest stays the newest
        if entry.fields is not None:
            new.ledger.backdate(name, entry.number)
    if as_they_are:
        _regroup(old, new)
    new.store.write_all(old.store.current_rows(Tables.CLAIMS))
    for name, count in (
        ("changes", max(old.ledger.number, new.ledger.number)),
        ("imported", old.store.count("imported")),
        ("rebuilds", rebuilds),
        ("regroupings", old.store.count("regroupings") + 1),  # which other shard counts alone are too
        ("learned at", old.ledger.count),
    ):
        new.store.counts.put(name, count)
    succeed(_entities(old), _entities(new))
    new.open()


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
