"""Makes and checks a dataset's topics, and asks the broker about them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.errors import (
    InvalidConfigurationError,
    InvalidPartitionsError,
    InvalidReplicationFactorError,
    InvalidRequestError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
)

from onefold.clustering.config.schema import Service
from onefold.stream.kafka.dataset import INTERNAL, SHADOW, Dataset, ServiceError
from onefold.stream.kafka.security import check_access
from onefold.stream.kafka.specs import Settings, dangers, inboxes, shortfalls, spec_of

REPLICATION = 3

_REFUSALS = (PolicyViolationError, InvalidConfigurationError, InvalidRequestError)


class Topics:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._allowed: dict[tuple[str, object], bool] = {}
        check_access(dataset.brokers, dataset.kafka)
        with dataset.explaining():
            self._admin = KafkaAdminClient(**dataset.python_settings, request_timeout_ms=15_000)

    def ensure(self, service: Service, roles: Sequence[str]) -> None:
        """Create those that are missing, and refuse any that would lose data."""
        exact = inboxes(service) | {"config": 1, "runs": 1, "events": 1}
        initial = exact | {"changes": service.partitions}
        names = {role: self._dataset.topic(role) for role in roles}
        with self._dataset.explaining():
            existing = set(self._admin.list_topics())
            if missing := {role: topic for role, topic in names.items() if topic not in existing}:
                replication = service.replication or self._replication(min(missing.values()))
                for role, topic in missing.items():
                    self._create(topic, role, initial.get(role.removesuffix("-changelog"), 1), replication)
                self._admin.wait_for_topics(list(missing.values()), timeout_ms=30_000)
            found = self.settings(list(names.values()))
            for role, topic in names.items():
                if role in exact and (count := self.partitions(topic)) != exact[role]:
                    raise ServiceError(
                        f"the topic {topic} has {count} partitions, and must have {exact[role]}"
                    )
                for key, right in dangers(role, found[topic]):
                    raise ServiceError(
                        f"the topic {topic} has {key}={found[topic][key]}, which would lose data; "
                        f"set it to {right}"
                    )

    def _replication(self, topic: str) -> int:
        """Three, or all that the cluster has. A broker that is down is not listed, and still counts."""
        brokers = {broker["broker_id"] for broker in self._admin.describe_cluster()["brokers"]}
        if len(brokers) < REPLICATION:
            for described in self._admin.describe_topics():
                brokers.update(node for part in described["partitions"] for node in part["replica_nodes"])
        for replication in range(REPLICATION, len(brokers), -1):  # a KRaft controller knows of them all
            with suppress(InvalidReplicationFactorError, TopicAlreadyExistsError, *_REFUSALS):
                self._ask_for(topic, 1, replication, {}, validate_only=True)
                return replication
        return min(len(brokers), REPLICATION)

    def _create(self, topic: str, role: str, partitions: int, replication: int) -> None:
        needed, wanted = spec_of(role, replication)
        try:
            with suppress(*_REFUSALS):
                if all(self._allowed.values()):
                    return self._ask_for(topic, partitions, replication, wanted | needed)
            for setting in wanted.items() - self._allowed.keys():
                self._allowed[setting] = False
                with suppress(*_REFUSALS, TopicAlreadyExistsError):
                    self._ask_for(
                        f"{self._dataset.name}.trial", 1, replication, dict([setting]), validate_only=True
                    )
                    self._allowed[setting] = True
            allowed = {key: value for key, value in wanted.items() if self._allowed[key, value]}
            return self._ask_for(topic, partitions, replication, allowed | needed)
        except TopicAlreadyExistsError:  # another worker is starting too
            return None
        except InvalidReplicationFactorError:
            raise ServiceError(
                f"the topic {topic} needs {replication} replicas, and too few brokers are up; "
                "wait for them, or set service.replication"
            ) from None
        except _REFUSALS as error:
            settings = ", ".join(f"{key}={value}" for key, value in needed.items()) or "any settings"
            raise ServiceError(
                f"the broker refuses to create {topic}; create it yourself, with {settings}: {error}"
            ) from None

    def _ask_for(
        self,
        topic: str,
        partitions: int,
        replication: int,
        settings: Settings,
        *,
        validate_only: bool = False,
    ) -> None:
        configs = {key: str(value) for key, value in settings.items()}
        options = {"num_partitions": partitions, "replication_factor": replication, "configs": configs}
        self._admin.create_topics({topic: options}, validate_only=validate_only)

    def unguaranteed(self, roles: Sequence[str]) -> dict[str, list[str]]:
        """What does not hold under the settings that the topics have, and for which of them."""
        names = {self._dataset.topic(role): role for role in roles}
        settings, found = self.settings(list(names)), defaultdict(list)
        for described in self._admin.describe_topics(list(names)):
            topic = described["name"]
            replication = min((len(part["replica_nodes"]) for part in described["partitions"]), default=1)
            for shortfall in shortfalls(names[topic], settings[topic], replication):
                found[shortfall].append(topic)
        return found

    def settings(self, topics: list[str]) -> dict[str, dict[str, str]]:
        """For each, those that the broker shows."""
        resources = [ConfigResource(ConfigResourceType.TOPIC, topic) for topic in topics]
        found = self._admin.describe_configs(resources, config_filter="all")["topic"]
        return {
            topic: {
                key: str(entry["value"]) for key, entry in found[topic].items() if entry["value"] is not None
            }
            for topic in topics
        }

    def partitions(self, topic: str) -> int:
        """0 if there is no such topic."""
        return len(self._admin.describe_topics([topic])[0]["partitions"])

    def identities(self, topics: list[str]) -> dict[str, str]:
        """Of those that exist. It differs for one that was made anew, or is in another cluster."""
        described = self._admin.describe_topics(topics)
        return {topic["name"]: str(topic["topic_id"]) for topic in described if topic["partitions"]}

    def identity(self, topic: str) -> str:
        if (found := self.identities([topic]).get(topic)) is None:
            raise UnknownTopicOrPartitionError(topic)
        return found

    def grow(self, topic: str, partitions: int) -> None:
        if self.partitions(topic) < partitions:
            with suppress(InvalidPartitionsError):  # another worker has just done so
                self._admin.create_partitions({topic: partitions})

    def generations(self) -> dict[str, int]:
        """Each internal topic that exists, with its generation."""
        pattern = re.compile(
            rf"{re.escape(self._dataset.name)}\.(?:{'|'.join((*INTERNAL, SHADOW))})(?:-changelog)?(?:-(\d+))?"
        )
        return {
            topic: int(found[1] or 0)
            for topic in self._admin.list_topics()
            if (found := pattern.fullmatch(topic))
        }

    def delete(self, topics: list[str]) -> None:
        if topics:
            self._admin.delete_topics(topics)

    def workers(self) -> int:
        group = self._dataset.topic("workers")
        return len(self._admin.describe_groups([group])[group]["members"])

    def progress(self, partitions: list[tuple[str, int]]) -> list[tuple[int, int]]:
        """For each, the offset that its task has committed, and its end."""
        wanted, group = [TopicPartition(*where) for where in partitions], self._dataset.topic("progress")
        done = self._admin.list_group_offsets({group: wanted})[group]
        starts, ends = self._offsets(wanted)
        return [(max(starts[p].offset, done[p].offset if p in done else 0), ends[p].offset) for p in wanted]

    def extent(self, topic: str, partition: int = 0) -> tuple[int, int]:
        """A partition's first offset, and its end."""
        starts, ends = self._offsets([only := TopicPartition(topic, partition)])
        return starts[only].offset, ends[only].offset

    def _offsets(self, partitions: list[Any]) -> list[Any]:
        sides = (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        return [self._admin.list_partition_offsets(dict.fromkeys(partitions, side)) for side in sides]

    def trim(self, topic: str, partition: int, before: int) -> None:
        self._admin.delete_records({TopicPartition(topic, partition): before}, timeout_ms=5_000)

    def close(self) -> None:
        self._admin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
