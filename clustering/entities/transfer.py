"""Moves connected parts of the graph, with their entities, from one repair store to another."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from onefold.clustering.entities.directory import Directory, Join
from onefold.clustering.repair.clusters import Cluster
from onefold.clustering.repair.graph import Vertex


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


def rows_of(directory: Directory, vertices: Iterable[int]) -> Iterator[Row]:
    """All that the store holds about these vertices, which must have no edge to any other.

    Redirects that can no longer change are not among it: they stay where they are.
    """
    graph, seen = directory.graph, set()
    for vertex in vertices:
        if row := graph.vertices.find(vertex):
            yield VertexRow(vertex, row)
            if row.size > len(row.records):
                yield from (CopyRow(key) for key, _ in graph.copies.scan(f"{vertex} "))
            if row.cluster not in seen:
                seen.add(row.cluster)
                id = row.cluster
                yield ClusterRow(id, directory.clusters[id], directory.joins.find(id) or [])


def placed_in(rows: Iterable[object]) -> dict[str, int]:
    """The vertex of each record among some rows."""
    placed: dict[str, int] = {}
    for row in rows:
        if isinstance(row, VertexRow):
            placed |= dict.fromkeys(row.row.records, row.vertex)
        elif isinstance(row, CopyRow):
            vertex, _, record = row.key.partition(" ")
            placed[record] = int(vertex)
    return placed


def take_out(directory: Directory, vertices: list[int]) -> list[Row]:
    directory.graph.vertices.prefetch(vertices)
    rows = list(rows_of(directory, vertices))
    for row in rows:
        match row:
            case VertexRow(vertex):
                directory.graph.vertices.remove(vertex)
            case CopyRow(key):
                directory.graph.copies.remove(key)
            case ClusterRow(id, cluster, joins):
                directory.clusters.remove(id)
                if joins:
                    directory.joins.remove(id)
                    directory.remember({}, {join.id: None for join in joins if join.is_merge})
                directory.store.add("entities", -1)
                if cluster.stale:
                    directory.clustering.set_deferred(id, False)
    return rows


def put_in(directory: Directory, rows: Iterable[Row]) -> None:
    for row in rows:
        match row:
            case VertexRow(vertex, held):
                directory.graph.vertices.put(vertex, held)
            case CopyRow(key):
                directory.graph.copies.put(key, True)
            case ClusterRow(id, cluster, joins):
                directory.clusters.put(id, cluster)
                if joins:
                    directory.remember({id: joins}, {join.id: id for join in joins if join.is_merge})
                directory.store.add("entities", 1)
                if cluster.stale:
                    directory.clustering.set_deferred(id, True)
