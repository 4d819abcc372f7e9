"""Puts together what a task runs: its stages, with their meters around them."""

from collections.abc import Callable
from functools import partial

from onefold.clustering.config.schema import Config
from onefold.clustering.records.drift import DriftWatch
from onefold.clustering.storage.store import Store
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.topics import Topics
from onefold.stream.monitoring.metering import Metered, MeteredIntake, RunCounter
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.runtime.processor import Processor
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.inbox import StageProcessor
from onefold.stream.stages.intake import Intake
from onefold.stream.stages.learning import Learning
from onefold.stream.stages.match import Matching
from onefold.stream.stages.renewing import Renewable
from onefold.stream.stages.repair import Repairing
from onefold.stream.stages.replica import StoredReplica
from onefold.stream.stages.replies import problem_with_topic
from onefold.stream.stages.republisher import published_to
from onefold.stream.stages.route import Routing
from onefold.stream.stages.sequence import Sequencing
from onefold.stream.stages.single_shard import SingleShard
from onefold.stream.stages.stage import Setup, Stage


def setup_for(dataset: Dataset, config: Config, topics: Topics) -> Setup:
    return Setup(
        dataset,
        config,
        problem_with_topic=partial(problem_with_topic, topics),
        published_to=partial(published_to, dataset, topics),
    )


def make_processor(
    setup: Setup, metrics: Metrics, workers: Callable[[], int], task: Task, store: Store
) -> Processor:
    meter = metrics.meter_for(task.name, store)
    if task.stage == "intake":
        return MeteredIntake(Intake(setup, task, store), meter, setup.dataset, task.takes_changes)

    def make(setup: Setup) -> Stage:
        """Under the configuration that is in force."""

        def metered(name: str, stage: Stage) -> Stage:
            if name == "sequence":
                meter.drift = DriftWatch(setup.config, store)
                return RunCounter(stage, store, meter, setup, workers)
            return Metered(name, stage, store, meter)

        match task.stage:
            case "resolve":
                return SingleShard(setup, store, metered)
            case "sequence":
                return metered("sequence", Sequencing(setup, store))
            case "match":
                return metered("match", Matching(setup, store, task.partition))
            case "route":
                return metered("route", Routing(setup, store))
        return metered("repair", Repairing(setup, store, task.partition, StoredReplica(store)))

    around = Learning if task.stage in ("resolve", "sequence") else Renewable
    return StageProcessor(setup, task.stage, around(setup, task, store, make), store)


def unobserved(setup: Setup, task: Task, store: Store) -> Processor:
    """With metrics that nobody reads."""
    return make_processor(setup, Metrics(), lambda: 1, task, store)
