"""The dataset's topics: created with the right settings, and refused with settings that would lose data."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.errors import InvalidPartitionsError, TopicAlreadyExistsError

from clustering.config.schema import Config, Service
from stream.broker.dataset import INTERNAL, Dataset, ServiceError
from stream.broker.security import check_access

DAY_MS = 86_400_000
TOMBSTONE_MS = DAY_MS
MAX_INTERNAL_BYTES = 32 << 20


class Spec(NamedTuple):
    required: dict[str, object]  # an existing topic that differs is refused
    initial: dict[str, object]  # only for a new one


_COMPACTED: dict[str, object] = {"cleanup.policy": "compact"}
_UNCOMPACTED: dict[str, object] = {"cleanup.policy": "delete"}
_LARGE: dict[str, object] = {"max.message.bytes": MAX_INTERNAL_BYTES}
# A deleted record's values are compacted away within a week, however quiet the topic.
_FORGETFUL: dict[str, object] = {"max.compaction.lag.ms": 7 * DAY_MS, "delete.retention.ms": TOMBSTONE_MS}
_CHANGELOG = Spec(_COMPACTED | _LARGE, _FORGETFUL | {"segment.bytes": 128 << 20})

SPECS = {
    "changes": Spec({}, _UNCOMPACTED | {"retention.ms": 7 * DAY_MS, "segment.ms": DAY_MS}),
    "memberships": Spec(_COMPACTED, _FORGETFUL),
    "entities": Spec(_COMPACTED, _FORGETFUL),
    "queries": Spec({}, _UNCOMPACTED | {"retention.ms": DAY_MS, "segment.ms": DAY_MS}),
    "answers": Spec({}, _UNCOMPACTED | {"retention.ms": DAY_MS, "segment.ms": DAY_MS}),
    "rejected": Spec(_UNCOMPACTED, {"retention.ms": 7 * DAY_MS, "segment.ms": DAY_MS}),
    "runs": Spec(_UNCOMPACTED, {"retention.ms": 400 * DAY_MS}),
    "config": Spec(_COMPACTED | _LARGE, {}),
    "tasks": Spec({}, _UNCOMPACTED),
    # A stage trims its inbox behind itself, so retention must never do so ahead of it.
    **dict.fromkeys(INTERNAL, Spec(_UNCOMPACTED | _LARGE | {"retention.ms": -1, "retention.bytes": -1}, {})),
    **{f"{role}-changelog": _CHANGELOG for role in ("changes", "queries", *INTERNAL)},
}


def inboxes(service: Service) -> dict[str, int]:
    """The internal inboxes, with the partitions that each must have."""
    if service.shards == service.repair_shards == 1:
        return {"log": 1}
    return {"log": 1, "match": service.shards, "route": 1, "repair": service.repair_shards}


def source_roles(config: Config) -> dict[str, str]:
    """The role by which each source with a topic of its own is known here, and the source's name."""
    return {f"source-{name}": name for name, source in sorted(config.sources.items()) if source.topic}


def all_roles(config: Config) -> list[str]:
    used = inboxes(config.service)
    ours = [
        role for role in SPECS if (inbox := role.removesuffix("-changelog")) in used or inbox not in INTERNAL
    ]
    return ours + [f"{role}-changelog" for role in source_roles(config)]


class Topics:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        check_access(dataset.brokers, dataset.kafka)
        with dataset.explaining():
            self._admin = KafkaAdminClient(**dataset.python_settings, request_timeout_ms=15_000)

    def ensure(self, service: Service, roles: Sequence[str]) -> None:
        """Create those that are missing, and check the rest."""
        exact = inboxes(service) | {"config": 1, "runs": 1}
        initial = exact | {"changes": service.partitions}
        with self._dataset.explaining():
            existing = set(self._admin.list_topics())
            replication = service.replication or min(3, len(self._admin.describe_cluster()["brokers"]))
            missing = {
                self._dataset.topic(role): {
                    "num_partitions": initial.get(role.removesuffix("-changelog"), 1),
                    "replication_factor": replication,
                    "configs": {key: str(value) for key, value in _settings(role, replication).items()},
                }
                for role in roles
                if self._dataset.topic(role) not in existing
            }
            for topic, settings in missing.items():
                with suppress(TopicAlreadyExistsError):  # another worker is starting too
                    self._admin.create_topics({topic: settings})
            self._admin.wait_for_topics(list(missing), timeout_ms=30_000)
            for role in roles:
                if self._dataset.topic(role) in existing:
                    self._check(self._dataset.topic(role), SPECS.get(role, _CHANGELOG), exact.get(role))

    def _check(self, topic: str, spec: Spec, partitions: int | None) -> None:
        if partitions and (count := self.partitions(topic)) != partitions:
            raise ServiceError(f"the topic {topic} has {count} partitions, and must have {partitions}")
        for key, wanted in spec.required.items():
            found = self.setting(topic, key)
            if found != str(wanted) and not (key == "max.message.bytes" and int(found) > MAX_INTERNAL_BYTES):
                raise ServiceError(
                    f"the topic {topic} has {key}={found}, which would lose data; set it to {wanted}"
                )

    def setting(self, topic: str, key: str) -> str:
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, {key: None})
        return str(
            self._admin.describe_configs([resource], config_filter="all")["topic"][topic][key]["value"]
        )

    def partitions(self, topic: str) -> int:
        """0 if there is no such topic."""
        return len(self._admin.describe_topics([topic])[0]["partitions"])

    def identity(self, topic: str) -> str:
        """Differs for a topic of the same name that was created again, or is in another cluster."""
        return str(self._admin.describe_topics([topic])[0]["topic_id"])

    def grow(self, topic: str, partitions: int) -> None:
        if self.partitions(topic) < partitions:
            with suppress(InvalidPartitionsError):  # another worker has just done so
                self._admin.create_partitions({topic: partitions})

    def generations(self) -> dict[str, int]:
        """Each internal topic that exists, with its generation."""
        pattern = re.compile(
            rf"{re.escape(self._dataset.name)}\.(?:{'|'.join(INTERNAL)})(?:-changelog)?(?:-(\d+))?"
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

    def extent(self, topic: str) -> tuple[int, int]:
        """The first offset of a topic with one partition, and its end."""
        starts, ends = self._offsets([only := TopicPartition(topic, 0)])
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


def _settings(role: str, replication: int) -> dict[str, object]:
    durable = {"min.insync.replicas": max(1, replication - 1), "unclean.leader.election.enable": "false"}
    spec = SPECS.get(role, _CHANGELOG)
    return durable | spec.initial | spec.required
