"""Reads the rows of a store of format 1. Its matching is not kept: a migration finds the edges again."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Raw, Struct, msgpack

from onefold.clustering.records.decisions import Decisions
from onefold.clustering.records.judgements import Judgements
from onefold.clustering.repair.clusters import Cluster
from onefold.clustering.repair.graph import Vertex
from onefold.clustering.steps import Event
from onefold.clustering.storage.store import FORMAT, Store, Write, paced
from onefold.clustering.storage.tables import Tables

_UNCHANGED = (
    Tables.COUNTS,
    Tables.NOTES,
    Tables.RECORDS,
    Tables.MORE_COPIES,
    Tables.REDIRECTS,
    Tables.WAITING_QUERIES,
    Tables.RECORD_COPIES,
)


class OldVertex(Struct, array_like=True):
    cluster: str
    clean_sources: tuple[str, ...]
    size: int
    weight: int
    records: list[str]
    edges: Raw
    barred: Raw
    judged: bool

    def today(self) -> Vertex:
        return Vertex(self.cluster, self.clean_sources, self.size, self.records, judged=self.judged)


class OldCluster(Struct, array_like=True):
    born: int
    size: int
    weight: int
    vertices: set[int]
    stale: bool
    history: list[Event]

    def today(self) -> Cluster:
        return Cluster(self.born, self.size, self.vertices, history=self.history)


def convert(old: Store, into: Store) -> None:
    """The result has the records and their entities, and can only be read."""
    into.write_all(_rows(old))
    into.counts.put("format", FORMAT)
    into.counts.put("judgements", 0)
    decisions = Decisions(into)
    for judge in paced(Judgements(old).listed(), [into]):
        decisions.note(judge)
    into.commit()


def _rows(old: Store) -> Iterator[Write]:
    for table in _UNCHANGED:
        yield from old.rows(table.prefix)
    for table, kind in ((Tables.VERTICES, OldVertex), (Tables.CLUSTERS, OldCluster)):
        decode: Callable[[bytes], Any] = msgpack.Decoder(kind).decode
        yield from ((key, msgpack.encode(decode(value).today())) for key, value in old.rows(table.prefix))
