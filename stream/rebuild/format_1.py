"""Reads a dataset of format 1, wherever its changes had got to when its workers stopped.

Its stages cannot be run. So the dataset is taken as its repair shards had it, which is what was published.
What the ledger had beyond that, and what was still in the log, goes into the new generation's log.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any

from msgspec import DecodeError, Raw, Struct, msgpack

from onefold.clustering.entities.directory import Directory
from onefold.clustering.format_1 import OldCluster, OldVertex, convert
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.records.changes import Change, Delete, Settle, Upsert, split_name
from onefold.clustering.records.placement import StoredRecord
from onefold.clustering.steps import Fields, Written
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Reader
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.messages import LogBatch, LoggedJudgement, LoggedQuery
from onefold.stream.stages.replica import RecordCopy, StoredReplica
from onefold.stream.stages.shards import gather


class _Content(Struct, array_like=True):
    fields: Fields


class _Prepared(Struct, array_like=True, tag="change"):
    record: str
    version: int | None
    content: _Content | None
    keep: list[str] | bool = False
    former: str | None = None

    def change(self) -> Change:
        source, id = split_name(self.record)
        if self.content is None:
            return Delete(id, source, self.version)
        former = self.former and split_name(self.former)[1]
        return Upsert(id, self.content.fields, source, self.version, self.keep, former)


class _LogBatch(Struct, array_like=True):
    topic: str
    partition: int
    end: int
    entries: list[_Prepared | Settle | LoggedJudgement | LoggedQuery]
    times: list[float]


class _Vertex(Struct, array_like=True, tag="vertex"):
    vertex: int
    row: OldVertex


class _Cluster(Struct, array_like=True, tag="cluster"):
    id: str
    row: OldCluster


class _Copy(Struct, array_like=True, tag="copy"):
    key: str


class _Held(Struct, array_like=True, tag="held"):
    record: str
    written: Written | None


class _Parcel(Struct, array_like=True, tag="parcel"):
    place: Raw
    sender: Raw
    index: Raw
    count: Raw
    rows: list[_Vertex | _Cluster | _Copy | _Held]


class Backlog:
    """The changes that had not been published. It is kept in the store that `read` fills."""

    def __init__(self, whole: Store) -> None:
        self._batches, self._numbers = whole.table(Tables.SCRATCH, int, _LogBatch), count()

    def add(self, batch: _LogBatch) -> None:
        self._batches.put(next(self._numbers), batch)

    def batches(self, prepare: Preparer) -> Iterator[LogBatch]:
        prepare.takes_any_size = True
        for _, old in self._batches.scan():
            entries: list[Any] = [prepare(e.change()) if isinstance(e, _Prepared) else e for e in old.entries]
            yield LogBatch(
                old.topic, old.partition, old.end, entries, old.times, [old.end - 1] * len(entries)
            )


def read(dataset: Dataset, parts: Mapping[Task, Store], whole: Store) -> Backlog:
    """From the restored stores of the dataset's internal tasks."""
    backlog = Backlog(whole)
    with ExitStack() as held:
        converted = [held.enter_context(Store()) for _ in parts]
        for (task, part), into in zip(parts.items(), converted, strict=True):
            convert(part, into)
            if task.stage == "repair":
                waiting = (raw for _, raw in part.table(Tables.PENDING, str, bytes).scan("parcel"))
                for payloads in (waiting, _unread(dataset, task, part)):
                    _take_in_parcels(payloads, into)
        gather(converted, whole)
        if any(task.stage == "repair" for task in parts):
            for part in converted:
                whole.write_all(part.rows(Tables.RECORD_COPIES.prefix))
            _turn_back_ledger(whole, backlog)
    for task, part in parts.items():
        for raw in (
            paced(_unread(dataset, task, part), [whole]) if task.stage in ("sequence", "resolve") else ()
        ):
            with suppress(DecodeError):  # a stray message
                backlog.add(msgpack.decode(raw, type=_LogBatch))
    whole.commit()
    return backlog


def _unread(dataset: Dataset, task: Task, store: Store) -> Iterator[bytes]:
    with Reader(dataset, task.inbox, task.partition, store.count("input")) as reader:
        yield from (message.value or b"" for messages in reader.until_end() for message in messages)


def _take_in_parcels(payloads: Iterator[bytes], store: Store) -> None:
    """Vertices that had left one repair shard, and not yet come to the other."""
    directory, replica = Directory(store), StoredReplica(store)
    for raw in payloads:
        try:
            rows = msgpack.decode(raw, type=_Parcel).rows
        except DecodeError:  # it is something else
            continue
        for row in rows:
            match row:
                case _Vertex(vertex, old):
                    directory.graph.vertices.put(vertex, old.today())
                case _Cluster(id, cluster):
                    directory.clusters.put(id, cluster.today())
                    store.add("entities", 1)
                case _Copy(key):
                    directory.graph.copies.put(key, True)
                case _Held(record, written):
                    replica.put(RecordCopy(record, written))
        store.commit()


def _turn_back_ledger(whole: Store, backlog: Backlog) -> None:
    """To the records that the graph has. What is taken out goes to the backlog."""
    ledger, copies = (
        whole.table(Tables.RECORDS, str, StoredRecord),
        whole.table(Tables.RECORD_COPIES, str, Written),
    )

    def put_off(name: str, entry: StoredRecord) -> None:
        change = _Prepared(name, entry.version, None if entry.fields is None else _Content(entry.fields))
        backlog.add(_LogBatch("", 0, 0, [change], [0.0]))

    for name, entry in paced(ledger.scan(), [whole]):
        if entry.fields is not None and copies.find(name) is None:
            put_off(name, entry)
            ledger.remove(name)
    graph = Directory(whole).graph
    whole.counts.put("records", 0)
    for vertex, _ in paced(graph.vertices.scan(), [whole]):
        for name in graph.records([vertex]):
            entry, copy = ledger.find(name) or StoredRecord(), copies[name]
            if entry.fields != copy.fields:
                put_off(name, entry)
                entry = StoredRecord(None, copy.fields, copy.number)
            entry.vertex = vertex
            ledger.put(name, entry)
            whole.add("records", 1)
