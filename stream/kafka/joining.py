"""Finds out why a worker is not let into its group."""

import time

from confluent_kafka import Consumer, KafkaError

from onefold.clustering.errors import ConfigError
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.deadline import dispose
from onefold.stream.kafka.reader import log

TRIAL_SECONDS = 5


def check_joining(dataset: Dataset, session_seconds: float) -> None:
    """Tries a group of its own, with the same session. It raises only what waiting will not mend."""
    session = round(session_seconds * 1000)
    settings = {"session.timeout.ms": session, "heartbeat.interval.ms": session // 10, "logger": log}
    consumer = Consumer({**dataset.native_settings, "group.id": dataset.topic("trial"), **settings})
    try:
        consumer.subscribe([dataset.topic("tasks")])
        deadline = time.monotonic() + TRIAL_SECONDS
        while time.monotonic() < deadline:
            message = consumer.poll(0.5)
            error = None if message is None else message.error()
            if error and error.code() == KafkaError.INVALID_SESSION_TIMEOUT:
                raise ConfigError(
                    "service.session_seconds",
                    f"the broker refuses {session_seconds:g}; it must lie between the broker's "
                    "group.min.session.timeout.ms, by default 6 seconds, and group.max.session.timeout.ms",
                )
            if error and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                raise ServiceError(f"this user may not join groups that begin with {dataset.name}.")
    finally:
        dispose(consumer.close)
