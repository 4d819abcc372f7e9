"""A task's transactional producer."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition

from onefold.clustering.storage.store import Write
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.deadline import dispose, within
from onefold.stream.kafka.pieces import MESSAGE_BYTES, WHOLE_BYTES
from onefold.stream.kafka.reader import log

TIMEOUT_SECONDS = 15  # an open transaction holds up every reader, so a dead worker's must end soon
LONGEST_SECONDS = 900  # what a broker allows by default
REBUILD = "rebuild"  # the owner that every task fences as it starts

LIVE_REBUILD = "live-rebuild"  # and one that only a rival fences, or a worker that gives up on it
_QUEUED = 100_000

# Nothing is compressed here. Only gzip needs no extra in any client, and it takes a sixth of a worker's time.
SENDING: dict[str, Any] = {
    "partitioner": "murmur2_random",
    "linger.ms": 2,
    "retry.backoff.ms": 5,
    "message.max.bytes": MESSAGE_BYTES,
    "batch.size": WHOLE_BYTES,
    "queue.buffering.max.kbytes": 2**31 - 1,
    "queue.buffering.max.messages": 0,
}


class Output(NamedTuple):
    """A message to send."""

    topic: str
    key: bytes | None
    value: bytes | None
    partition: int = -1  # -1 leaves it to the key
    time: float = 0  # 0 is now


def fence(dataset: Dataset, owner: str) -> None:
    """Shut out whoever writes as this owner."""
    with closing(Transactions(dataset, owner)) as transactions:
        transactions.fence(lambda: None)


class Transactions:
    """It uses confluent-kafka: aiokafka would commit a transaction in which a send had failed."""

    def __init__(self, dataset: Dataset, owner: str, timeout: int = TIMEOUT_SECONDS) -> None:
        self.timeout = timeout
        self._position = 0
        self._producer = Producer(
            {
                **dataset.native_settings,
                "transactional.id": f"{dataset.name}.{owner}",
                "transaction.timeout.ms": timeout * 1000,
                **SENDING,
                "logger": log,
            }
        )

    def fence(self, check: Callable[[], None]) -> None:
        """Shut out the task's earlier owners, and end any transaction that they left open."""
        while True:
            check()
            try:
                self._producer.init_transactions(2)
                return
            except KafkaException as error:
                if not error.args[0].retriable():
                    raise

    def send(self, outputs: Iterable[Output]) -> None:
        """Open a transaction, and put the outputs in it."""
        produce, now = self._producer.produce, time.time()
        self._producer.begin_transaction()
        for count, (topic, key, value, partition, produced) in enumerate(outputs, start=1):
            if produced > 0:
                produce(topic, value, key, partition, timestamp=int(min(produced, now) * 1000))
            else:
                produce(topic, value, key, partition)
            if count % _QUEUED == 0:
                self.flush()

    def send_state(self, changelog: str, partition: int, writes: Sequence[Write]) -> None:
        produce = self._producer.produce
        for key, value in writes[:-1]:
            produce(changelog, value, key, partition)
        key, value = writes[-1]
        produce(changelog, value, key, partition, on_delivery=self._delivered)

    def send_offset(self, inbox: str, partition: int, offset: int, group: object) -> None:
        where = TopicPartition(inbox, partition, offset)
        send = self._producer.send_offsets_to_transaction
        within(self.timeout + 1, lambda: send([where], group, self.timeout))

    def flush(self) -> None:
        try:
            self._producer.flush(self.timeout)
        except SystemError as error:  # so a fatal error comes out, if a delivery is reported after it
            raise error.__cause__ or error from None

    def commit(self) -> int:
        """Returns the changelog's position after the transaction."""
        self._producer.commit_transaction(self.timeout)
        return self._position

    def write_and_abort(self, partitions: Iterable[tuple[str, int]]) -> None:
        """Append to these partitions a tombstone that no `read_committed` reader sees."""
        self.send(Output(topic, b"-", None, partition) for topic, partition in partitions)
        self.flush()
        self._producer.abort_transaction(self.timeout)

    def close(self) -> None:
        """Send nothing more. What is left open, the task's next owner aborts."""
        dispose(self._destroy)

    def _destroy(self) -> None:
        self._producer.purge()
        with suppress(KafkaException):  # a fenced producer says so again
            self._producer.poll(0)
        del self._producer

    def _delivered(self, error: KafkaError | None, message: Message) -> None:
        if error is None:
            self._position = (message.offset() or 0) + 1
