"""Moves a dataset to another configuration or other shard counts, while its workers are stopped.

The old generation is drained and gathered into one store. That is resolved again if the matching differs,
and parted into the changelogs of a new generation. One last transaction then publishes the differences and
names the new generation. Until it commits nothing has changed, so a rebuild can be stopped and run again.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from confluent_kafka import KafkaException

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.progress import progress
from onefold.clustering.rebuild import Rebuilt, differences, rebuild_into, stored_changes
from onefold.clustering.storage.store import Store
from onefold.stream.assembly import make_processor, setup_for
from onefold.stream.events.queries import Query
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
from onefold.stream.runtime.transport import cut_outputs
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.publisher import Publisher
from onefold.stream.stages.republisher import published_to
from onefold.stream.stages.stage import Send


class InterruptedRebuildError(ServiceError):
    """It was shut out, or Kafka failed it. Nothing has changed."""


def rebuild(dataset: Dataset, choose: Callable[[Engine], Config]) -> Rebuilt:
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
            backlog = _gather(dataset, before, topics, whole)
            old = Engine(before, whole)
            config = choose(old)
            differs = (config.fingerprint(), config.repair) != (before.fingerprint(), before.repair)
            if differs or backlog:
                new = Engine(config, held.enter_context(Store()))
                rebuild_into(
                    old,
                    new,
                    progress(stored_changes(old), "Rebuilding", old.ledger.count),
                    as_they_are=not differs,
                )
                keep_waiting(old.store, new.store)
            else:
                new = Engine(config, whole)  # its golden rules may differ

            renewed = replace(dataset, generation=max(topics.generations().values()) + 1)
            _write_changelogs(renewed, config, new, last)
            named = [Output(dataset.topic("config"), *part, 0) for part in announcement(renewed, config)]
            later = (
                as_message(renewed, Send("log", 0, b))
                for b in (backlog.batches(new.prepare) if backlog else ())
            )
            last.send(
                chain(
                    _differences(dataset, old, new),
                    cut_outputs(later, [renewed.topic("log")], REBUILD),
                    named,
                )
            )
            last.commit()
        except KafkaException as error:
            raise InterruptedRebuildError(
                f"the rebuild did not finish, which it cannot if a worker starts: {error.args[0].str()}"
            ) from None
        topics.delete(
            [topic for topic, generation in topics.generations().items() if generation != renewed.generation]
        )
        return Rebuilt.of(old, new)


def _gather(dataset: Dataset, config: Config, topics: Topics, whole: Store) -> format_1.Backlog | None:
    """Join the stages' stores.

    Only a dataset of an earlier format has a backlog; any other is drained first.
    """
    quiet = msgspec.structs.replace(config.service, idle_settle_seconds=0)
    config, is_old = msgspec.structs.replace(config, service=quiet), needs_migration(dataset)
    tasks, failures, metrics = plan_tasks(dataset, config, topics), list[BaseException](), Metrics(config)
    with ExitStack() as held:
        folder = Path(held.enter_context(TemporaryDirectory(prefix="onefold-")))
        processors = partial(make_processor, setup_for(dataset, config, topics), metrics, lambda: 1)
        context = Context(dataset, config, folder, topics, processors, metrics, failures.append)
        _fence(dataset, [task for task in tasks if is_old or task.takes_changes])
        if not is_old:
            _drain(context, [task for task in tasks if not task.takes_changes], failures)
            # The runners of a rival rebuild may have done the draining, and ours have left their stores
            # behind.
            _fence(dataset, [task for task in tasks if task.is_internal])
        parts = {t: held.enter_context(Store(t.store(dataset, folder))) for t in tasks if t.is_internal}
        for task, store in parts.items():
            restore(context, task, store, lambda: None)
        if is_old:
            return format_1.read(dataset, parts, whole)
        gather(parts.values(), whole)
        return None


def _fence(dataset: Dataset, tasks: list[Task]) -> None:
    for task in tasks:
        with closing(Transactions(dataset, task.name)) as transactions:
            transactions.fence(lambda: None)


def _drain(context: Context, tasks: list[Task], failures: list[BaseException]) -> None:
    """Finish the changes that are between stages."""
    dataset, runners = context.dataset, [Runner(context, task, for_rebuild=True) for task in tasks]
    with Client(dataset.brokers, dataset.name, 10, Config(kafka=dataset.kafka)) as client:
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


def _is_answered(client: Client) -> bool:
    try:
        client.ask(Query(uuid.uuid4().hex, status=True))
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
        new.view.goldens.forget(outcome.changed)
