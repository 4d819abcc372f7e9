"""A repair shard's copy of its own records' fields, for golden records and for answers that show values."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from clustering.repair.transfer import CopyRow, Row, VertexRow
from clustering.steps import Fields
from clustering.storage.store import Store


class Held(Struct, array_like=True, frozen=True, tag="held"):
    record: str
    written: tuple[int, Fields] | None  # None once it is deleted


class Replica:
    def __init__(self, store: Store) -> None:
        self._table = store.table(b"h", str, tuple[int, Fields])
        self.written = self._table.__getitem__

    def put(self, *records: Held) -> None:
        for held in records:
            if held.written is None:
                self._table.remove(held.record)
            else:
                self._table.put(held.record, held.written)

    def take_out(self, rows: Iterable[Row]) -> Iterator[Held]:
        for record in _records_in(rows):
            yield Held(record, self._table[record])
            self._table.remove(record)


def _records_in(rows: Iterable[Row]) -> Iterator[str]:
    for row in rows:
        if isinstance(row, VertexRow):
            yield from row.row.records
        elif isinstance(row, CopyRow):
            yield row.key.partition(" ")[2]
