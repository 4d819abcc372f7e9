"""The stored clusters."""

from msgspec import Struct

from onefold.clustering.steps import Event
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

GIVEN = 0  # when an id from an earlier system was born


class Cluster(Struct, array_like=True, gc=False):
    born: int  # the change that gave it its id
    size: int = 0  # in records
    vertices: set[int] = set()
    stale: bool = False  # it may gain from a repair that it has not had
    history: list[Event] = []  # of its id, the latest last
    parents: tuple[str, ...] = ()  # the ids that it was last split off
    has_strays: bool = False  # records that once had its id have gone elsewhere


class Clustering:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.clusters = store.table(Tables.CLUSTERS, str, Cluster)  # by their entity's id
        self.deferred = store.table(Tables.DEFERRED, str, bool)  # the ids of the stale clusters

    @property
    def count(self) -> int:
        return self.store.count("entities")

    @property
    def deferred_count(self) -> int:
        return self.store.count("deferred")

    def set_deferred(self, id: str, deferred: bool) -> None:
        if deferred:
            self.deferred.put(id, True)
        else:
            self.deferred.remove(id)
        self.store.add("deferred", 1 if deferred else -1)
