"""Marks functions as kernels, and decides when they are worth compiling.

A kernel is plain Python that Numba can also compile, and gives the same result either way. Loading the
compiled form takes a second, and making it takes a minute or two, once. So a process begins by interpreting,
and changes over when it has been asked for enough work.

A kernel calls others by their bare names. Python may call any of them directly, on `plain` arrays.
"""

import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

from onefold.clustering.kernels import cache
from onefold.clustering.kernels.arrays import plain

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# Microseconds of interpreting after which to load the compiled kernels, and after which to compile them.
WORTH_LOADING = 500_000
WORTH_COMPILING = 20_000_000

_KERNELS: set[Callable[..., Any]] = set()
_ENTRIES: list["entry[Any, Any]"] = []


def kernel(function: F) -> F:
    _KERNELS.add(function)
    return function


class entry(Generic[P, R]):
    """A kernel that Python calls with numpy arrays, in whichever form is current.

    It is compiled for just the types that its annotations give.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = kernel(function)
        self.compiled: Callable[[tuple[Any, ...]], R] | None = None
        _ENTRIES.append(self)

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> R:
        if self.compiled:
            return self.compiled(arguments)
        return self.function(*plain(arguments))  # type: ignore[call-arg]


class _Switch:
    def __init__(self) -> None:
        self.is_compiled = False
        self._lock = threading.Lock()
        self._spent = 0.0
        self._names: list[str] = []

    def expect(self, microseconds: float) -> None:
        """Say how long the next calls would take if they were interpreted."""
        if self.is_compiled:
            return
        self._spent += microseconds
        if self._spent > WORTH_COMPILING or (self._spent > WORTH_LOADING and cache.has(self._cached_names())):
            self.compile()

    def compile(self) -> None:
        """Or load, if that has been done on this machine."""
        with self._lock:
            if self.is_compiled:
                return
            from onefold.clustering.kernels.compiler import Compiler  # Numba is slow to import

            compiler = Compiler(_KERNELS)
            with cache.filling(self._cached_names()) as folder:
                for each, name in zip(_ENTRIES, self._cached_names(), strict=True):
                    each.compiled = compiler.compile(each.function, name, folder)
            self.is_compiled = True

    def _cached_names(self) -> list[str]:
        self._names = self._names or cache.names_of([each.function for each in _ENTRIES], _KERNELS)
        return self._names


_SWITCH = _Switch()
expect, compile_kernels = _SWITCH.expect, _SWITCH.compile
