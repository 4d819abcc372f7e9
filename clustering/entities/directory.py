"""The stored entities, and where the ids that were merged away lead."""

from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec import Struct

from onefold.clustering.repair.clusters import Cluster, Clustering
from onefold.clustering.repair.graph import Graph
from onefold.clustering.steps import Event
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

PAGE = 1_000
HISTORY = 20  # events for each entity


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


class Page(Struct, frozen=True):
    """An entity with one page of its members, in the order of their names."""

    id: str
    size: int
    members: list[str]
    cursor: str | None = None  # set when more members follow


class Directory:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.graph, self.clustering = Graph(store), Clustering(store)
        self.clusters = self.clustering.clusters
        self.redirects = store.table(Tables.REDIRECTS, str, str)
        self.joins = store.table(Tables.JOINS, str, list[Join])  # those within each entity, the latest last

    @property
    def count(self) -> int:
        return self.clustering.count

    @property
    def deferred_count(self) -> int:
        return self.clustering.deferred_count

    def follow(self, id: str) -> str:
        """The last id that this one is known here to lead to."""
        while (survivor := self.redirects.find(id)) is not None:
            id = survivor
        return id

    def page(self, id: str, cursor: str | None = None) -> Page | None:
        """The entity that an id leads to, through any merges since it was given."""
        id = self.follow(id)
        if (cluster := self.clusters.find(id)) is None:
            return None
        self.graph.vertices.prefetch(cluster.vertices)
        members = list(islice(self.graph.records(cluster.vertices, cursor or ""), PAGE + 1))
        return Page(id, cluster.size, members[:PAGE], members[PAGE - 1] if len(members) > PAGE else None)

    def history(self, id: str) -> list[Event]:
        """The latest first."""
        cluster = self.clusters.find(self.follow(id))
        return cluster.history[::-1] if cluster else []

    def members(self, cluster: Cluster) -> Iterator[str]:
        return self.graph.records(cluster.vertices)

    def remember(self, joins: Mapping[str, list[Join]], redirects: Mapping[str, str | None]) -> None:
        for id, within in joins.items():
            self.joins.put(id, within)
        for id, survivor in redirects.items():
            if survivor is None:
                self.redirects.remove(id)
            else:
                self.redirects.put(id, survivor)
