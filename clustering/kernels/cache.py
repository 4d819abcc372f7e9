"""Where compiled kernels are kept. Numba sees no change in a file that a kernel only calls into, so each is
kept under a hash of all that it reaches."""

import fcntl
import logging
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any

from onefold.clustering.kernels.arrays import layouts

log = logging.getLogger("onefold")


def folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "onefold" / "kernels"


def names_of(entries: list[Callable[..., Any]], kernels: Collection[Callable[..., Any]]) -> list[str]:
    def digest(entry: Any) -> list[object]:
        parts, reached = list[object](), [entry]
        for function in reached:
            codes = _codes_in(function.__code__)
            parts += [(c.co_code, c.co_names, [k for k in c.co_consts if k not in codes]) for c in codes]
            for value in [function.__globals__.get(name) for code in codes for name in code.co_names]:
                if isinstance(value, int | float | tuple):
                    parts.append(value)
                elif callable(value) and value in kernels and value not in reached:
                    reached.append(value)
                elif isinstance(value, type):
                    parts.append(getattr(value, "_fields", None))
        return parts

    # Numba itself files them by the place and the time of the first.
    files = [Path(__file__).with_name(name) for name in ("compiler.py", "views.py")]
    settings = [os.environ.get(name) for name in ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME")]
    common = (sys.version, version("numba"), [(str(file), file.stat().st_mtime) for file in files], settings)
    return [
        f"{f.__name__}_{blake2b(repr((common, layouts(f), digest(f))).encode(), digest_size=8).hexdigest()}"
        for f in entries
    ]


def _codes_in(code: CodeType) -> list[CodeType]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(within for each in inner for within in _codes_in(each))]


def has(names: list[str]) -> bool:
    return all(os.access(folder() / name, os.F_OK) for name in names)


@contextmanager
def filling(names: list[str]) -> Iterator[Path | None]:
    """The folder to compile into, or None if there is none. Of several processes, one compiles."""
    if has(names):
        if os.access(folder(), os.W_OK):
            yield folder()
        else:  # as in an image. Numba reads only a folder that it can write.
            with TemporaryDirectory(prefix="onefold-") as scratch:
                yield shutil.copytree(folder(), Path(scratch, "kernels"))
        return
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder() / "lock").open("w")
    except OSError:
        log.warning("Compiling the kernels. To do that only once, set XDG_CACHE_HOME to a writable folder.")
        yield None
        return
    with lock:
        log.warning("Compiling the kernels for this machine. That takes a minute or two, once.")
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder()
        for name in names:
            (folder() / name).touch()
