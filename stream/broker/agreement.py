"""The configuration that all of a dataset's workers share. The first one written to its topic holds."""

import hashlib
from typing import Any

import msgspec
from kafka import KafkaProducer

from clustering.config.schema import Config, Service
from clustering.storage.store import FORMAT
from stream.broker.dataset import Dataset, ServiceError
from stream.broker.reader import Reader
from stream.broker.topics import MAX_INTERNAL_BYTES


class Agreement(msgspec.Struct):
    format: int
    config: dict[str, Any]


def agree(dataset: Dataset, config: Config | None) -> Config:
    """The configuration to run with: the worker's own if the dataset's is the same, or else the dataset's."""
    shared = (
        None if config is None else msgspec.to_builtins(msgspec.structs.replace(config, service=Service()))
    )
    agreed = _first(dataset)
    if agreed is None and shared is not None:
        _propose(dataset, Agreement(FORMAT, shared))
        agreed = _first(dataset)
    if agreed is None:
        raise ServiceError(f"the dataset {dataset.name} is new, so its first worker needs --config")
    if agreed.format != FORMAT:
        raise ServiceError(
            f"the dataset {dataset.name} has format {agreed.format} and this Onefold reads format {FORMAT}"
        )
    stored = msgspec.convert(agreed.config, Config)
    if config is None or shared is None:
        return stored
    if stored.fingerprint() != config.fingerprint() or stored.repair != config.repair:
        differing = [key for key in {**shared, **agreed.config} if shared.get(key) != agreed.config.get(key)]
        raise ServiceError(
            f"this worker's configuration differs from that of the dataset {dataset.name} in "
            f"[{'], ['.join(differing or ['fields'])}]; leave out --config to use the dataset's, "
            "or choose another --name"
        )
    return config


def _first(dataset: Dataset) -> Agreement | None:
    with Reader(dataset, dataset.topic("config"), 0, None) as reader:
        for messages in reader.until_end():
            return msgspec.json.decode(messages[0].value or b"", type=Agreement)
    return None


def _propose(dataset: Dataset, agreement: Agreement) -> None:
    value = msgspec.json.encode(agreement)
    with dataset.explaining():
        producer = KafkaProducer(**dataset.python_settings, max_request_size=MAX_INTERNAL_BYTES)
        try:
            # Keyed by content, so that compaction never lets a rival that came second replace the first.
            producer.send(dataset.topic("config"), value, hashlib.sha256(value).hexdigest().encode()).get(30)
        finally:
            producer.close()
