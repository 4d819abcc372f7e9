"""The five heuristics for a task that is new (Algorithms 4 and 11 to 13, and Eq. C.2)."""

import math
from dataclasses import dataclass
from random import Random

from onefold.stream.planning.model import History, Policy, Workload


class BestPerforming(Policy):
    def __init__(self, policies: list[Policy], random: Random, reward: int) -> None:
        self._policies, self._random, self._reward = policies, random, reward
        self.scores = [0] * len(policies)

    def choose(self, task: Workload, history: History) -> int:
        self._chosen = self._random.choice([at for at, s in enumerate(self.scores) if s == max(self.scores)])
        return self._policies[self._chosen].choose(task, history)

    def hear(self, task: Workload, seconds: float) -> None:
        self.scores[self._chosen] += self._reward if task.is_suited_by(seconds) else -1


class ProbabilisticBestPerforming(Policy):
    def __init__(self, policies: list[Policy], random: Random) -> None:
        self._policies, self._random = policies, random
        self.chances = [1 / len(policies)] * len(policies)

    def choose(self, task: Workload, history: History) -> int:
        (self._chosen,) = self._random.choices(range(len(self.chances)), self.chances)
        return self._policies[self._chosen].choose(task, history)

    def hear(self, task: Workload, seconds: float) -> None:
        before = self.chances[self._chosen]
        after = before + (1 if task.is_suited_by(seconds) else -1) / (len(self.chances) + 1)
        if 0 < after < 1:
            self.chances = [chance * (1 - after) / (1 - before) for chance in self.chances]
            self.chances[self._chosen] = after


@dataclass
class Tunable(Policy):
    """With `growth` it is Adaptive Allocation, whose comparisons are printed the wrong way round."""

    policy: Policy
    step: int
    growth: float = 0
    balance: int = 0  # allocations that were too small, less those that were too large

    def choose(self, task: Workload, history: History) -> int:
        self.step = min(self.step, len(history.choices))
        direction = (self.balance > 0) - (self.balance < 0)
        return history.clamp(self.policy.choose(task, history) + direction * self.step)

    def hear(self, task: Workload, seconds: float) -> None:
        if not task.is_suited_by(seconds):
            self.step = math.ceil(self.step ** (1 + self.growth)) if self.balance else self.step
            self.balance += 1 if seconds > task.seconds else -1


@dataclass
class SlicedTrainingData(Policy):
    """Learns only from executions that were at least as hard, and in time."""

    policy: Policy

    def choose(self, task: Workload, history: History) -> int:
        comparisons, each, seconds, *_ = history.rows.T
        harder = (comparisons >= task.comparisons) & (each >= task.each) & (seconds <= task.seconds)
        return self.policy.choose(task, history.subset(harder)) if harder.sum() >= 5 else len(history.choices)
