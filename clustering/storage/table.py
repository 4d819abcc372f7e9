"""A typed table in the store: a cache of decoded rows that is also the uncommitted overlay."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import Any, TypeVar

from msgspec import msgpack
from rocksdict import Rdict

from onefold.clustering.errors import StoreDamagedError, StoreError

K = TypeVar("K", str, int, bytes)
V = TypeVar("V")

CACHED_ROWS = 100_000
CACHED_BYTES = 16 << 20  # as they are stored

# Each encoding keeps the order of its keys, which `scan` relies on.
_KEY_CODECS: dict[type, tuple[Callable[[Any], bytes], Callable[[bytes], Any]]] = {
    str: (str.encode, bytes.decode),
    int: (lambda number: number.to_bytes(6), int.from_bytes),
    bytes: (bytes, bytes),
}
_encode = msgpack.Encoder().encode


def failure(error: Exception, what: str) -> StoreError:
    """One of ours for an error of RocksDB's, which rocksdict raises as a plain Exception."""
    damaged = any(sign in str(error) for sign in ("Corruption", "No such file"))
    return (StoreDamagedError if damaged else StoreError)(f"{what}: {error}")


def stored_rows(db: Rdict, within: bytes, first: bytes) -> Iterator[tuple[bytes, bytes]]:
    # Rdict.items() ends silently on a corrupt file; an iterator's status() raises.
    cursor = db.iter()
    try:
        cursor.seek(first)
        while cursor.valid() and (raw := cursor.key()).startswith(within):
            yield raw, cursor.value()
            cursor.next()
        cursor.status()
    except Exception as error:
        raise failure(error, "the store cannot be read") from None
    finally:
        del cursor  # a live iterator would keep the database locked


class Table(dict[K, V]):
    """`table[key]` reads through to RocksDB, at the speed of a dict once the row is cached.

    Rows may be changed in place, if `touch` is then called. The dict's other methods see the cache only.
    """

    def __init__(self, db: Rdict, prefix: bytes, key: type[K], value: object, is_local: bool) -> None:
        self._db = db
        self.prefix = prefix
        self.is_local = is_local
        self._key_bytes, self._key_from = _KEY_CODECS[key]
        self._decode: Callable[[bytes], V] = msgpack.Decoder(value).decode
        self.changed: set[K] = set()  # the keys that are uncommitted
        self._absent: set[K] = set()
        self._bytes = 0  # read or written since the cache was last emptied, so at least what it holds
        self.touch: Callable[[K], None] = self.changed.add
        self.touch_all: Callable[[Iterable[K]], None] = self.changed.update

    def __missing__(self, key: K) -> V:
        row = self.find(key)
        if row is None:
            raise StoreDamagedError(
                f"the store is damaged: table {self.prefix.decode()} lacks a row that it needs"
            )
        return row

    def find(self, key: K) -> V | None:
        row = self.get(key)
        if row is None and key not in self._absent:
            raw = self._read(self.prefix + self._key_bytes(key))
            if raw is None:
                self._absent.add(key)
            else:
                row = self[key] = self._decode(raw)
                self._bytes += len(raw)
        return row

    def prefetch(self, keys: Iterable[K]) -> None:
        """Read many rows in one call to RocksDB."""
        absent, decode = self._absent, self._decode
        if wanted := list(set(filterfalse(self.__contains__, keys)) - absent):
            for key, raw in zip(wanted, self._read(self._stored_keys(wanted)), strict=True):
                if raw is None:
                    absent.add(key)
                else:
                    self[key] = decode(raw)
                    self._bytes += len(raw)

    def _stored_keys(self, keys: Iterable[K]) -> list[bytes]:
        prefix, as_bytes = self.prefix, self._key_bytes
        return [prefix + as_bytes(key) for key in keys]

    def _read(self, keys: Any) -> Any:
        try:
            return self._db.get(keys)
        except Exception as error:
            raise failure(error, "the store cannot be read") from None

    def put(self, key: K, row: V) -> None:
        self[key] = row
        self.changed.add(key)

    def remove(self, key: K) -> None:
        self.pop(key, None)
        self._absent.add(key)
        self.changed.add(key)

    def scan(self, prefix: K | None = None, start: K | None = None) -> Iterator[tuple[K, V]]:
        """Rows in key order, uncommitted ones included, without filling the cache."""
        within = self.prefix + (b"" if prefix is None else self._key_bytes(prefix))
        first = within if start is None else self.prefix + self._key_bytes(start)
        dirty = {
            raw: (key, self.get(key))
            for key in self.changed
            if (raw := self.prefix + self._key_bytes(key)).startswith(within) and raw >= first
        }
        overlay = [(key, row) for _, (key, row) in sorted(dirty.items()) if row is not None]
        stored = (self.decode(*row) for row in stored_rows(self._db, within, first) if row[0] not in dirty)
        return heapq.merge(overlay, stored, key=lambda item: item[0])

    def decode(self, key: bytes, value: bytes) -> tuple[K, V]:
        return self.key_of(key), self._decode(value)

    def key_of(self, raw: bytes) -> K:
        key: K = self._key_from(raw[len(self.prefix) :])
        return key

    def pending(self) -> list[tuple[bytes, bytes | None]]:
        """The uncommitted writes, encoded; None is a removal."""
        prefix, as_bytes, size = self.prefix, self._key_bytes, 0
        writes: list[tuple[bytes, bytes | None]] = []
        for key in sorted(self.changed):  # RocksDB takes them faster in order
            if (row := self.get(key)) is None:
                writes.append((prefix + as_bytes(key), None))
            else:
                writes.append((prefix + as_bytes(key), value := _encode(row)))
                size += len(value)
        self._bytes += size
        return writes

    def mark_written(self) -> None:
        self.changed.clear()
        self._absent.clear()
        if len(self) > CACHED_ROWS or self._bytes > CACHED_BYTES:
            self.trim()

    def trim(self) -> None:
        """Bound the cache. Call it only while nobody holds a row."""
        if len(self) > CACHED_ROWS + len(self.changed) or self._bytes > CACHED_BYTES:
            kept = {key: self[key] for key in self.changed if key in self}
            self.clear()
            self.update(kept)
            self._bytes = 0
        if len(self._absent) > CACHED_ROWS + len(self.changed):
            self._absent &= self.changed

    def forget(self) -> None:
        """Drop the cache, uncommitted writes included."""
        self.clear()
        self.changed.clear()
        self._absent.clear()
