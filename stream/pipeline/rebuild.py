"""Moves a dataset to another configuration or other shard counts, while its workers are stopped.

The old generation is drained and gathered into one store. That is resolved again if the matching differs,
and parted into the changelogs of a new generation. One last transaction then publishes the differences and
names the new generation. Until it commits nothing has changed, so a rebuild can be stopped and run again.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from confluent_kafka import KafkaException

from clustering.config.schema import Config
from clustering.rebuild import Rebuilt, Track, differences, rebuild_into, stored_changes
from clustering.resolver import Resolver
from clustering.storage.store import Store
from stream.broker import pieces
from stream.broker.agreement import agree, announcement, needs_migration
from stream.broker.client import Client
from stream.broker.dataset import Dataset, ServiceError
from stream.broker.specs import all_roles
from stream.broker.topics import Topics
from stream.pipeline.identities import is_made_anew
from stream.pipeline.plan import plan
from stream.pipeline.publisher import Publisher
from stream.pipeline.republisher import published_to
from stream.pipeline.runner import Runner
from stream.pipeline.shards import gather, keep_waiting, logged_rows, scatter
from stream.pipeline.stage import Output, Site
from stream.pipeline.transaction import LONGEST_SECONDS, REBUILD, Transactions
from stream.web.metrics import Metrics


class InterruptedRebuildError(ServiceError):
    """It was shut out, or Kafka failed it. Nothing has changed."""


def rebuild(dataset: Dataset, choose: Callable[[Resolver], Config], track: Track = iter) -> Rebuilt:
    """`choose` gives the new configuration, from the dataset as it is."""
    with ExitStack() as held, dataset.explaining():
        topics = held.enter_context(Topics(dataset))
        if not topics.partitions(dataset.topic("config")):
            raise ServiceError(f"there is no dataset {dataset.name} at {dataset.brokers}")
        if topics.workers():
            raise ServiceError("stop the dataset's workers first; changes will wait for them in Kafka")
        try:
            last = held.enter_context(closing(Transactions(dataset, REBUILD, LONGEST_SECONDS)))
            last.fence(lambda: None)
            dataset, before = agree(dataset, None)
            topics.ensure(before.service, all_roles(before))
            whole = held.enter_context(Store())
            _drain(dataset, before, topics, whole)
            old = Resolver(before, whole)
            config = choose(old)
            differs = (config.fingerprint(), config.repair) != (before.fingerprint(), before.repair)
            if differs or needs_migration(dataset):
                new = held.enter_context(Resolver(config))
                rebuild_into(old, new, track(stored_changes(old)), as_they_are=not differs)
                keep_waiting(old.store, new.store)
            else:
                new = Resolver(config, whole)  # its golden rules may differ

            renewed = replace(dataset, generation=max(topics.generations().values()) + 1)
            _write_changelogs(renewed, config, new, last)
            named = [Output(dataset.topic("config"), *part, 0) for part in announcement(renewed, config)]
            last.send(chain(_differences(dataset, old, new), named))
            last.commit()
        except KafkaException as error:
            raise InterruptedRebuildError(
                f"the rebuild did not finish, which it cannot if a worker starts: {error.args[0].str()}"
            ) from None
        topics.delete(
            [topic for topic, generation in topics.generations().items() if generation != renewed.generation]
        )
        return Rebuilt.of(old, new)


def _drain(dataset: Dataset, config: Config, topics: Topics, whole: Store) -> None:
    """Finish the changes that are between stages, and gather the stages' stores."""
    config = msgspec.structs.replace(
        config, service=msgspec.structs.replace(config.service, idle_settle_seconds=0)
    )
    tasks = plan(dataset, config, topics)
    inner = [task for task in tasks if task.is_internal or task.inbox == dataset.topic("queries")]
    for task in tasks:
        if task not in inner:
            with closing(Transactions(dataset, task.name)) as intake:
                intake.fence(lambda: None)
    failures: list[BaseException] = []
    with (
        TemporaryDirectory(prefix="onefold-") as folder,
        Client(dataset.brokers, dataset.name, 10, Config(kafka=dataset.kafka)) as client,
    ):
        site = Site(dataset, config, Path(folder), topics, Metrics(), failures.append)
        runners = [Runner(site, t, for_rebuild=True) for t in inner]
        try:
            for runner in runners:
                runner.start()
            while not _is_answered(client):  # by every shard, and so after all that was ahead of the query
                if failures:
                    raise failures[0]
        finally:
            for runner in runners:
                runner.stop()
            for runner in runners:
                runner.join()
        with ExitStack() as held:
            gather([held.enter_context(Store(r.path)) for r in runners if r.task.is_internal], whole)


def _is_answered(client: Client) -> bool:
    try:
        client.entity("-")
    except ServiceError:
        return False
    return True


def _write_changelogs(dataset: Dataset, config: Config, whole: Resolver, transactions: Transactions) -> None:
    with Topics(dataset) as topics, ExitStack() as held:
        topics.ensure(config.service, all_roles(config))
        tasks = [task for task in plan(dataset, config, topics) if task.is_internal]
        parts = {task.name: held.enter_context(Store()) for task in tasks}
        scatter(whole, config, parts)
        for task in tasks:
            for role, identity in published_to(dataset, topics).items():  # the drain has made them whole
                is_made_anew(parts[task.name], role, identity)
            parts[task.name].commit()
            rows = (piece for row in logged_rows(parts[task.name]) for piece in pieces.cut(*row))
            while batch := list(islice(rows, 50_000)):
                transactions.send(Output(task.changelog, key, value, task.partition) for key, value in batch)
                transactions.commit()


def _differences(dataset: Dataset, old: Resolver, new: Resolver) -> Iterator[Output]:
    publisher = Publisher(dataset, new.view)
    for outcome in differences(old, new):
        yield from publisher.publish([outcome])
        yield from publisher.flush()
        new.view.goldens.forget()
