"""Caches of pure functions, which are dicts, so that `map` can read them with no call into Python."""

from collections.abc import Callable, Hashable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

VALUES = 20_000
_LONG = 200


class Memo(dict[K, V]):
    """`memo[key]` is `function(key)`. It forgets everything when it is full, and keeps no long text."""

    __slots__ = ("_function",)

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        value = self._function(key)
        if len(key if isinstance(key, str) else repr(key)) < _LONG:
            if len(self) >= VALUES:
                self.clear()
            self[key] = value
        return value
