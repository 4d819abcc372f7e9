"""Brings a dataset of an earlier format up to today's, by a rebuild under its own configuration."""

import logging
import time

from onefold.clustering.errors import OnefoldError
from onefold.stream.kafka.agreement import needs_migration
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.topics import Topics
from onefold.stream.rebuild.generation import InterruptedRebuildError
from onefold.stream.rebuild.stopped import rebuild

WAIT_SECONDS = 3_600
POLL_SECONDS = 2

log = logging.getLogger("onefold")


def migrate(dataset: Dataset) -> None:
    """Of several workers that start together, the last shuts the others out, and they wait for it."""
    if not needs_migration(dataset):
        return
    with Topics(dataset) as topics, dataset.explaining():
        if topics.workers() and needs_migration(dataset):
            raise ServiceError(
                f"the dataset {dataset.name} has an earlier format; stop all its workers, then start this one"
            )
    log.info("migrating the dataset %s from an earlier format; changes wait meanwhile", dataset.name)
    try:
        with Topics(dataset) as topics, dataset.explaining():
            rebuilt = rebuild(dataset, topics, lambda stored: stored.config)
        log.info("migrated %d records, of which %d changed entity", rebuilt.records, rebuilt.moved)
    except OnefoldError as error:
        is_shut_out = isinstance(error, InterruptedRebuildError)
        if is_shut_out:
            log.warning("the migration was interrupted; waiting for the worker that may have taken it over")
        deadline = time.monotonic() + (WAIT_SECONDS if is_shut_out else 0)
        while needs_migration(dataset):
            if time.monotonic() > deadline:
                raise
            time.sleep(POLL_SECONDS)
