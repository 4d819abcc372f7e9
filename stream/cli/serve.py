"""`onefold serve`."""

import logging
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.learning.learn import learn
from onefold.clustering.records.changes import Change
from onefold.clustering.settings.stored import checked
from onefold.clustering.storage.store import Store
from onefold.stream.cli.findings import summary
from onefold.stream.cli.init import SourceTopics, topic_source
from onefold.stream.cli.options import Brokers, ConfigFile, Name, Overrides, State, base_config, dataset_of
from onefold.stream.kafka.dataset import DEFAULT_NAME, Dataset


class _Unrepeated(logging.Filter):
    """While a broker is away the Kafka clients complain many times a second. Twice a minute is enough."""

    def __init__(self) -> None:
        self._said: dict[tuple[str, str], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        kind = (record.name, str(record.msg)[:30])
        if record.name != "onefold" and record.created - self._said.get(kind, 0) < 30:
            return False
        self._said[kind] = record.created
        return True


def serve(
    config: ConfigFile = None,
    overrides: Overrides = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    topic: SourceTopics = None,
    http: Annotated[
        str,
        typer.Option(
            envvar="ONEFOLD_HTTP",
            metavar="HOST:PORT",
            help="Where to serve the console, lookups and metrics.",
        ),
    ] = "127.0.0.1:6066",
) -> None:
    """Run one worker. Start more for more capacity. With no --config, a new dataset learns its matching.

    With a --state that `onefold run` wrote, and no --brokers, it serves that store's console instead.
    """
    from onefold.stream.rebuild.migration import migrate
    from onefold.stream.web.access import Address
    from onefold.stream.web.standalone import serve_store
    from onefold.stream.worker import worker  # Faust is slow to import, and no other command needs it

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger().handlers[0].addFilter(_Unrepeated())
    logging.getLogger("onefold").setLevel(logging.INFO)
    logging.getLogger("onefold.kafka").setLevel(logging.WARNING)
    address = Address.parse(http, os.environ.get("ONEFOLD_TOKEN"))
    if state and not brokers and Store.exists(state):
        return serve_store(state, address)
    settings = base_config(config, overrides)

    dataset, topics = dataset_of(brokers, name, settings), topic or []

    def given(agreed: Config | None) -> Config | None:
        """A file with no fields, such as one with only [kafka], leaves the matching to the dataset."""
        if settings.fields and not topics:
            return checked(settings)
        if agreed is None:
            return None
        for wanted in (argument.rpartition("=")[2] for argument in topics):
            if wanted not in (
                dataset.topic("changes"),
                *(source.topic for source in agreed.sources.values()),
            ):
                raise InputError(
                    f"the dataset {name} does not read {wanted}; add it with `onefold rebuild --set "
                    f"sources.NAME.topic={wanted} --set sources.NAME.format=debezium`, or give another --name"
                )
        return checked(replace(agreed, kafka=settings.kafka), overrides or ())

    def first() -> Config:
        return _learned_from_topics(dataset, topics, settings) if topics else checked(settings)

    return worker.serve(dataset, given, first, migrate, state or Path("onefold-state"), address)


def _learned_from_topics(dataset: Dataset, arguments: list[str], settings: Config) -> Config:
    from onefold.stream.kafka.sampling import wait_for_rows

    inputs: list[Iterable[Change]] = []
    for argument in arguments:
        wait_for_rows(dataset, argument.rpartition("=")[2])
        settings, changes = topic_source(dataset, argument, settings)
        inputs.append(changes)
    if not settings.is_partial:
        return checked(settings)
    learned = learn(chain(*inputs), settings)
    logging.getLogger("onefold").info("%s", summary(learned))
    return learned.config
