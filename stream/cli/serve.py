"""`onefold serve`."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from onefold.clustering.config.schema import Config
from onefold.clustering.settings.load import load_config
from onefold.clustering.storage.store import Store
from onefold.stream.cli.options import Brokers, ConfigFile, Name, Overrides, State, base_config, dataset_of
from onefold.stream.kafka.dataset import DEFAULT_NAME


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
    http: Annotated[
        str,
        typer.Option(
            envvar="ONEFOLD_HTTP",
            metavar="HOST:PORT",
            help="Where to serve the console, lookups and metrics.",
        ),
    ] = "127.0.0.1:6066",
) -> None:
    """Run one worker. Start more for more capacity.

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

    def given(agreed: Config | None) -> Config | None:
        """A file with no fields, such as one with only [kafka], leaves the matching to the dataset."""
        if settings.fields:
            return load_config(settings)
        return agreed and load_config(replace(agreed, kafka=settings.kafka), overrides or ())

    return worker.serve(
        dataset_of(brokers, name, settings), given, migrate, state or Path("onefold-state"), address
    )
