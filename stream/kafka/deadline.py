"""Calls into confluent-kafka that cannot hang their task.

After a broker has restarted, librdkafka can wait for ever, whatever its timeout, to send a transaction's
offsets (its report 5511) or to destroy a client (4131 and 4674).
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException

CLOSE_SECONDS = 2


def within(seconds: float, call: Callable[[], object]) -> None:
    """A call that outlasts its time is left behind, and its client must not be used again."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="kafka call", daemon=True).start()
    try:
        outcome.result(seconds)
    except TimeoutError:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "the Kafka client hangs")) from None


def dispose(close: Callable[[], object]) -> None:
    """Close a client. Its errors no longer matter."""
    with suppress(KafkaException):
        within(CLOSE_SECONDS, close)
