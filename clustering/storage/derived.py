"""Flat arrays in mapped files, which are derived from a store's tables and can be made again from them.

They change ahead of the commit, and cannot be rolled back. So they are trusted only while their revision is
the one that the store has, and after a restart only if they were closed so, by this same code.
"""

import mmap
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from onefold.clustering.errors import StoreError
from onefold.clustering.kernels import arena, keyed
from onefold.clustering.kernels.arrays import Int32, Int64, dtype_of
from onefold.clustering.kernels.keyed import Keyed
from onefold.clustering.storage.table import Table

FOLDER = ".onefold-derived"

_STEP_BYTES = 64 << 20  # a file doubles until it grows by this much, and later grows by a quarter
_LEAST_BYTES, _SMALL_BYTES = 1 << 16, 32 << 20


@cache
def _code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return blake2b(b"".join(file.read_bytes() for file in files), digest_size=16).hexdigest()


class Held(Protocol):
    """Something that has files of its own in the folder."""

    def close(self, *, keep: bool) -> None: ...


class DerivedFiles:
    def __init__(self, store: Path, name: str, counts: Table[str, int], is_kept: bool) -> None:
        self.folder, self._counts, self.is_kept = store / FOLDER / name, counts, is_kept
        self._counter, self._stamp = f"{name} revision", self.folder / "CLOSED"
        self._maps: dict[str, mmap.mmap] = {}
        self.held: Held | None = None
        self._revision: int | None = None  # None until they are trusted
        self._is_stamped = False

    @property
    def is_current(self) -> bool:
        return self._revision == (self._counts.find(self._counter) or 0)

    def ensure(self, attach: Callable[[], object], fill: Callable[[], None]) -> None:
        """Call it before each use. `attach` asks for the arrays, and `fill` makes empty ones whole."""
        wanted = self._counts.find(self._counter) or 0
        if self._revision == wanted:
            return
        self._let_go()
        self._is_stamped = self._stamp.exists() and self._stamp.read_bytes() == self._description(wanted)
        if not self._is_stamped:
            self.discard()
            self.folder.mkdir(parents=True)
        attach()
        if not self._is_stamped:
            fill()
        self._revision = wanted

    def changing(self) -> None:
        """Call it before each change to them."""
        self.unstamp()
        assert self._revision is not None
        self._revision += 1
        self._counts.put(self._counter, self._revision)

    def array(self, name: str, item: Any, length: int) -> Any:
        """Of at least this length. An array that was given earlier still shows the same memory."""
        dtype, mapped = dtype_of(item), self._maps.get(name)
        if mapped is None or len(mapped) < length * dtype.itemsize:
            mapped = self._maps[name] = self._map(self.folder / name, length * dtype.itemsize)
        return np.frombuffer(mapped, dtype, len(mapped) // dtype.itemsize)

    def keyed(self, name: str, item: Any, room: int = 0) -> Keyed[Any]:
        """With the room that its kernel last asked for, or this."""
        header = self.array(f"{name}.buckets", Int32, keyed.HEADER)
        rows = self.array(name, item, int(header[keyed.USED]) + max(int(header[keyed.WANTED]), room) + 1)
        return Keyed(rows, self.array(f"{name}.buckets", Int32, keyed.HEADER + len(rows)))

    def arena(self, name: str) -> Any:
        """Likewise."""
        header = self.array(name, Int64, arena.HEADER)
        return self.array(name, Int64, arena.HEADER + int(header[arena.USED] + header[arena.WANTED]))

    def _map(self, path: Path, size: int) -> mmap.mmap:
        try:
            with path.open("a+b") as file:
                if (known := file.tell()) < size:
                    size = max(size + min(size, _STEP_BYTES), size + size // 4, _LEAST_BYTES)
                    # A hole in the file would turn a full disk into a signal, when its page is first written.
                    if hasattr(os, "posix_fallocate"):
                        os.posix_fallocate(file.fileno(), known, size - known)
                    file.truncate(size)
                mapped = mmap.mmap(file.fileno(), 0)
        except OSError as error:
            raise StoreError(f"the store in {self.folder.parents[1]} cannot be written: {error}") from None
        if len(mapped) > _SMALL_BYTES:  # or the system reads, and writes back, megabytes around each row
            mapped.madvise(mmap.MADV_RANDOM)
        return mapped

    def flush(self) -> None:
        """Another thread may be changing them."""
        for mapped in list(self._maps.values()):
            mapped.flush()

    def close(self) -> None:
        """Call it once the store has dropped what is uncommitted."""
        try:
            if self.is_kept and self.is_current and not self._is_stamped:
                self.flush()
                held, self.held = self.held, None
                if held:
                    held.close(keep=True)
                self._stamp.write_bytes(self._description(self._revision))
        finally:
            self._let_go()

    def discard(self) -> None:
        self._is_stamped = self._stamp.exists()
        self.unstamp()
        self._let_go()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _let_go(self) -> None:
        held, self.held, self._revision, self._maps = self.held, None, None, {}
        if held:
            with suppress(StoreError):  # it keeps nothing
                held.close(keep=False)

    def outdate(self) -> None:
        """Call it when their rows are replaced. Other copies of the store then know it too."""
        self.discard()
        self._counts.put(self._counter, (self._counts.find(self._counter) or 0) + 1)

    def unstamp(self) -> None:
        """Durably, or after a power cut the stamp could stand over pages that were written since."""
        if not self._is_stamped:
            return
        self._stamp.unlink()
        self._is_stamped = False
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _description(self, revision: int | None) -> bytes:
        sizes = sorted((p.name, p.stat().st_size) for p in self.folder.iterdir() if p != self._stamp)
        return f"{_code()} {revision} {sizes}".encode()
