"""Moves connected parts of the graph, with their entities, from one repair store to another."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from clustering.entities.directory import Cluster, Join
from clustering.graph.similarity import Vertex
from clustering.repair.repairer import Repairer


class VertexRow(Struct, array_like=True, tag="vertex"):
    vertex: int
    row: Vertex


class CopyRow(Struct, array_like=True, tag="copy"):
    key: str


class ClusterRow(Struct, array_like=True, tag="cluster"):
    id: str
    row: Cluster
    joins: list[Join]


Row = VertexRow | CopyRow | ClusterRow


def rows_of(repairer: Repairer, vertices: Iterable[int]) -> Iterator[Row]:
    """All that the store holds about these vertices, which must have no edge to any other.

    Redirects that can no longer change are not among it: they stay where they are.
    """
    graph, seen = repairer.graph, set()
    for vertex in vertices:
        if row := graph.vertices.find(vertex):
            yield VertexRow(vertex, row)
            if row.size > len(row.records):
                yield from (CopyRow(key) for key, _ in graph.copies.scan(f"{vertex} "))
            if row.cluster not in seen:
                seen.add(row.cluster)
                id, directory = row.cluster, repairer.directory
                yield ClusterRow(id, directory.clusters[id], directory.joins.find(id) or [])


def take_out(repairer: Repairer, vertices: list[int]) -> list[Row]:
    repairer.graph.vertices.prefetch(vertices)
    rows = list(rows_of(repairer, vertices))
    for row in rows:
        match row:
            case VertexRow(vertex):
                repairer.graph.vertices.remove(vertex)
            case CopyRow(key):
                repairer.graph.copies.remove(key)
            case ClusterRow(id, cluster, joins):
                repairer.directory.clusters.remove(id)
                if joins:
                    repairer.directory.joins.remove(id)
                    repairer.directory.remember({}, {join.id: None for join in joins if join.is_merge})
                repairer.directory.store.add("entities", -1)
                if cluster.stale:
                    repairer.directory.set_deferred(id, False)
    return rows


def put_in(repairer: Repairer, rows: Iterable[Row]) -> None:
    for row in rows:
        match row:
            case VertexRow(vertex, held):
                repairer.graph.vertices.put(vertex, held)
            case CopyRow(key):
                repairer.graph.copies.put(key, True)
            case ClusterRow(id, cluster, joins):
                repairer.directory.clusters.put(id, cluster)
                if joins:
                    repairer.directory.remember({id: joins}, {join.id: id for join in joins if join.is_merge})
                repairer.directory.store.add("entities", 1)
                if cluster.stale:
                    repairer.directory.set_deferred(id, True)
