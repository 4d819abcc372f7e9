"""Makes a dataset's next generation from the gathered state of the current one."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import TypeAlias

from onefold.clustering.config.schema import Config
from onefold.clustering.engine import Engine
from onefold.clustering.progress import progress
from onefold.clustering.rebuild import rebuild_into
from onefold.clustering.settings.stored import note
from onefold.clustering.storage.store import Store
from onefold.stream.kafka import pieces
from onefold.stream.kafka.agreement import announcement
from onefold.stream.kafka.dataset import SHADOW, Dataset, ServiceError
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Output, Transactions
from onefold.stream.runtime.identities import is_made_anew
from onefold.stream.runtime.tasks import plan_tasks
from onefold.stream.stages.republisher import published_to
from onefold.stream.stages.shards import keep_waiting, logged_rows, scatter

Choose: TypeAlias = Callable[[Engine], Config]  # gives the new configuration, from the dataset as it is


class InterruptedRebuildError(ServiceError):
    """It was shut out, or Kafka failed it. Nothing has changed."""


def succeeding(old: Engine, config: Config, into: Store, *, is_migration: bool = False) -> Engine:
    """Unless matching differs, nothing is resolved again."""
    differs = (config.fingerprint(), config.repair) != (old.config.fingerprint(), old.config.repair)
    if differs or is_migration:
        track = partial(progress, description="Rebuilding", total=old.ledger.count)
        rebuild_into(old, new := Engine(config, into), track, as_they_are=not differs)
        keep_waiting(old.store, new.store)
        return new
    old.store.add("regroupings", 1)
    return Engine(config, old.store)  # its golden rules may differ


def write_changelogs(dataset: Dataset, whole: Engine, transactions: Transactions, *, is_shadow: bool) -> None:
    config = whole.config
    with Topics(dataset) as topics, ExitStack() as held:
        topics.ensure(config.service, all_roles(config))
        tasks = [task for task in plan_tasks(dataset, config, topics) if task.is_internal]
        parts = {task.name: held.enter_context(Store()) for task in tasks}
        scatter(whole, config, parts)
        for task in tasks:
            part = parts[task.name]
            for role, identity in published_to(
                dataset, topics
            ).items():  # the old generation has made them whole
                is_made_anew(part, role, identity)
            if is_shadow and task.stage != "match":
                part.counts.put(SHADOW, 1)
            if _has_learned(whole):
                note(part, "learned", config)
            part.commit()
            rows = (piece for row in logged_rows(part) for piece in pieces.cut(*row))
            while batch := list(islice(rows, 50_000)):
                transactions.send(Output(task.changelog, key, value, task.partition) for key, value in batch)
                transactions.commit()


def announced(dataset: Dataset, whole: Engine, *, is_shadow: bool) -> list[Output]:
    return announcement(dataset, whole.given, "next" if is_shadow else "current")


def announced_model(dataset: Dataset, whole: Engine) -> list[Output]:
    return announcement(dataset, whole.config, "learned") if _has_learned(whole) else []


def _has_learned(whole: Engine) -> bool:
    return whole.store.notes.find("learned") is not None
