"""Rebuilds a dataset whose workers are stopped.

The old generation is drained and gathered into one store. That is resolved again if the matching differs,
and parted into the changelogs of a new generation. One last transaction then publishes the differences and
names the new generation. Until it commits nothing has changed, so a rebuild can be stopped and run again.
"""

import uuid
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from confluent_kafka import KafkaException

from onefold.clustering.config.schema import Config
from onefold.clustering.differences import Rebuilt
from onefold.clustering.engine import Engine
from onefold.clustering.storage.store import Store
from onefold.stream.assembly import make_processor, setup_for
from onefold.stream.events.queries import Query
from onefold.stream.kafka.agreement import agree, needs_migration, next_generation
from onefold.stream.kafka.client import Client
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import LONGEST_SECONDS, REBUILD, Transactions, fence
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.rebuild import format_1
from onefold.stream.rebuild.generation import (
    Choose,
    InterruptedRebuildError,
    announced,
    announced_model,
    succeeding,
    write_changelogs,
)
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.restore import restore
from onefold.stream.runtime.runner import Runner
from onefold.stream.runtime.tasks import Task, plan_tasks
from onefold.stream.runtime.transport import cut_outputs
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.publisher import published_differences
from onefold.stream.stages.shards import gather
from onefold.stream.stages.stage import Send


def rebuild(dataset: Dataset, topics: Topics, choose: Choose, dry_run: bool = False) -> Rebuilt:
    with ExitStack() as held:
        try:
            last = held.enter_context(closing(Transactions(dataset, REBUILD, LONGEST_SECONDS)))
            last.fence(lambda: None)
            dataset, before = agree(dataset, None)
            topics.ensure(before.service, all_roles(before))
            whole = held.enter_context(Store())
            backlog = _gather(dataset, before, topics, whole)
            old = Engine(before, whole)
            new = succeeding(old, choose(old), held.enter_context(Store()), is_migration=bool(backlog))
            if dry_run:
                return Rebuilt.of(old, new)
            renewed = replace(dataset, generation=next_generation(dataset, topics))
            write_changelogs(renewed, new, last, is_shadow=False)
            batches = backlog.batches(new.prepare) if backlog else ()
            later = (as_message(renewed, Send("log", 0, batch)) for batch in batches)
            last.send(
                chain(
                    published_differences(dataset, old, new, datetime.now(UTC)),
                    cut_outputs(later, [renewed.topic("log")], REBUILD),
                    announced_model(renewed, new),
                    announced(renewed, new, is_shadow=False),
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
    tasks, failures, metrics = plan_tasks(dataset, config, topics), list[BaseException](), Metrics()
    with ExitStack() as held:
        folder = Path(held.enter_context(TemporaryDirectory(prefix="onefold-")))
        processors = partial(make_processor, setup_for(dataset, config, topics), metrics, lambda: 1)
        context = Context(dataset, config, folder, topics, processors, metrics, failures.append)
        for task in tasks:
            if is_old or task.takes_changes:
                fence(dataset, task.name)  # an earlier format has no generation in that name
        if not is_old:
            _drain(context, [task for task in tasks if not task.takes_changes], failures)
            # The runners of a rival rebuild may have done the draining, and ours have left their stores
            # behind.
            for task in filter(lambda task: task.is_internal, tasks):
                fence(dataset, task.owner)
        parts = {t: held.enter_context(Store(t.store(dataset, folder))) for t in tasks if t.is_internal}
        for task, store in parts.items():
            restore(context, task, store, lambda: None)
        if is_old:
            return format_1.read(dataset, parts, whole)
        gather(parts.values(), whole)
        return None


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
