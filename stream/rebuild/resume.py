"""Lets a dataset go on after input was lost, from what is left of each input topic."""

from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import KafkaException

from onefold.clustering.storage.store import Store
from onefold.stream.kafka.agreement import agree
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Transactions
from onefold.stream.runtime.identities import is_made_anew
from onefold.stream.runtime.tasks import Task, plan_tasks
from onefold.stream.runtime.transport import joined_rows
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogBatch
from onefold.stream.stages.stage import Send


def resume(dataset: Dataset) -> Iterator[str]:
    """Says what was lost in each partition that it mends."""
    with Topics(dataset) as topics, dataset.explaining():
        if not topics.partitions(dataset.topic("config")):
            raise ServiceError(f"there is no dataset {dataset.name} at {dataset.brokers}")
        dataset, config = agree(dataset, None)
        topics.ensure(config.service, all_roles(config))
        for source in config.sources.values():
            if source.topic and not topics.partitions(source.topic):
                yield f"{source.topic} does not exist. If it was deleted, run this again once it is back."
        try:
            for task in plan_tasks(dataset, config, topics):
                if task.takes_changes and (loss := _mend(dataset, topics, task)):
                    yield f"{task.inbox} partition {task.partition}: {loss}"
        except KafkaException as error:
            raise ServiceError(f"stop the workers, and run it again: {error.args[0].str()}") from None


def _mend(dataset: Dataset, topics: Topics, task: Task) -> str | None:
    with Store() as store, closing(Transactions(dataset, task.name)) as transactions:
        transactions.fence(lambda: None)
        with Reader(dataset, task.changelog, task.partition, None) as reader:
            for messages in reader.until_end():
                store.commit(joined_rows(messages, store))
        offset, (first, end) = store.counts.find("input"), topics.extent(task.inbox, task.partition)
        if is_made_anew(store, "inbox", topics.identity(task.inbox)) or (offset or 0) > end:
            loss = "it was made anew, and what was unread of the old one is lost"
        elif offset is not None and offset < first:
            loss = f"offsets {offset} to {first - 1} are lost"
        else:
            return None
        store.counts.put("input", first)
        # Queries must no longer take a position in the old topic for one that has been applied.
        batch = LogBatch(task.inbox, task.partition, first)
        transactions.send([as_message(dataset, Send("log", 0, batch))])
        transactions.send_state(task.changelog, task.partition, store.pending(local=False))
        transactions.commit()
        return loss
