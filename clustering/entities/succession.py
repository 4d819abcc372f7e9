"""Hands the ids of one store's entities to those of another that holds the same records."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.ids import Handover, Movement
from onefold.clustering.repair.topology import Topology
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables


class Entities(NamedTuple):
    directory: Directory
    topology: Topology
    id_of: Callable[[str], str]  # a record's entity

    def members(self, id: str) -> Iterator[str]:
        return self.directory.members(self.directory.clusters[id])


def succeed(old: Entities, new: Entities) -> None:
    """It takes one tangle at a time: old and new entities that have records in common."""
    before, after = old.directory, new.directory
    new.topology.changing()
    with Store() as scratch:
        done = scratch.table(Tables.SCRATCH, str, bool)
        for table in (after.redirects, after.joins):  # of ids that nobody has seen
            for id, _ in paced(table.scan(), [after.store]):
                table.remove(id)
        for id, survivor in paced(before.redirects.scan(), [after.store]):
            after.redirects.put(id, survivor)
        for id, _ in paced(before.clusters.scan(), [scratch, after.store]):
            if not done.find(id):
                for handed in _hand_over(old, new, _tangle(old, new, id)):
                    done.put(handed, True)
                before.store.trim()
    after.store.commit()


def _tangle(old: Entities, new: Entities, first: str) -> Counter[tuple[str, str]]:
    overlaps: Counter[tuple[str, str]] = Counter()
    waiting, ids, labels = [first], {first}, set[str]()
    while waiting:
        for label in set(map(new.id_of, old.members(waiting.pop()))) - labels:
            labels.add(label)
            came = Counter(map(old.id_of, new.members(label)))
            overlaps.update({(id, label): count for id, count in came.items()})
            waiting += came.keys() - ids
            ids.update(came)
    return overlaps


def _hand_over(old: Entities, new: Entities, overlaps: Counter[tuple[str, str]]) -> list[str]:
    """Returns the old ids."""
    before, after = old.directory, new.directory
    entities = {id: before.clusters[id] for id, _ in overlaps}
    movement = Movement(
        entities,
        {id: joins for id in entities if (joins := before.joins.find(id))},
        overlaps,
        {},
        lambda id, label: (record for record in old.members(id) if new.id_of(record) == label),
        lambda _, record: new.id_of(record),
    )
    handover = Handover(movement, sorted({label for _, label in overlaps}), lambda label: label)
    for label, id in handover.ids.items():
        cluster = after.clusters[label]
        cluster.born, cluster.parents = (
            handover.born.get(id, before.store.count("changes")),
            handover.parents[id],
        )
        cluster.has_strays = id in handover.with_strays
        cluster.history = handover.histories.get(id, [])
        after.clusters.remove(label)
        after.clusters.put(id, cluster)
        new.topology.set_id(new.topology.cluster_of(next(iter(cluster.vertices))), id)
        for vertex in cluster.vertices:
            after.graph.vertices[vertex].cluster = id
            after.graph.vertices.touch(vertex)
    after.remember(handover.joins, handover.redirects)
    return list(entities)
