"""Where a dataset lives: its brokers, and the names of its topics."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import KafkaException

from onefold.clustering.config.schema import Kafka
from onefold.clustering.errors import InputError, OnefoldError
from onefold.stream.kafka import security

DEFAULT_BROKERS = "127.0.0.1:9092"
DEFAULT_NAME = "onefold"
INTERNAL = ("log", "match", "route", "repair")  # the inboxes of the stages that hold state
SHADOW = "shadow"  # takes what a generation would publish, until it is the current one


class ServiceError(OnefoldError):
    """Kafka, or the service behind it, cannot do what was asked."""


class NoAnswerError(ServiceError):
    """The workers have not answered in time. They may only be behind."""


@dataclass(frozen=True)
class Dataset:
    brokers: str = DEFAULT_BROKERS
    name: str = DEFAULT_NAME
    kafka: Kafka = field(default_factory=Kafka)
    generation: int = 0  # how many rebuilds it has had, at least; each has internal topics of its own

    def __post_init__(self) -> None:
        # A query may be answered on any topic that begins with NAME.answers, which no other dataset may own.
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", self.name, re.ASCII) or ".answers" in self.name:
            raise InputError(
                "--name takes up to 100 letters, digits, dots, dashes and underscores, and not '.answers'"
            )

    def topic(self, role: str) -> str:
        generational = self.generation and role.removesuffix("-changelog") in (*INTERNAL, SHADOW)
        return f"{self.name}.{role}-{self.generation}" if generational else f"{self.name}.{role}"

    @property
    def python_settings(self) -> dict[str, Any]:
        """For any kafka-python client."""
        return {
            "bootstrap_servers": self.brokers.split(","),
            "bootstrap_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": 1_000,  # or a broker that is back goes unused for half a minute
            **security.python_settings(self.kafka),
        }

    @property
    def native_settings(self) -> dict[str, Any]:
        """For any confluent-kafka client."""
        return {
            "bootstrap.servers": self.brokers,
            "allow.auto.create.topics": False,
            **security.native_settings(self.kafka),
        }

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the clients' errors into one that names the brokers."""
        from kafka.errors import KafkaError  # slow to import

        try:
            yield
        except KafkaError as error:
            raise ServiceError(f"Kafka at {self.brokers} cannot be used: {error}") from None
        except KafkaException as error:
            raise ServiceError(f"Kafka at {self.brokers} cannot be used: {error.args[0].str()}") from None
