"""Uses a second core. Kernels let go of Python's lock, so only they gain from one."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event, current_thread, main_thread
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_PIECE = 16  # items
_MOMENT = 1e-6  # seconds


def may_use_a_thread() -> bool:
    """A program that runs us on a thread, as a worker does, has other uses for its cores."""
    return current_thread() is main_thread()


def side_by_side(first: Callable[[], R], second: Callable[[], R]) -> tuple[R, R]:
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(second)
        return first(), other.result()


class Ahead(Generic[T, R]):
    """Works on a batch in Python while the caller is in its kernels. `work` must take any part of one."""

    def __init__(self, work: Callable[[Sequence[T]], list[R]]) -> None:
        self._work, self._thread, self._stopped = work, ThreadPoolExecutor(1), Event()

    def begin(self, batch: Sequence[T]) -> None:
        self.result: Callable[[], list[R]] = (
            self._thread.submit(self._gently, batch).result if batch else list
        )

    def _gently(self, batch: Sequence[T]) -> list[R]:
        done: list[R] = []
        for start in range(0, len(batch), _PIECE):
            # Waiting hands Python's lock back, so the caller is hardly held up between its kernels.
            if not self._stopped.wait(_MOMENT):
                done += self._work(batch[start : start + _PIECE])
        return done

    def close(self) -> None:
        self._stopped.set()
        self._thread.shutdown()
