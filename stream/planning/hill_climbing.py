"""Hill Climbing, for a task that recurs (Algorithm 2), and its tweaks (Algorithms 3, 7 and 8)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeAlias

from onefold.stream.planning.model import History, Policy, Workload


@dataclass
class Foothold:
    """An agreement's class so far, what it took, and the bounds of its search."""

    index: int
    seconds: float
    low: int
    high: int


# From a foothold, whether it was too slow, and the number of classes.
Tweak: TypeAlias = Callable[[Foothold, bool, int], int]


def binary(at: Foothold, late: bool, last: int) -> int:
    return math.ceil((at.index + last) / 2) if late else (1 + at.index) // 2


def tunable(at: Foothold, late: bool, last: int) -> int:
    return at.index + math.ceil(last / 10) if late else at.index - last // 10


def sliced(random: Random) -> Tweak:
    def tweak(at: Foothold, late: bool, last: int) -> int:
        at.low, at.high = (at.index + 1, at.high) if late else (at.low, at.index - 1)
        return random.randint(at.low, at.high) if at.low <= at.high else at.index + late

    return tweak


@dataclass
class HillClimbing(Policy):
    start: Policy
    tweak: Tweak
    footholds: dict[int, Foothold] = field(default_factory=dict)

    def choose(self, task: Workload, history: History) -> int:
        at, self._last = self.footholds.get(task.agreement), len(history.choices)
        if at is None:
            self._tried = self.start.choose(task, history)
        elif task.is_suited_by(at.seconds):
            self._tried = at.index
        else:
            self._tried = history.clamp(self.tweak(at, at.seconds > task.seconds, self._last))
        return self._tried

    def hear(self, task: Workload, seconds: float) -> None:
        at = self.footholds.setdefault(task.agreement, Foothold(self._tried, seconds, 1, self._last))
        closer = abs(seconds - task.seconds) < abs(at.seconds - task.seconds)
        if closer and (seconds < task.seconds or at.seconds > task.seconds):
            at.index, at.seconds = self._tried, seconds
