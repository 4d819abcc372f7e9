"""Rows that are found by a key: a hash table that grows by one bucket at a time (Litwin's linear hashing).

So no insert rehashes it whole. A row's place in the array is its *slot*, which it keeps; slot 0 means none.
Rows need the fields `key` and `next`. All zeros is an empty table.
"""

from typing import Any, Generic, NamedTuple, TypeVar

from onefold.clustering.kernels.arrays import Array, Int32, prefetch
from onefold.clustering.kernels.marking import kernel

R = TypeVar("R")

# The array of buckets begins with these.
COUNT, USED, WANTED, _FREE, _LAST, _MASK, HEADER = range(7)


class Keyed(NamedTuple, Generic[R]):
    rows: Array[R]
    buckets: Array[Int32]  # as many as there are rows


@kernel
def has_room(table: Keyed[Any], count: int) -> bool:
    """If not, Python reads in the header how large to make it."""
    table.buckets[WANTED] = count
    return table.buckets[USED] + count < len(table.rows)


@kernel
def _bucket(buckets: Array[Int32], key: int) -> int:
    bucket = key & buckets[_MASK]
    return HEADER + (bucket if bucket <= buckets[_LAST] else bucket & (buckets[_MASK] >> 1))


@kernel
def find(table: Keyed[Any], key: int) -> int:
    slot = table.buckets[_bucket(table.buckets, key)]
    while slot and table.rows[slot].key != key:
        slot = table.rows[slot].next
    return slot


@kernel
def fetch_bucket(table: Keyed[Any], key: int) -> None:
    """For several keys, call this and then the next, so that the waits for memory overlap."""
    prefetch(table.buckets, _bucket(table.buckets, key))


@kernel
def fetch_row(table: Keyed[Any], key: int) -> None:
    prefetch(table.rows, table.buckets[_bucket(table.buckets, key)])


@kernel
def add(table: Keyed[Any], key: int) -> int:
    """The key must be new. The row's other fields are as its last user left them."""
    rows, buckets = table
    slot = buckets[_FREE]
    if slot:
        buckets[_FREE] = rows[slot].next
    else:
        buckets[USED] += 1
        slot = buckets[USED]
        if slot >= len(rows):
            raise MemoryError("a table has no room")
    rows[slot].key = key
    _link(table, slot)
    buckets[COUNT] += 1
    if buckets[COUNT] > buckets[_LAST] + 1:
        _split(table)
    return slot


@kernel
def remove(table: Keyed[Any], slot: int) -> None:
    rows, buckets = table
    bucket = _bucket(buckets, rows[slot].key)
    if buckets[bucket] == slot:
        buckets[bucket] = rows[slot].next
    else:
        before = buckets[bucket]
        while rows[before].next != slot:
            before = rows[before].next
        rows[before].next = rows[slot].next
    rows[slot].key = 0
    rows[slot].next = buckets[_FREE]
    buckets[_FREE] = slot
    buckets[COUNT] -= 1


@kernel
def _link(table: Keyed[Any], slot: int) -> None:
    bucket, row = _bucket(table.buckets, table.rows[slot].key), table.rows[slot]
    if row.next != table.buckets[bucket]:  # a page that is only read need not be written to disk
        row.next = table.buckets[bucket]
    table.buckets[bucket] = slot


@kernel
def _split(table: Keyed[Any]) -> None:
    rows, buckets = table
    buckets[_LAST] += 1
    if buckets[_LAST] > buckets[_MASK]:
        buckets[_MASK] = 2 * buckets[_MASK] + 1
    source = HEADER + (buckets[_LAST] & (buckets[_MASK] >> 1))
    slot = buckets[source]
    buckets[source] = 0
    while slot:
        following = rows[slot].next
        _link(table, slot)
        slot = following
