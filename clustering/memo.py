"""Caches of pure functions, which are dicts, so that `map` can read them with no call into Python."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

VALUES = 20_000
PAIRS = 40_000


class Memo(dict[K, V]):
    """`memo[key]` is `function(key)`. It forgets everything when it is full."""

    __slots__ = ("_function",)

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        if len(self) >= VALUES:
            self.clear()
        value = self[key] = self._function(key)
        return value


class PairMemo(dict[str, "_Against[V]"], Generic[V]):
    """`memo[a][b]` is `function(a, b)`, or `if_missing` where either value is empty."""

    def __init__(self, function: Callable[[str, str], V], if_missing: V) -> None:
        self.function = function
        self.if_missing = if_missing
        self.held = 0

    def __missing__(self, value: str) -> "_Against[V]":
        self.held += 8  # an empty dict is as large as so many pairs
        against = self[value] = _Against({"": self.if_missing})
        against.value, against.memo = value, self
        return against


class _Against(dict[str, V]):
    __slots__ = ("memo", "value")

    memo: PairMemo[V]
    value: str

    def __missing__(self, other: str) -> V:
        memo = self.memo
        memo.held += 1
        if memo.held > PAIRS:
            memo.clear()
            memo.held = 0
        result = self[other] = memo.function(self.value, other) if self.value else memo.if_missing
        return result
