"""The configuration that a dataset's workers share: the first of the highest generation in its topic."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import msgspec
from kafka import KafkaProducer

from onefold.clustering.config.schema import Config, Input, Kafka, Service, Sla, Source
from onefold.clustering.settings.upgrade import upgraded
from onefold.clustering.storage.store import FORMAT
from onefold.stream.kafka import pieces
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.reader import Message, Reader
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Output

# Besides its "current" configuration, the topic has a model that a generation has "learned" since, the "next"
# generation while a rebuild has it catch up, and that rebuild's wish for a "pause" in the intake.
Subject: TypeAlias = Literal["current", "learned", "next", "pause"]


class Agreement(msgspec.Struct, omit_defaults=True):
    format: int
    generation: int
    config: dict[str, Any]
    subject: Subject = "current"
    until: float = 0  # of a pause

    def settings(self, kafka: Kafka) -> Config:
        return msgspec.convert(upgraded(self.config) | {"kafka": msgspec.to_builtins(kafka)}, Config)


class Agreements:
    """What the config topic says, as far as it has been heard."""

    def __init__(self) -> None:
        self._values: dict[bytes | None, bytes | None] = {}
        self._all: list[Agreement] = []

    @classmethod
    def of(cls, dataset: Dataset) -> "Agreements":
        agreements = cls()
        with Reader(dataset, dataset.topic("config"), 0, None) as reader:
            agreements.hear(message for batch in reader.until_end() for message in batch)
        return agreements

    def hear(self, messages: Iterable[Message]) -> None:
        self._values.update((message.key, message.value) for message in messages)
        found = []
        for key, value in self._values.items():
            if key and value and not key.startswith(pieces.PIECE):
                whole = pieces.joined(key, value, self._values.get) if pieces.is_head(value) else value
                with suppress(msgspec.DecodeError):  # a stray message
                    found.append(msgspec.json.decode(whole or b"", type=Agreement))
        self._all = found

    def find(self, subject: Subject, generation: int | None = None) -> Agreement | None:
        """That of this generation, or else of the highest."""
        found = (
            each for each in self._all if each.subject == subject and generation in (None, each.generation)
        )
        return max(found, key=lambda agreement: agreement.generation, default=None)


def begin_if_new(dataset: Dataset, first: Callable[[], Config]) -> None:
    """Of several workers that start together, the first to propose its configuration decides."""
    with Topics(dataset) as topics:
        if current(dataset) is None and not topics.generations():
            _propose(dataset, first())


def agree(dataset: Dataset, config: Config | None) -> tuple[Dataset, Config]:
    """The current generation, and the configuration to run with: this one, or with None the dataset's."""
    agreed = current(dataset)
    if agreed is None and config is not None:
        _propose(replace(dataset, generation=_generation_of_state(dataset)), config)
        agreed = current(dataset)
    if agreed is None:
        raise ServiceError(
            f"the dataset {dataset.name} has lost its configuration, so its worker needs --config"
        )
    if agreed.format > FORMAT:
        raise ServiceError(
            f"the dataset {dataset.name} has format {agreed.format} and this Onefold reads format {FORMAT}"
        )
    stored = agreed.settings(dataset.kafka)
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
    return Agreements.of(dataset).find("current")


def next_generation(dataset: Dataset, topics: Topics) -> int:
    """One that no worker can have a store of."""
    announced = Agreements.of(dataset).find("next")
    return (
        max(*topics.generations().values(), dataset.generation, announced.generation if announced else 0) + 1
    )


def announcement(
    dataset: Dataset, config: Config, subject: Subject = "current", until: float = 0
) -> list[Output]:
    """A current one is keyed by content, so that compaction never lets a second rival replace the first."""
    public = msgspec.to_builtins(msgspec.structs.replace(config, kafka=Kafka()))
    value = msgspec.json.encode(Agreement(FORMAT, dataset.generation, public, subject, until))
    key = hashlib.sha256(value).hexdigest() if subject == "current" else f"{subject} {dataset.generation}"
    return [Output(dataset.topic("config"), *part, 0) for part in pieces.cut(key.encode(), value)]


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
            for part in announcement(dataset, config):
                producer.send(part.topic, part.value, part.key).get(30)
        finally:
            producer.close()
