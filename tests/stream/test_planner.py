"""The cost model, the policies, the thesis's examples, and the advice."""

import json
from datetime import UTC, datetime
from random import Random

import pytest
from msgspec.structs import replace

from onefold import InputError
from onefold.clustering.config.schema import Config, Service, Sla
from onefold.stream.monitoring.advisor import Advisor
from onefold.stream.monitoring.runs import RunTotals, conclude
from onefold.stream.planning import experiments, sizing
from onefold.stream.planning.allocation import (
    BestPerforming,
    ProbabilisticBestPerforming,
    SlicedTrainingData,
    Tunable,
)
from onefold.stream.planning.estimators import Default, Fixed, Knn, Prototype
from onefold.stream.planning.hill_climbing import HillClimbing, binary, sliced, tunable
from onefold.stream.planning.model import History, Workload, classes, cost
from tests.support.broker import ROOT
from tests.support.cli import onefold

pytestmark = pytest.mark.slow

FORTY = classes(40)
EXAMPLE = History(
    FORTY,
    [
        (Workload(1000, 0.1, 200), 10),
        (Workload(600, 0.2, 400), 4),
        (Workload(300, 0.2, 600), 3),
        (Workload(2000, 0.1, 400), 20),
        (Workload(4000, 0.1, 300), 32),
    ],
)
TASK = Workload(350, 0.2, 700)
SUITED, LATE, EARLY = 650, 701, 100


def test_example_5_2_1():
    assert Knn(1).choose(TASK, EXAMPLE) == 3
    assert Prototype(3, "median", "euclidean").choose(TASK, EXAMPLE) == 4


def test_example_c_3_1():
    class Scripted:
        picks = iter([[1], [3]])

        def choices(self, *_):
            return next(self.picks)

    policy = ProbabilisticBestPerforming([Fixed(1)] * 5, Scripted())
    for seconds, chances in (
        (LATE, [0.2416, 0.0333, 0.2416, 0.2416, 0.2416]),
        (SUITED, [0.1886, 0.026, 0.1886, 0.4082, 0.1886]),
    ):
        policy.choose(TASK, EXAMPLE)
        policy.hear(TASK, seconds)
        assert policy.chances == pytest.approx(chances, abs=2e-4)


def test_classes_rise_by_capacity_and_then_by_machines():
    assert classes(2, 2) == [(1, 1), (1, 2), (2, 1), (2, 2)]


def test_a_penalty_is_fixed_plus_so_much_a_minute():
    sla = Sla(limit_seconds=60, worker_hour_cost=2, penalty=100, penalty_per_minute=0.2)
    assert [cost(sla, 3, 1800, seconds) for seconds in (60, 660)] == [(3, 0), (3, 102)]


def choices(policy, outcomes):
    made = []
    for seconds in outcomes:
        made.append(policy.choose(TASK, EXAMPLE))
        policy.hear(TASK, seconds)
    return made


