"""Random draws. A key can fix them, so that a person can be made again instead of remembered."""

from collections.abc import Callable, Sequence
from hashlib import shake_128
from itertools import repeat
from operator import mul
from struct import Struct
from typing import TypeVar

T = TypeVar("T")

_WORDS = Struct("<42I")  # one block of SHAKE128
_STEP = 2.0**-32


class Dice:
    def __init__(self, random: Callable[[], float]) -> None:
        self.random = random

    def below(self, limit: int) -> int:
        return int(self.random() * limit)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def rank(self, limit: int, flatness: float) -> int:
        """A rank below `limit`, about as likely as 1 / (rank + flatness): the Zipf-Mandelbrot law."""
        return int(flatness * ((1 + limit / flatness) ** self.random() - 1))


def keyed_dice(key: str) -> Dice:
    """Up to 42 draws. They start several times faster than a `random.Random` is seeded."""
    words = _WORDS.unpack(shake_128(key.encode()).digest(_WORDS.size))
    return Dice(map(mul, words, repeat(_STEP)).__next__)
