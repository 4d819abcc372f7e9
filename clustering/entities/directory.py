"""The stored entities, and where the ids that were merged away lead."""

from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec import Struct

from clustering.graph.similarity import Graph
from clustering.steps import Cause
from clustering.storage.store import Store

PAGE = 1_000


class Event(Struct, frozen=True, gc=False):
    """Records went from one entity to another."""

    kind: str  # "merge" ended the first, "split" began the second, and after a "move" both remain
    source: str
    target: str
    records: int
    change: int
    cause: Cause


class Cluster(Struct, array_like=True, gc=False):
    born: int  # the change that gave it its id
    size: int = 0  # in records
    weight: int = 0  # that of its vertices
    vertices: set[int] = set()
    stale: bool = False  # it may gain from a repair that it has not had
    history: list[Event] = []  # of its id, the latest last
    parents: tuple[str, ...] = ()  # the ids that it was last split off
    has_strays: bool = False  # records that once had its id have gone elsewhere


class Join(Struct, array_like=True, frozen=True, gc=False):
    """Records of one entity, the guests, joined those of another, the hosts. Some of each are named."""

    id: str  # the guests'
    born: int
    parents: tuple[str, ...]
    is_merge: bool  # their id came with them, and now redirects
    guests: list[str]
    host: str
    hosts: list[str]
    has_strays: bool  # other records of their id live elsewhere
    history: list[Event]  # of their id, if it redirects


class Entity(Struct, frozen=True):
    """An entity with one page of its members, in the order of their names."""

    id: str
    size: int
    members: list[str]
    cursor: str | None = None  # set when more members follow


class Directory:
    def __init__(self, store: Store, graph: Graph) -> None:
        self.store = store
        self._graph = graph
        self.clusters = store.table(b"c", str, Cluster)
        self.redirects = store.table(b"x", str, str)
        self.joins = store.table(b"y", str, list[Join])  # those within each entity, the latest last
        self.deferred = store.table(b"q", str, bool)  # the ids of the stale clusters

    @property
    def count(self) -> int:
        return self.store.count("entities")

    @property
    def deferred_count(self) -> int:
        return self.store.count("deferred")

    def follow(self, id: str) -> str:
        """The last id that this one is known here to lead to."""
        while (survivor := self.redirects.find(id)) is not None:
            id = survivor
        return id

    def entity(self, id: str, cursor: str | None = None) -> Entity | None:
        """The entity that an id leads to, through any merges since it was given."""
        id = self.follow(id)
        if (cluster := self.clusters.find(id)) is None:
            return None
        self._graph.vertices.prefetch(cluster.vertices)
        members = list(islice(self._graph.records(cluster.vertices, cursor or ""), PAGE + 1))
        return Entity(id, cluster.size, members[:PAGE], members[PAGE - 1] if len(members) > PAGE else None)

    def members(self, cluster: Cluster) -> Iterator[str]:
        return self._graph.records(cluster.vertices)

    def admit(self, id: str, cluster: Cluster, vertex: int) -> None:
        """Add a vertex of one record to a cluster, which may be a new one."""
        if not cluster.size:
            self.store.add("entities", 1)
        cluster.vertices.add(vertex)
        cluster.size += 1
        cluster.weight += 1
        self.clusters.put(id, cluster)

    def remember(self, joins: Mapping[str, list[Join]], redirects: Mapping[str, str | None]) -> None:
        for id, within in joins.items():
            self.joins.put(id, within)
        for id, survivor in redirects.items():
            if survivor is None:
                self.redirects.remove(id)
            else:
                self.redirects.put(id, survivor)

    def set_deferred(self, id: str, deferred: bool) -> None:
        if deferred:
            self.deferred.put(id, True)
        else:
            self.deferred.remove(id)
        self.store.add("deferred", 1 if deferred else -1)
