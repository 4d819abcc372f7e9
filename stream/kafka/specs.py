"""What each of a dataset's topics is for, and so which settings it must have, and which it should."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from onefold.clustering.config.schema import Config, Service
from onefold.stream.kafka.dataset import INTERNAL, SHADOW
from onefold.stream.kafka.pieces import MESSAGE_BYTES

Settings: TypeAlias = dict[str, object]

DAY_MS = 86_400_000
TOMBSTONE_MS = DAY_MS


class Spec(NamedTuple):
    needed: Settings  # without these it would lose data
    wanted: Settings  # a new topic gets those that the broker allows


_COMPACTED: Settings = {"cleanup.policy": "compact"}
_UNCOMPACTED: Settings = {"cleanup.policy": "delete"}
_FOR_EVER: Settings = {"retention.ms": -1, "retention.bytes": -1}
_ROOMY: Settings = {"max.message.bytes": 1_048_588}  # Kafka's default, in case the broker's is less
# A deleted record's values are compacted away within a week.
_FORGETFUL: Settings = _ROOMY | {"max.compaction.lag.ms": 7 * DAY_MS, "delete.retention.ms": TOMBSTONE_MS}
_CHANGELOG = Spec(_COMPACTED, _FORGETFUL | {"segment.bytes": 128 << 20, "compression.type": "lz4"})


def _for_days(days: int) -> Settings:
    return _UNCOMPACTED | {"retention.ms": days * DAY_MS, "segment.ms": DAY_MS}


_SPECS = {
    "changes": Spec({}, _for_days(7)),
    "memberships": Spec(_COMPACTED, _FORGETFUL),
    "entities": Spec(_COMPACTED, _FORGETFUL),
    "events": Spec(_UNCOMPACTED, _ROOMY | {"retention.ms": 400 * DAY_MS, "retention.bytes": -1}),
    "queries": Spec({}, _for_days(1)),
    "answers": Spec({}, _ROOMY | _for_days(1)),
    "rejected": Spec(_UNCOMPACTED, _ROOMY | _for_days(7)),
    "runs": Spec(_UNCOMPACTED, {"retention.ms": 400 * DAY_MS}),
    "config": Spec(_COMPACTED, _ROOMY),
    "tasks": Spec({}, _UNCOMPACTED),
    # A stage trims its inbox behind itself, so retention must never do so ahead of it.
    **dict.fromkeys((*INTERNAL, SHADOW), Spec(_UNCOMPACTED | _FOR_EVER, _ROOMY | {"segment.ms": 600_000})),
    **{f"{role}-changelog": _CHANGELOG for role in ("changes", "queries", *INTERNAL)},
}


def spec_of(role: str, replication: int = 1) -> Spec:
    durable = {"min.insync.replicas": max(1, replication - 1), "unclean.leader.election.enable": "false"}
    spec = _SPECS.get(role, _CHANGELOG)
    return Spec(spec.needed, durable | spec.wanted)


def dangers(role: str, found: Mapping[str, str]) -> Iterator[tuple[str, object]]:
    """The settings of a topic that would lose data, each with its right value. A broker may hide some."""
    spec = spec_of(role)
    keeps_all = all(found.get(key) == str(value) for key, value in _FOR_EVER.items())
    for key, value in spec.needed.items():
        if found.get(key, str(value)) != str(value) and not (value == "compact" and keeps_all):
            yield key, value
    if (
        "max.message.bytes" in spec.wanted
        and int(found.get("max.message.bytes", MESSAGE_BYTES)) < MESSAGE_BYTES
    ):
        yield "max.message.bytes", spec.wanted["max.message.bytes"]


def shortfalls(role: str, found: Mapping[str, str], replication: int) -> Iterator[str]:
    """What is not guaranteed, under a topic's settings."""
    spec = spec_of(role, replication)
    for key in ("max.compaction.lag.ms", "segment.ms"):
        if key in spec.wanted and not 0 < int(found.get(key, 0)) <= int(str(spec.wanted[key])):
            yield f"deleted values may stay in the broker's files for longer than is documented ({key})"
    if spec.needed == _COMPACTED and "compact" not in found.get("cleanup.policy", "compact"):
        yield "deleted values stay, and the topic grows, for ever (cleanup.policy)"
    if replication > 2 and found.get("min.insync.replicas") == "1":
        yield "a committed change can be lost with one broker (min.insync.replicas)"
    if replication > 1 and found.get("unclean.leader.election.enable") == "true":
        yield "a committed change can be lost with one broker (unclean.leader.election.enable)"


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
        role
        for role in _SPECS
        if (inbox := role.removesuffix("-changelog")) in used or inbox not in (*INTERNAL, SHADOW)
    ]
    return ours + [f"{role}-changelog" for role in source_roles(config)]
