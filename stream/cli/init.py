"""`onefold init`, and the learning that other commands share."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated, TypeAlias

import typer
from msgspec.structs import replace

from onefold.clustering.config.save import config_toml, model_json
from onefold.clustering.config.schema import Config, Source
from onefold.clustering.errors import InputError
from onefold.clustering.learning.learn import Learned, learn
from onefold.clustering.records.changes import Change
from onefold.stream.cli.findings import report
from onefold.stream.cli.options import (
    Brokers,
    CleanSources,
    ConfigFile,
    EntityColumn,
    IdColumn,
    Name,
    Overrides,
    SourceColumn,
    base_config,
    dataset_of,
    stderr,
)
from onefold.stream.cli.safety import check_output
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.labels import read_labels
from onefold.stream.files.memberships import replacing
from onefold.stream.kafka.dataset import DEFAULT_NAME, Dataset

Labels: TypeAlias = Annotated[
    Path | None, typer.Option(help="A table of known pairs, with the columns left, right and verdict.")
]


SourceTopics: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(metavar="[SOURCE=]TOPIC", help="Learn from a topic, and name it as a source."),
]


def learned_from(changes: Iterable[Change], base: Config, labels: Path | None, seed: int = 0) -> Learned:
    with stderr.status("Learning"):
        return learn(changes, base, read_labels(labels) if labels else None, seed)


def init(
    out: Annotated[Path, typer.Option("--out", "-o", dir_okay=False, help="The configuration to write.")],
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="As for `run`.")] = None,
    topic: SourceTopics = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    labels: Labels = None,
    clean_sources: CleanSources = False,
    id_column: IdColumn = None,
    source_column: SourceColumn = None,
    entity_column: EntityColumn = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the sample.")] = 0,
) -> None:
    """Learn a configuration and a model from a sample of files or topics."""
    if out.exists() and not (config and config.exists() and out.samefile(config)):
        raise InputError(
            f"{out} exists; remove it, or pass it as --config too, to learn again and keep its settings"
        )
    model_file = out.with_suffix(".model.json")
    if not files and not topic:
        raise InputError("give a file, or a topic with --topic")
    base = base_config(config, overrides, clean_sources)
    tables = Inputs(files or (), id_column, base, source_column, entity_column)
    check_output(model_file, None, labels, *(file.path for file in tables.files))
    inputs: list[Iterable[Change]] = [tables]
    for argument in topic or ():
        base, changes = topic_source(dataset_of(brokers, name, base), argument, base)
        inputs.append(changes)
    with replacing(out) as toml, replacing(model_file) as model:
        learned = learned_from(chain(*inputs), base, labels, seed)
        model.write(model_json(learned.config))
        toml.write(config_toml(learned.config, model_file.name, learned.columns))
    typer.echo(f"{report(learned)}\n\nWrote {out} and {model_file}")


def topic_source(dataset: Dataset, argument: str, base: Config) -> tuple[Config, Iterable[Change]]:
    """The configuration with the topic as a source, by default named as its table is."""
    from onefold.stream.kafka.sampling import changes_in, format_of

    source, _, topic = argument.rpartition("=")
    if topic == dataset.topic("changes"):
        return base, changes_in(dataset, topic, base, None)
    known = [name for name, settings in base.sources.items() if settings.topic == topic]
    source = source or next(iter(known), topic.rpartition(".")[2])
    settings = base.sources.get(source, Source())
    if settings.topic not in (None, topic):
        raise InputError(f"two topics would be the source {source}; name them, as in --topic crm={topic}")
    format = settings.format or (
        format_of(dataset, topic, base) if base.input.format == "native" else base.input.format
    )
    base = replace(base, sources=base.sources | {source: replace(settings, topic=topic, format=format)})
    return base, changes_in(dataset, topic, base, source)
