"""The thesis's Experiments I and II (8.2, 8.3). docs/service-levels.md lists what it left open."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from msgspec import Struct

from onefold.clustering.config.schema import Sla
from onefold.stream.planning.allocation import (
    BestPerforming,
    ProbabilisticBestPerforming,
    SlicedTrainingData,
    Tunable,
)
from onefold.stream.planning.estimators import Default, Drawn, Fixed, Knn, Prototype, learners
from onefold.stream.planning.hill_climbing import HillClimbing, binary, sliced, tunable
from onefold.stream.planning.model import Class, History, Policy, Workload, classes, cost

CLASSES = classes(machines=100, cores=4)
START_SECONDS = 120
CORE_HOUR_COST = 0.05


class Job(NamedTuple):
    """A task, with what the policies do not know of it."""

    task: Workload
    speedup: Callable[[int], float]

    def seconds(self, chosen: Class) -> float:
        serial = self.task.comparisons * self.task.each / chosen.cores
        return serial if chosen.machines == 1 else serial / self.speedup(chosen.machines)


class Experiment(NamedTuple):
    training: list[Job]
    jobs: list[Job]
    policies: dict[str, Policy]


class Score(Struct):
    cost: float = 0  # Eq. 5.5
    violations: int = 0
    penalties: float = 0
    mean_cores: float = 0


def _job(random: Random, comparisons: float, speedup: Callable[[int], float], agreement: int = -1) -> Job:
    """Its limit is one that suits a class drawn at random."""
    job = Job(Workload(comparisons, random.uniform(0.1, 0.3), 0, agreement), speedup)
    limit = job.seconds(random.choice(CLASSES)) * random.uniform(1, 1.25)
    return job._replace(task=job.task._replace(seconds=limit))


def _baselines() -> dict[str, Policy]:
    return {"default": Default(), "over75": Fixed(0.75), "over100": Fixed(1)}


def first(seed: int) -> Experiment:
    """Tasks that recur."""
    random = Random(seed)

    def draw(agreement: int) -> Job:
        slowdown = random.uniform(1, 3)
        return _job(random, random.randint(100, 3 * 10**7) * 99 / 2, lambda n: n / slowdown, agreement)

    agreements = [draw(number) for number in range(sum(random.randint(1, 20) for _ in range(100)))]
    starts: dict[str, Policy] = {
        "heur4": Fixed(0.5),
        "knn1": Knn(1),
        "knn2": Knn(7),
        "knn3": Knn(1, "cosine"),
        "knn4": Knn(7, "cosine"),
        "proto1": Prototype(3, "geometric", "euclidean"),
        "proto2": Prototype(7, "geometric", "euclidean"),
        "proto3": Prototype(3, "median", "cosine"),
        "proto4": Prototype(7, "median", "cosine"),
    }
    policies = _baselines() | {
        "heur1": HillClimbing(Fixed(0.5), binary),
        "heur2": HillClimbing(Drawn(Random(seed)), sliced(Random(seed))),
        "heur3": HillClimbing(Fixed(0.5), sliced(Random(seed))),
        **{name: HillClimbing(start, tunable) for name, start in starts.items()},
    }
    return Experiment([draw(-1) for _ in range(252)], random.choices(agreements, k=1_452), policies)


def second(seed: int, with_learners: bool = False) -> Experiment:
    """Tasks that are all new."""
    random = Random(seed)

    def draw() -> Job:
        records = random.randint(3 * 10**4, 3 * 10**7)
        if random.random() < 0.5:  # standard blocking
            return _job(random, records / 2 * (records / 100 - 1), lambda n: -0.3834 + 0.7039 * n)
        return _job(random, 999 * (records - 500), lambda n: 0.3633 + 0.71 * n)  # sorted neighbourhood

    plain: dict[str, Policy] = {
        "1nn": Knn(1),
        "5nn": Knn(5),
        "1nn-manhattan": Knn(1, "manhattan"),
        "5nn-manhattan": Knn(5, "manhattan"),
        **(learners(seed) if with_learners else {}),
    }
    policies, step = _baselines() | plain, len(CLASSES) // 10
    policies |= {
        f"best-performing-{n}": BestPerforming(list(plain.values()), Random(seed), n) for n in (0, 1)
    }
    policies["probabilistic"] = ProbabilisticBestPerforming(list(plain.values()), Random(seed))
    for name in [name for name in ("5nn", "rf5", "svm") if name in plain]:
        policies[f"{name}-tunable"] = Tunable(plain[name], step)
        policies[f"{name}-adaptive"] = Tunable(plain[name], step, growth=0.01)
        policies[f"{name}-sliced"] = SlicedTrainingData(plain[name])
    return Experiment([draw() for _ in range(600)], [draw() for _ in range(1_500)], policies)


def simulate(experiment: Experiment, seed: int) -> dict[str, Score]:
    """Every policy has the same training data, of tasks that ran on random classes, and the same tasks."""
    random = Random(seed)
    tried = [(job, random.randint(1, len(CLASSES))) for job in experiment.training]
    training = [(job.task._replace(seconds=job.seconds(CLASSES[index - 1])), index) for job, index in tried]
    return {
        name: _score(policy, experiment.jobs, History(CLASSES, training))
        for name, policy in experiment.policies.items()
    }


def _score(policy: Policy, jobs: list[Job], history: History) -> Score:
    score = Score()
    for job in jobs:
        index = policy.choose(job.task, history)
        chosen = CLASSES[index - 1]
        seconds = job.seconds(chosen)
        policy.hear(job.task, seconds)
        history.add(job.task._replace(seconds=seconds), index)
        sla = Sla(
            limit_seconds=job.task.seconds,
            worker_hour_cost=CORE_HOUR_COST,
            penalty=100,
            penalty_per_minute=0.2,
        )
        machines, penalty = cost(sla, chosen.capacity, seconds + START_SECONDS, seconds)
        score.cost += machines + penalty
        score.penalties += penalty
        score.violations += seconds > job.task.seconds
        score.mean_cores += chosen.capacity / len(jobs)
    return score
