"""Hands the ids of one store's entities to those of another that holds the same records."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from clustering.entities.directory import Directory
from clustering.graph.similarity import Graph
from clustering.storage.store import Store


def succeed(old: Directory, new: Directory, graph: Graph, entity_of: Callable[[str], str]) -> None:
    """By the rule of `ids.inherit`, in bounded memory. `graph` and `entity_of` are the new store's."""
    with Store() as scratch:
        parts = scratch.table(
            b"p", str, tuple[int, int, list[str]]
        )  # old id: overlap, age, its largest parts
        heirs = scratch.table(b"h", str, tuple[int, int, str])  # new id: its best claimant's rank
        for count, (id, cluster) in enumerate(old.clusters.scan()):
            went = Counter(map(entity_of, old.members(cluster)))
            most = max(went.values())
            parts.put(id, (most, cluster.born, sorted(part for part in went if went[part] == most)))
            # An id that is outranked tries its next part of the same size, as does one that it outranks.
            claimant: str | None = id
            while claimant is not None:
                most, born, largest = parts[claimant]
                rank = (-most, born, claimant)
                free = next((part for part in largest if rank < (heirs.find(part) or (0,))), None)
                beaten = None if free is None else heirs.find(free)
                if free is not None:
                    heirs.put(free, rank)
                claimant = beaten[2] if beaten else None
            _pace(count, scratch, old.store, new.store)

        for count, (id, _) in enumerate(new.redirects.scan()):  # ids that nobody has seen
            new.redirects.remove(id)
            _pace(count, new.store)
        for count, (id, cluster) in enumerate(new.clusters.scan()):  # and their history
            if cluster.history:
                new.clusters.put(id, replace(cluster, history=[]))
            _pace(count, new.store)
        for count, (id, survivor) in enumerate(old.redirects.scan()):
            new.redirects.put(id, survivor)
            _pace(count, new.store)
        for count, (id, (_, _, largest)) in enumerate(parts.scan()):
            won = next((part for part in largest if heirs[part][2] == id), None)
            if won is None:
                new.redirects.put(id, heirs[largest[0]][2])
            else:
                cluster = new.clusters[won]
                cluster.born, cluster.history = heirs[won][1], old.clusters[id].history
                new.clusters.remove(won)
                new.clusters.put(id, cluster)
                for vertex in cluster.vertices:
                    graph.vertices[vertex].cluster = id
                    graph.vertices.touch(vertex)
            _pace(count, scratch, old.store, new.store)
    new.store.commit()


def _pace(count: int, *stores: Store) -> None:
    if count % 5_000 == 0:
        for store in stores:
            store.commit()
