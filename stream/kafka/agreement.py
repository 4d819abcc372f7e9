"""The configuration that a dataset's workers share: the first of the highest generation in its topic."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
from kafka import KafkaProducer

from onefold.clustering.config.schema import Config, Input, Kafka, Service, Sla, Source
from onefold.clustering.settings.upgrade import upgraded
from onefold.clustering.storage.store import FORMAT, Write
from onefold.stream.kafka import pieces
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.topics import Topics


class Agreement(msgspec.Struct):
    format: int
    generation: int
    config: dict[str, Any]


def agree(dataset: Dataset, config: Config | None) -> tuple[Dataset, Config]:
    """The current generation, and the configuration to run with: this one, or with None the dataset's."""
    agreed = current(dataset)
    if agreed is None and config is not None:
        _propose(replace(dataset, generation=_generation_of_state(dataset)), config)
        agreed = current(dataset)
    if agreed is None:
        raise ServiceError(
            f"the dataset {dataset.name} is new or has lost its configuration, so its worker needs --config"
        )
    if agreed.format > FORMAT:
        raise ServiceError(
            f"the dataset {dataset.name} has format {agreed.format} and this Onefold reads format {FORMAT}"
        )
    stored = msgspec.convert(upgraded(agreed.config) | {"kafka": msgspec.to_builtins(dataset.kafka)}, Config)
    if config and (stored.fingerprint() != config.fingerprint() or _shared(stored) != _shared(config)):
        ours, theirs = _shared(config), _shared(stored)
        differing = [key for key in ours | theirs if ours.get(key) != theirs.get(key)] or ["fields"]
        raise ServiceError(
            f"this worker's configuration differs from that of the dataset {dataset.name} in "
            f"[{'], ['.join(differing)}]; leave out --config to use the dataset's, "
            "or change the dataset's with `onefold rebuild`"
        )
    return replace(dataset, generation=agreed.generation), config or stored


def _generation_of_state(dataset: Dataset) -> int:
    """If only the config topic was deleted, the state is still there, and a new dataset must not hide it."""
    with Topics(dataset) as topics:
        found = set(topics.generations().values())
    if len(found) > 1 and current(dataset) is None:
        raise ServiceError(
            f"{dataset.topic('config')} is lost, and the topics are of the generations {sorted(found)}; "
            "delete those that an unfinished rebuild left, and start again"
        )
    return max(found, default=0)


def needs_migration(dataset: Dataset) -> bool:
    agreed = current(dataset)
    return agreed is not None and agreed.format < FORMAT


def current(dataset: Dataset) -> Agreement | None:
    with Reader(dataset, dataset.topic("config"), 0, None) as reader:
        messages = [message for batch in reader.until_end() for message in batch]
    values = {message.key: message.value for message in messages}
    agreements = []
    for _, key, value, *_ in messages:
        if key and value and not key.startswith(pieces.PIECE):
            whole = pieces.joined(key, value, values.get) if pieces.is_head(value) else value
            with suppress(msgspec.DecodeError):  # a stray message
                agreements.append(msgspec.json.decode(whole or b"", type=Agreement))
    return max(agreements, key=lambda agreement: agreement.generation, default=None)


def announcement(dataset: Dataset, config: Config) -> list[Write]:
    """Keyed by content, so that compaction never lets a rival that came second replace the first."""
    public = msgspec.to_builtins(msgspec.structs.replace(config, kafka=Kafka()))
    value = msgspec.json.encode(Agreement(FORMAT, dataset.generation, public))
    return pieces.cut(hashlib.sha256(value).hexdigest().encode(), value)


def _shared(config: Config) -> dict[str, Any]:
    """Those settings that must be the same in every worker."""
    edit = msgspec.structs.replace
    service = Service(shards=config.service.shards, repair_shards=config.service.repair_shards)
    sources = {name: edit(source, truncate="stop") for name, source in config.sources.items()}
    sources = {name: source for name, source in sources.items() if source != Source()}
    local = edit(
        config,
        service=service,
        sources=sources,
        input=Input(format=config.input.format),
        kafka=Kafka(),
        sla=Sla(),
    )
    shared: dict[str, Any] = msgspec.to_builtins(local)
    return {key: value for key, value in shared.items() if value}


def _propose(dataset: Dataset, config: Config) -> None:
    with dataset.explaining():
        producer = KafkaProducer(**dataset.python_settings)
        try:
            for key, value in announcement(dataset, config):
                producer.send(dataset.topic("config"), value, key).get(30)
        finally:
            producer.close()
