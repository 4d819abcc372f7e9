"""The options that commands share, each with its ONEFOLD_* variable."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TypeAlias

import typer
from rich.console import Console

from onefold.clustering.config.schema import Config
from onefold.clustering.settings.load import read_config
from onefold.stream.kafka.dataset import DEFAULT_BROKERS, Dataset

Files: TypeAlias = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, xlsx, Parquet or JSON Lines; - is standard input. SOURCE=FILE names a source.",
    ),
]
Out: TypeAlias = Annotated[
    Path | None, typer.Option("--out", "-o", dir_okay=False, help="The file to write; else standard output.")
]
ConfigFile: TypeAlias = Annotated[
    Path | None, typer.Option("--config", envvar="ONEFOLD_CONFIG", help="The TOML configuration.")
]
Overrides: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--set", envvar="ONEFOLD_SET", metavar="KEY=VALUE", help="Overrides one configuration key."),
]
State: TypeAlias = Annotated[
    Path | None, typer.Option(envvar="ONEFOLD_STATE", metavar="DIR", help="The folder of the store.")
]
Brokers: TypeAlias = Annotated[
    str | None,
    typer.Option(
        envvar="ONEFOLD_BROKERS", metavar="HOST:PORT", help="Kafka's brokers (default 127.0.0.1:9092)."
    ),
]
Name: TypeAlias = Annotated[
    str, typer.Option(envvar="ONEFOLD_NAME", metavar="DATASET", help="The prefix of the dataset's topics.")
]
IdColumn: TypeAlias = Annotated[
    str | None,
    typer.Option(envvar="ONEFOLD_ID_COLUMN", help="The column of ids; else `id`, or else the row number."),
]
SourceColumn: TypeAlias = Annotated[
    str | None,
    typer.Option(
        envvar="ONEFOLD_SOURCE_COLUMN", help="The column of sources; else SOURCE=FILE, or else `source`."
    ),
]
EntityColumn: TypeAlias = Annotated[
    str | None, typer.Option(help="The column of entity ids from an earlier system, which are then kept.")
]
Snapshot: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--snapshot", help="The files hold all of their sources; delete the records that they lack."
    ),
]
Force: TypeAlias = Annotated[
    bool, typer.Option("--force", help="Let a snapshot delete over half of a source.")
]
Confidence: TypeAlias = Annotated[
    bool, typer.Option("--confidence", help="Add the chance that each record belongs where it is.")
]
CleanSources: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--clean-sources", envvar="ONEFOLD_CLEAN_SOURCES", help="No source holds duplicates of its own."
    ),
]
AsJson: TypeAlias = Annotated[bool, typer.Option("--json", help="Print the whole answer as JSON.")]
By: TypeAlias = Annotated[str | None, typer.Option(envvar="ONEFOLD_BY", metavar="NAME", help="Who decides.")]
Timeout: TypeAlias = Annotated[
    float, typer.Option(envvar="ONEFOLD_TIMEOUT", min=0, help="Seconds to wait for the service.")
]

stderr = Console(stderr=True, markup=False, highlight=False, soft_wrap=True, emoji=False)


def now() -> datetime:
    return datetime.now(UTC)


def dataset_of(brokers: str | None, name: str, settings: Config) -> Dataset:
    return Dataset(brokers or DEFAULT_BROKERS, name, settings.kafka)


def base_config(
    source: Path | Config | None, overrides: list[str] | None, clean_sources: bool = False
) -> Config:
    """What the options set, which may be too little to match with."""
    implied = ["match.clean_sources=true"] if clean_sources else []
    return read_config(source or {}, [*(overrides or ()), *implied])
