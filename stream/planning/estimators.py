"""Policies that estimate a class from the history alone (5.2.2, 5.2.4 and C.2), and Onefold's own."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from onefold.clustering.errors import InputError
from onefold.stream.planning.model import History, Policy, Workload

Distance: TypeAlias = Literal["euclidean", "manhattan", "cosine"]

UNTRIED = 1.5  # how much longer than ideal a task is taken to need, before any has run
_LOCAL = 40


class Default(Policy):
    """The least class that is fast enough. It learns by how much classes fall short of their capacity, which
    carries over between tasks of any size, where the thesis's learners need a neighbour in all of them."""

    def choose(self, task: Workload, history: History) -> int:
        machines, capacities = np.array([(found.machines, found.capacity) for found in history.choices]).T
        comparisons, each, seconds, agreements, _ = history.rows.T
        shortfalls = seconds * capacities[history.indexes - 1] / (comparisons * each)
        own = (agreements == task.agreement) & (agreements >= 0)
        ideal = task.comparisons * task.each / task.seconds
        for place in np.flatnonzero(capacities >= ideal).tolist():
            gaps = abs(machines[history.indexes - 1] - machines[place])[::-1]  # the latest first
            alike = (
                shortfalls[own] if own.any() else shortfalls[::-1][np.argsort(gaps, kind="stable")[:_LOCAL]]
            )
            shortfall = np.sort(alike)[len(alike) * 9 // 10] if len(alike) else UNTRIED
            if capacities[place] >= 1.02 * ideal * shortfall:
                return int(place) + 1
        return len(history.choices)


@dataclass
class Fixed(Policy):
    """Over75 and Over100 (Eq. 5.6, 5.7), and the middle class."""

    share: float

    def choose(self, task: Workload, history: History) -> int:
        return math.ceil(self.share * len(history.choices))


@dataclass
class Drawn(Policy):
    random: Random

    def choose(self, task: Workload, history: History) -> int:
        return self.random.randint(1, len(history.choices))


def nearest(
    task: Workload, history: History, count: int, distance: Distance = "euclidean"
) -> NDArray[np.int64]:
    """The places of the executions that are most like a task, the nearest first."""
    rows, point = history.features(task)
    if distance == "cosine":
        gaps = -(rows @ point) / np.maximum(np.linalg.norm(rows, axis=1), 1e-9)
    else:
        gaps = np.linalg.norm(rows - point, ord=1 if distance == "manhattan" else 2, axis=1)
    return np.argsort(gaps, kind="stable")[:count]


@dataclass
class Knn(Policy):
    """Algorithm 9. Of classes with equal votes it takes the largest."""

    k: int
    distance: Distance = "euclidean"

    def choose(self, task: Workload, history: History) -> int:
        votes = Counter(history.indexes[nearest(task, history, self.k, self.distance)].tolist())
        return int(max(votes, key=lambda index: (votes[index], index)))


@dataclass
class Prototype(Policy):
    """Algorithm 10."""

    k: int
    mean: Literal["median", "geometric"]
    distance: Distance

    def choose(self, task: Workload, history: History) -> int:
        found = history.indexes[nearest(task, history, self.k, self.distance)]
        if self.mean == "median":
            return int(np.sort(found)[len(found) // 2])
        return history.clamp(math.exp(np.average(np.log(found), weights=np.arange(len(found), 0, -1) ** 2)))


@dataclass
class Fitted(Policy):
    """A classifier of scikit-learn, fitted for each task to the executions nearest to it."""

    classifier: Callable[[], Any]

    def choose(self, task: Workload, history: History) -> int:
        near = history.subset(nearest(task, history, _LOCAL // 2))
        rows, point = near.features(task)
        if len(set(near.indexes)) == 1:
            return int(near.indexes[0])
        return int(self.classifier().fit(rows, near.indexes).predict([point])[0])


def learners(seed: int) -> dict[str, Policy]:
    try:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.svm import SVC
    except ImportError:
        raise InputError("random forests and SVM need scikit-learn: install the extra `planner`") from None
    return {
        "rf5": Fitted(lambda: RandomForestClassifier(5, random_state=seed)),
        "rf10": Fitted(lambda: RandomForestClassifier(10, random_state=seed)),
        "svm": Fitted(lambda: SVC(kernel="poly", degree=2, coef0=1)),
    }