def test_the_allocation_heuristics():
    assert choices(Tunable(Fixed(0.5), 4), [LATE, EARLY, EARLY, SUITED]) == [20, 24, 20, 16]
    assert choices(Tunable(Fixed(0.5), 4, growth=0.01), [LATE, LATE, LATE]) == [20, 24, 25]
    first, second, third = choices(
        BestPerforming([Fixed(0.5), Fixed(1)], Random(0), 1), [LATE, SUITED, SUITED]
    )
    assert first != second == third
    assert SlicedTrainingData(Knn(1)).choose(TASK, EXAMPLE) == 40
    history = History(FORTY, [(Workload(size, 0.2, 600), size // 100) for size in range(300, 1_000, 100)])
    assert (
        Knn(1).choose(Workload(310, 0.2, 700), history),
        SlicedTrainingData(Knn(1)).choose(Workload(310, 0.2, 700), history),
    ) == (3, 4)


@pytest.mark.parametrize(("tweak", "path"), [(binary, [20, 10, 10, 10]), (tunable, [20, 16, 12, 12])])
def test_hill_climbing_settles_on_a_class_that_suits(tweak, path):
    policy, task, taken = HillClimbing(Fixed(0.5), tweak), Workload(1, 1, 100, agreement=7), []
    for _ in path:
        taken.append(policy.choose(task, EXAMPLE))
        policy.hear(task, 980 / taken[-1])
    assert taken == path


def test_the_sliced_tweak_narrows_its_search():
    policy, task = HillClimbing(Fixed(1), sliced(Random(0))), Workload(1, 1, 100, agreement=7)
    for _ in range(40):
        index = policy.choose(task, EXAMPLE)
        policy.hear(task, 980 / index)
    assert task.is_suited_by(980 / index)


def test_the_default_learns_how_far_classes_fall_short():
    history = History(FORTY, [(Workload(1000, 1, 2000 / index), index) for index in range(1, 41)])
    assert Default().choose(Workload(1000, 1, 190), history) == 11


@pytest.mark.parametrize("seed", range(3))
def test_on_experiment_two_the_default_costs_less_than_over75_and_seldom_violates(seed):
    whole = experiments.second(seed)
    scores = experiments.simulate(
        whole._replace(policies={n: whole.policies[n] for n in ("default", "over75")}), seed
    )
    assert scores["default"].cost < scores["over75"].cost
    assert scores["default"].violations <= 0.05 * len(whole.jobs)


@pytest.mark.parametrize(
    "draw", [experiments.first, lambda seed: experiments.second(seed, with_learners=True)]
)
def test_every_policy_runs_and_repeats(draw):
    def scores(seed):
        experiment = draw(seed)
        return experiments.simulate(experiment._replace(jobs=experiment.jobs[:12] * 2), seed)

    assert scores(1) == scores(1) != scores(2)


def run(sla, seconds=5, oldest=100):
    return conclude(RunTotals(1_000, 20_000, 1.0, oldest, 200, seconds), sla, 2, 150, 186, first_start=120)


@pytest.mark.parametrize(
    ("terms", "violation"),
    [
        ({}, True),
        ({"initial_load": False}, False),
        ({"starts": datetime(2030, 1, 1, tzinfo=UTC)}, False),
        ({"ends": datetime(1960, 1, 1, tzinfo=UTC)}, False),
    ],
)
def test_a_late_run_is_a_violation_while_the_agreement_binds(terms, violation):
    found = run(Sla(limit_seconds=4, worker_hour_cost=1, penalty=3, **terms))
    assert (found.violation, found.cost, found.seconds_per_comparison) == (
        violation,
        0.02 + 3 * violation,
        5e-5,
    )


def advice(rates, shards=4):
    """For a change that costs 1 ms, at a sample every three seconds."""
    config = Config(service=Service(shards=shards))
    advise, arrived, runs = Advisor(config), 0, [run(config.sla)]
    return [advise(3 * at, arrived := arrived + 3 * rate, 0, runs, 1) for at, rate in enumerate(rates)]


def test_the_advice_follows_the_load_up_and_later_down_within_what_the_shards_can_use():
    desired = advice([100] * 30 + [1_500] * 30 + [50_000] * 30 + [100] * 60)
    assert [desired[at] for at in (29, 59, 89, 105, 149)] == [1, 3, 5, 5, 1]
    assert set(advice([50_000] * 30, shards=1)) == {1}


def test_the_advice_learns_from_queued_runs_however_they_share_their_time():
    config = Config(service=Service(shards=8))
    for elapsed, needed in (([1, 1, 1], 2), ([0.01, 0.01, 2.98], 2), ([3, 3, 3], 5)):
        runs = [replace(run(config.sla), queued=True, workers=1, elapsed=seconds) for seconds in elapsed]
        assert Advisor(config)(0, 0, 90_000, runs, 1) == needed


def test_the_advice_is_steady_when_a_noisy_load_lies_on_a_boundary():
    random = Random(0)
    desired = advice([round(random.gauss(1_300, 300)) for _ in range(1_000)])
    assert len(set(desired[100:])) == 1


def test_a_plan_grows_with_the_rate_and_the_records_and_has_a_ceiling():
    cost = sizing.Cost
    measured = sizing.Measured(
        10_000, 1_200, 0.25, 700, 2e-4, 8e-4, cost(8e-5, 1e-5), cost(5e-5), cost(4e-4, 5e-5), cost(4e-4)
    )
    small, large, fast = (
        sizing.plan(measured, *load, Sla()) for load in ((10_000, 500), (160_000, 400), (10_000, 3_400))
    )
    assert (small.workers, small.shards, small.worker_rate, large.worker_rate) == (1, 1, 1_000, 500)
    assert (large.workers, large.shards, large.repair_shards) == (2, 1, 1)
    assert (fast.workers, fast.shards, fast.repair_shards, fast.partitions) == (7, 3, 2, 1)
    assert small.most_rate == round(
        1 / 1.3e-4
    )  # with five match shards, each costs as much as the sequence stage
    with pytest.raises(InputError, match="several datasets"):
        sizing.plan(measured, 10_000, 6_000, Sla())


def test_plan_measures_a_sample(tmp_path):
    onefold("generate", 1_500, "-o", tmp_path / "people.csv")
    options = ("--config", ROOT / "tests/support/people.toml", "--records", 1_000_000, "--rate", 1, "--json")
    plan = json.loads(onefold("plan", tmp_path / "people.csv", *options))
    assert (plan["measured_records"], plan["workers"], plan["monthly_cost"]) == (1_500, 1, 36.5)
    assert "at least 1,000" in onefold("plan", ROOT / "examples/customers.csv", fails=True)
