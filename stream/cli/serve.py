"""`onefold serve`."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from stream.broker.dataset import DEFAULT_BROKERS, DEFAULT_NAME, Dataset
from stream.cli.options import Brokers, ConfigFile, Name, Overrides, State, configuration


def serve(
    config: ConfigFile = None,
    overrides: Overrides = None,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    http: Annotated[
        str,
        typer.Option(envvar="ONEFOLD_HTTP", metavar="HOST:PORT", help="Where to serve metrics and lookups."),
    ] = "127.0.0.1:6066",
) -> None:
    """Run one worker. Start more for more capacity."""
    from stream.pipeline import worker  # Faust is slow to import, and no other command needs it
    from stream.web.access import Address

    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("onefold").setLevel(logging.INFO)
    worker.serve(
        Dataset(brokers or DEFAULT_BROKERS, name),
        configuration(config, overrides),
        state or Path("onefold-state"),
        Address.parse(http, os.environ.get("ONEFOLD_TOKEN")),
    )
