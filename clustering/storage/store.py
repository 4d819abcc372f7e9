"""One RocksDB database. Its tables change in memory, and a commit writes them all or not at all."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from types import UnionType
from typing import Any, Self, TypeAlias

from rocksdict import (
    BlockBasedIndexType,
    BlockBasedOptions,
    BottommostLevelCompaction,
    Cache,
    CompactOptions,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from onefold.clustering.errors import StoreBusyError, StoreError
from onefold.clustering.storage.derived import DerivedFiles
from onefold.clustering.storage.table import K, Table, V, failure, stored_rows
from onefold.clustering.storage.tables import Tables

FORMAT = 2
BATCH = 5_000  # rows

_TRIM_ROWS = 100  # written
_DERIVED = ("match", "repair", "search")
_is_changed = attrgetter("changed")

Write: TypeAlias = tuple[bytes, bytes | None]


class _BlockCache:
    """One for all the stores of a process. It grows with the largest, to a quarter of its files.

    A larger one would go on filling with the blocks of files that are gone.
    """

    LEAST, MOST = 32 << 20, 128 << 20

    def __init__(self) -> None:
        self.blocks, self._size = Cache(self.LEAST), self.LEAST

    def fit(self, db: Rdict) -> None:
        size = min((db.property_int_value("rocksdb.live-sst-files-size") or 0) // 4, self.MOST)
        if size > self._size:
            self._size = size
            self.blocks.set_capacity(size)


_CACHE = _BlockCache()


def _options() -> Options:
    blocks = BlockBasedOptions()
    blocks.set_bloom_filter(10, False)
    blocks.set_block_cache(_CACHE.blocks)
    blocks.set_cache_index_and_filter_blocks(True)
    # In parts, so that a store whose filters outgrow the cache slows down by degrees.
    blocks.set_index_type(BlockBasedIndexType.two_level_index_search())
    blocks.set_partition_filters(True)
    blocks.set_pin_top_level_index_and_filter(True)
    blocks.set_pin_l0_filter_and_index_blocks_in_cache(True)
    options = Options(raw_mode=True)  # the default mode would pickle
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(DBCompressionType.lz4())
    options.set_memtable_prefix_bloom_ratio(0.05)  # most reads are for keys that are not there
    options.set_memtable_whole_key_filtering(True)
    options.set_keep_log_file_num(2)
    options.set_max_manifest_file_size(1)  # or it would go on naming keys, and so values, that are gone
    return options


class Store:
    """The store in `path`, or with None a temporary one that is removed on `close`.

    A commit outlasts the process. If the store is `durable` it waits for the disk, and outlasts a power cut.
    """

    def __init__(self, path: Path | None = None, *, durable: bool = False) -> None:
        self._scratch = None
        if path is None:
            self._scratch = TemporaryDirectory(prefix="onefold-")
            path = Path(self._scratch.name)
        elif path.exists() and not self.exists(path) and not (path.is_dir() and _is_unused(path)):
            raise StoreError(f"{path} holds other files and is not a store; name an empty or new folder")
        elif not path.exists() and (aside := path.with_name(f"{path.name}.replaced")).exists():
            raise StoreError(f"a rebuild was stopped as it ended; rename {aside} to {path}, and run it again")
        self.path = path
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._db = Rdict(str(path), _options())
        except Exception as error:  # rocksdict raises nothing narrower
            if "/LOCK: " in str(error) and any(
                s in str(error) for s in ("temporarily unavailable", "No locks")
            ):
                raise StoreBusyError(f"the store in {path} is in use by another process") from None
            raise failure(error, f"the store in {path} cannot be opened") from None
        _CACHE.fit(self._db)
        self._write_options = WriteOptions()
        self._write_options.disable_wal = self._scratch is not None  # type: ignore[assignment, method-assign]
        self._write_options.sync = durable and self._scratch is None
        self._tables: dict[bytes, Table[Any, Any]] = {}
        self._derived: dict[str, DerivedFiles] = {}
        self._shared: dict[type, Any] = {}
        self._untrimmed = 0
        self._has_taken_over = False  # since the last commit
        self.counts = self.table(Tables.COUNTS, str, int)
        self.notes = self.table(Tables.NOTES, str, str)

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / "CURRENT").exists()

    def table(self, which: Tables, key: type[K], value: type[V] | UnionType) -> Table[K, V]:
        if which.prefix not in self._tables:
            self._tables[which.prefix] = Table(self._db, which.prefix, key, value, which.owner == "local")
        return self._tables[which.prefix]

    def derived(self, name: str) -> DerivedFiles:
        if name not in self._derived:
            self._derived[name] = DerivedFiles(self.path, name, self.counts, is_kept=self._scratch is None)
        return self._derived[name]

    def shared(self, kind: type[V], make: Callable[[], V]) -> V:
        """The one object of a kind that all who use this store share, such as the owner of derived files."""
        if kind not in self._shared:
            self._shared[kind] = make()
        found: V = self._shared[kind]
        return found

    def committed(self) -> Self:
        """A view of the committed rows, with caches of its own, for another thread. It is only to be read."""
        view = copy(self)
        view._tables = {}
        view.counts, view.notes = view.table(Tables.COUNTS, str, int), view.table(Tables.NOTES, str, str)
        return view

    def discard_derived(self) -> None:
        """Call it before rows are replaced by those of another store."""
        for name in _DERIVED:
            self.derived(name).discard()
        self._shared.clear()

    def take_over(self, replaced: Iterable[Tables], rows: Iterable[tuple[bytes, bytes]]) -> None:
        """Give some open tables these rows in place of all theirs, as uncommitted changes.

        Make all that uses the store again after it, and after a `forget` that undoes it.
        """
        tables = {
            which.prefix: self._tables[which.prefix] for which in replaced if which.prefix in self._tables
        }
        for table in tables.values():
            for key, _ in list(table.scan()):
                table.remove(key)
        for key, value in rows:
            tables[key[:1]].put(*tables[key[:1]].decode(key, value))
        for name in _DERIVED:
            self.derived(name).outdate()
        self._shared.clear()
        self._has_taken_over = True

    def count(self, name: str) -> int:
        return self.counts.find(name) or 0

    def add(self, name: str, amount: int) -> int:
        total = (self.counts.find(name) or 0) + amount
        self.counts.put(name, total)
        return total

    @property
    def needs_migration(self) -> bool:
        return 0 < self.count("format") < FORMAT

    def check_format(self) -> None:
        """Refuse a store in another format, and stamp a new one."""
        found = self.count("format")
        if not found:
            self.counts.put("format", FORMAT)
        elif self.count("replacing"):
            raise StoreError(
                f"a rebuild of the store in {self.path} was stopped as it ended; open it to finish"
            )
        elif found > FORMAT or self.needs_migration:
            raise StoreError(
                f"the store in {self.path} has format {found} and this Onefold reads format {FORMAT}; "
                "use the version that wrote it, or a later one"
            )

    def rows(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        """A table's committed rows, as they are stored."""
        return stored_rows(self._db, prefix, prefix)

    def current_rows(self, table: Tables) -> Iterator[tuple[bytes, bytes]]:
        """Likewise, but as its uncommitted changes leave them, and in no order."""
        pending = dict(self._tables[table.prefix].pending()) if table.prefix in self._tables else {}
        yield from (row for row in self.rows(table.prefix) if row[0] not in pending)
        yield from ((key, value) for key, value in pending.items() if value is not None)

    def row(self, key: bytes) -> bytes | None:
        """One committed row, as it is stored."""
        return next((value for found, value in islice(self.rows(key), 1) if found == key), None)

    @property
    def has_pending(self) -> bool:
        """Whether a table that is not local has changed."""
        return any(table.changed and not table.is_local for table in self._tables.values())

    def pending(self, *, local: bool) -> list[Write]:
        return list(chain(*(table.pending() for table in self._tables.values() if table.is_local == local)))

    def commit(self, writes: Iterable[Write] | None = None) -> None:
        """Write the local tables' changes with `writes`, by default those of all other tables."""
        batch = WriteBatch(raw_mode=True)
        put = batch.put
        every, changed = list(writes or ()), list(filter(_is_changed, self._tables.values()))
        for table in changed:
            if writes is None or table.is_local:
                every += table.pending()
        for key, value in every:
            if value is None:
                batch.delete(key)
            else:
                put(key, value)
        try:
            self._db.write(batch, self._write_options)
        except Exception as error:
            raise failure(error, f"the store in {self.path} cannot be written") from None
        for table in changed if writes is None else self._tables.values():
            table.mark_written()
        self._has_taken_over = False
        self._untrimmed += len(every) + 1
        if self._untrimmed > _TRIM_ROWS:  # tables that are only read grow too
            self._untrimmed = 0
            self.trim()
            _CACHE.fit(self._db)

    @contextmanager
    def committing(self) -> Iterator[None]:
        """All that is changed within, or on an error none of it."""
        try:
            yield
            self.commit()
        except BaseException:
            self.forget()
            raise

    def write_all(self, writes: Iterable[Write]) -> None:
        """Any number of rows from another store, in several commits. What is uncommitted goes first."""
        self.commit()
        remaining = iter(writes)
        while batch := list(islice(remaining, BATCH)):
            self.commit(batch)
        self.forget()

    def forget(self) -> None:
        """Drop everything uncommitted, and every cached row."""
        for table in self._tables.values():
            table.forget()
        if self._has_taken_over:
            self._has_taken_over = False
            self.discard_derived()

    def trim(self) -> None:
        for table in self._tables.values():
            table.trim()

    def flush(self) -> None:
        """Put all that is committed on the disk, where it outlasts a power cut."""
        try:
            self._db.flush()
        except Exception as error:
            raise failure(error, f"the store in {self.path} cannot be written") from None

    def compact(self) -> None:
        """Rewrite all files without what is gone. Another thread may use the store meanwhile."""
        whole = CompactOptions()
        whole.set_bottommost_level_compaction(BottommostLevelCompaction.force())
        try:
            self._db.flush()
            self._db.compact_range(None, None, whole)
            for files in list(self._derived.values()):
                files.flush()
        except Exception as error:
            raise failure(error, f"the store in {self.path} cannot be compacted") from None

    def erase(self) -> None:
        """As `compact`, and the text index goes too, to be made again when it is next needed."""
        self.derived("search").discard()
        self.compact()

    def interrupt(self) -> None:
        """End a compaction early. Only closing may follow."""
        self._db.cancel_all_background(False)

    def close(self) -> None:
        """Close, dropping what is uncommitted."""
        self.forget()
        for files in self._derived.values():
            with suppress(StoreError, OSError):  # they are then made again
                files.close()
        self._shared.clear()
        with suppress(Exception):  # it repeats an error that a write has already reported
            self._db.close()
        if self._scratch:
            self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def paced(items: Iterable[V], stores: list[Store]) -> Iterator[V]:
    """Commits the stores now and then, so that what is done with the items takes bounded memory."""
    for count, item in enumerate(items, start=1):
        yield item
        if count % BATCH == 0:
            for store in stores:
                store.commit()


def _is_unused(path: Path) -> bool:
    """Whether a folder is empty, a fresh volume, or a store whose creation was interrupted."""
    return (path / "LOG").exists() or all(entry.name == "lost+found" for entry in path.iterdir())
