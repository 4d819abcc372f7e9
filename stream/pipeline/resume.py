"""Lets a dataset go on after input was lost, from what is left of each input topic."""

from collections.abc import Iterator
from contextlib import closing

import msgspec
from confluent_kafka import KafkaException

from clustering.storage.store import Store
from stream.broker.agreement import agree
from stream.broker.dataset import Dataset, ServiceError
from stream.broker.reader import Reader
from stream.broker.specs import all_roles
from stream.broker.topics import Topics
from stream.pipeline.identities import is_made_anew
from stream.pipeline.messages import LogBatch
from stream.pipeline.plan import Task, plan
from stream.pipeline.stage import Output
from stream.pipeline.transaction import Transactions
from stream.pipeline.transport import joined_rows

ADVICE = "To go on without them, and keep all records, ids and judgements, run `onefold resume`"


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
            for task in plan(dataset, config, topics):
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
        batch = LogBatch(task.inbox, task.partition, first, [], [], 0)
        transactions.send([Output(dataset.topic("log"), None, msgspec.msgpack.encode(batch), 0)])
        transactions.send_state(task, store.pending(derived=False))
        transactions.commit()
        return loss
