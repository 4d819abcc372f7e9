"""Moves a dataset to another configuration or other shard counts, while its workers are stopped.

The old generation is drained and gathered into one store. That is resolved again if the matching differs,
and parted into the changelogs of a new generation. One last transaction then publishes the differences and
names the new generation. Until it commits nothing has changed, so a rebuild can be stopped and run again.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from confluent_kafka import KafkaException

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.rebuild import Rebuilt, Track, differences, rebuild_into, stored_changes
from onefold.clustering.storage.store import Store
from onefold.stream.assembly import make_processor, setup_for
from onefold.stream.kafka import pieces
from onefold.stream.kafka.agreement import agree, announcement, needs_migration
from onefold.stream.kafka.client import Client
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import LONGEST_SECONDS, REBUILD, Output, Transactions
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.rebuild import format_1
from onefold.stream.rebuild.shards import gather, keep_waiting, logged_rows, scatter
from onefold.stream.runtime.identities import is_made_anew
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.restore import restore
from onefold.stream.runtime.runner import Runner
from onefold.stream.runtime.tasks import Task, plan_tasks
from onefold.stream.stages.publisher import Publisher
from onefold.stream.stages.republisher import published_to


class InterruptedRebuildError(ServiceError):
    """It was shut out, or Kafka failed it. Nothing has changed."""


def rebuild(dataset: Dataset, choose: Callable[[Engine], Config], track: Track = iter) -> Rebuilt:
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
            old = Engine(before, whole)
            config = choose(old)
            differs = (config.fingerprint(), config.repair) != (before.fingerprint(), before.repair)
            if differs or needs_migration(dataset):
                new = Engine(config, held.enter_context(Store()))
                rebuild_into(old, new, track(stored_changes(old)), as_they_are=not differs)
                keep_waiting(old.store, new.store)
            else:
                new = Engine(config, whole)  # its golden rules may differ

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
    tasks = plan_tasks(dataset, config, topics)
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
        setup, metrics = setup_for(dataset, config, topics), Metrics(config)
        if needs_migration(dataset):
            setup = replace(setup, upgrade=format_1.upgraded)
        processors = partial(make_processor, setup, metrics, lambda: 1)
        context = Context(dataset, config, Path(folder), topics, processors, metrics, failures.append)
        runners = [Runner(context, t, for_rebuild=True) for t in inner]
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
            gather(
                [held.enter_context(_restored(context, task)) for task in inner if task.is_internal], whole
            )


@contextmanager
def _restored(context: Context, task: Task) -> Iterator[Store]:
    """The runners of a rival rebuild may have done the draining, so ours may have left the store behind."""
    with Store(task.store(context.dataset, context.state)) as store:
        with closing(Transactions(context.dataset, task.name)) as transactions:
            transactions.fence(lambda: None)
        restore(context, task, store, list, lambda: None)
        yield store


def _is_answered(client: Client) -> bool:
    try:
        client.entity("-")
    except ServiceError:
        return False
    return True


def _write_changelogs(dataset: Dataset, config: Config, whole: Engine, transactions: Transactions) -> None:
    with Topics(dataset) as topics, ExitStack() as held:
        topics.ensure(config.service, all_roles(config))
        tasks = [task for task in plan_tasks(dataset, config, topics) if task.is_internal]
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


def _differences(dataset: Dataset, old: Engine, new: Engine) -> Iterator[Output]:
    publisher = Publisher(dataset, new.view)
    for outcome in differences(old, new):
        yield from publisher.publish([outcome])
        yield from publisher.flush()
        new.view.goldens.forget()
