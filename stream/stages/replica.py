"""A repair shard's copy of its own records' fields, for golden records and for answers that show values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from msgspec import Struct

from onefold.clustering.entities.transfer import Row, placed_in
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.steps import Written
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


class RecordCopy(Struct, array_like=True, frozen=True, tag="record"):
    record: str
    written: Written | None  # None once it is deleted


class Replica(ABC):
    @abstractmethod
    def written(self, record: str) -> Written: ...

    @abstractmethod
    def put(self, copy: RecordCopy) -> None: ...

    def take_out(self, rows: Iterable[Row]) -> Iterator[RecordCopy]:
        """The records of some vertices, which are going to another shard."""
        for record in placed_in(rows):
            yield RecordCopy(record, self.written(record))
            self.put(RecordCopy(record, None))


class StoredReplica(Replica):
    def __init__(self, store: Store) -> None:
        self._table = store.table(Tables.RECORD_COPIES, str, Written)

    def written(self, record: str) -> Written:
        return self._table[record]

    def put(self, copy: RecordCopy) -> None:
        if copy.written is None:
            self._table.remove(copy.record)
        else:
            self._table.put(copy.record, copy.written)


class LedgerReplica(Replica):
    """For a shard that shares the ledger's store. It copies only what the ledger is a batch ahead in."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._behind: dict[str, Written] = {}

    def hold(self, records: Iterable[str]) -> None:
        """Call it before the ledger takes a batch, with the records that the batch writes."""
        self._behind = {
            record: self._ledger.written(record) for record in records if self._ledger.find(record)
        }

    def written(self, record: str) -> Written:
        return self._behind.get(record) or self._ledger.written(record)

    def put(self, copy: RecordCopy) -> None:
        if copy.written:
            self._behind[copy.record] = copy.written
