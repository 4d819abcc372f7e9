"""Moves a dataset to another configuration or other shard counts."""

from onefold.clustering.differences import Rebuilt
from onefold.stream.kafka.agreement import needs_migration
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.topics import Topics
from onefold.stream.rebuild import live, stopped
from onefold.stream.rebuild.generation import Choose


def rebuild(dataset: Dataset, choose: Choose, dry_run: bool = False) -> Rebuilt:
    with Topics(dataset) as topics, dataset.explaining():
        if not topics.partitions(dataset.topic("config")):
            raise ServiceError(f"there is no dataset {dataset.name} at {dataset.brokers}")
        is_live = topics.workers() > 0
        if is_live and needs_migration(dataset):
            raise ServiceError(
                f"the dataset {dataset.name} has an earlier format; stop all its workers first"
            )
        rebuilding = live.rebuild if is_live else stopped.rebuild
        return rebuilding(dataset, topics, choose, dry_run)
