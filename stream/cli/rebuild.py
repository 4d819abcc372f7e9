"""`onefold rebuild`."""

import typer
from msgspec.structs import replace

from clustering import rebuild as engine
from clustering.config.load import load_config, read_config
from clustering.config.schema import Blocking
from clustering.errors import InputError
from clustering.resolver import Resolver
from stream.cli.init import Labels, learned_from, verdict
from stream.cli.options import ConfigFile, Overrides, State, progress, stderr


def rebuild(
    state: State = None, config: ConfigFile = None, overrides: Overrides = None, labels: Labels = None
) -> None:
    """Resolve the stored records under a new configuration, and keep their entity ids.

    With neither --config nor --set, or with --labels, the model is learned again from the stored records.
    """
    if state is None:
        raise InputError("give the store's folder with --state")
    with Resolver(state=state) as stored:
        total = stored.record_count
        settings = read_config(config or stored.config, overrides or ())
        if labels or not (config or overrides):
            base = settings if config else replace(settings, blocking=Blocking(limit=settings.blocking.limit))
            learned = learned_from(engine.stored_changes(stored), base, labels)
            stderr.print(verdict(learned))
            settings = learned.config
    result = engine.rebuild(
        state, load_config(settings), lambda changes: progress(changes, "Rebuilding", total)
    )
    typer.echo(f"{result.records:,} records in {result.entities:,} entities; {result.moved:,} changed entity")
