"""The terms of provisioning: tasks, configuration classes, past executions and costs (5.1, 5.2)."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.config.schema import Sla

SLACK = 0.2  # of the limit; a task that ends earlier still had too much


class Class(NamedTuple):
    machines: int
    cores: int  # of each

    @property
    def capacity(self) -> int:
        return self.machines * self.cores


def classes(machines: int, cores: int = 1) -> list[Class]:
    """By capacity, and then by machines. Policies name a class by its place here, counted from 1."""
    every = (Class(*pair) for pair in product(range(1, machines + 1), range(1, cores + 1)))
    return sorted(every, key=lambda found: (found.capacity, found.machines))


class Workload(NamedTuple):
    comparisons: float
    each: float  # seconds for a comparison, on one core
    seconds: float  # the limit; or of a past execution, what it took
    agreement: int = -1  # the same for a task that recurs

    def is_suited_by(self, seconds: float) -> bool:
        return (1 - SLACK) * self.seconds <= seconds <= self.seconds


def cost(sla: Sla, cores: int, held: float, seconds: float) -> tuple[float, float]:
    """Of cores held for so long, and the penalty for a run that took `seconds` (Eq. 5.1 to 5.4)."""
    delay = seconds - sla.limit_seconds
    penalty = sla.penalty + sla.penalty_per_minute * delay / 60 if delay > 0 else 0.0
    return cores * held / 3600 * sla.worker_hour_cost, penalty


class History:
    """The training data: past executions as rows of a `Workload`, and the class that each had."""

    def __init__(self, choices: Sequence[Class], executions: Iterable[tuple[Workload, int]] = ()) -> None:
        self.choices = choices
        self.rows: NDArray[np.float64] = np.array([(*task, index) for task, index in executions]).reshape(
            -1, 5
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def indexes(self) -> NDArray[np.int64]:
        return self.rows[:, 4].astype(np.int64)

    def add(self, execution: Workload, index: int) -> None:
        self.rows = np.vstack([self.rows, (*execution, index)])

    def subset(self, chosen: NDArray[np.bool_] | NDArray[np.int64]) -> Self:
        part = type(self)(self.choices)
        part.rows = self.rows[chosen]
        return part

    def clamp(self, index: float) -> int:
        return min(max(round(index), 1), len(self.choices))

    def features(self, task: Workload) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The executions' and the task's, as logarithms scaled to run from 0 to 1."""
        logs = np.log(np.vstack([self.rows[:, :3], task[:3]]))
        scaled = (logs - logs.min(axis=0)) / np.maximum(np.ptp(logs, axis=0), 1e-9)
        return scaled[:-1], scaled[-1]


class Policy:
    def choose(self, task: Workload, history: History) -> int:
        raise NotImplementedError

    def hear(self, task: Workload, seconds: float) -> None:
        """What the last choice took."""
