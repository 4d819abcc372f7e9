"""`onefold rebuild` and `resume`."""

import logging
from collections.abc import Iterable
from typing import Annotated

import typer
from msgspec.structs import replace

from onefold.clustering import resolver as embedded
from onefold.clustering.config.schema import NO_FIELDS_YET, Blocking, Config
from onefold.clustering.differences import Rebuilt
from onefold.clustering.engine import Engine
from onefold.clustering.errors import InputError
from onefold.clustering.learning.guesses import without_guesses
from onefold.clustering.progress import progress
from onefold.clustering.rebuild import stored_changes
from onefold.clustering.records.changes import Change
from onefold.clustering.resolver import Resolver
from onefold.clustering.settings.load import load_config, read_config
from onefold.clustering.settings.stored import checked
from onefold.stream.cli.findings import summary
from onefold.stream.cli.init import Labels, learned_from
from onefold.stream.cli.options import (
    Brokers,
    ConfigFile,
    Name,
    Overrides,
    State,
    base_config,
    dataset_of,
    stderr,
)
from onefold.stream.cli.printing import counted
from onefold.stream.cli.safety import check_newest_by
from onefold.stream.kafka.dataset import DEFAULT_NAME


def rebuild(
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    labels: Labels = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing, and say what would change.")
    ] = False,
) -> None:
    """Resolve a store or a dataset again under a new configuration, and keep its entity ids.

    With neither --config nor --set, or with --labels, the model is learned again from the stored records.
    A dataset's workers may go on running.
    """
    total, given = 0, base_config(config, [key for key in overrides or () if key.startswith("kafka.")])
    if not given.fields:  # a file with only [kafka] says how to connect, not how to match
        config = None
    overrides = [key for key in overrides or () if not key.startswith("kafka.")]

    def choose(stored: Engine) -> Config:
        nonlocal total
        total = stored.ledger.count
        has_model = stored.config.fields != NO_FIELDS_YET
        settings = read_config(config or (stored.config if has_model else stored.given), overrides or ())
        if settings.is_partial and not total:
            return checked(settings)
        if labels or settings.changed_roles() or settings.is_partial or not (config or overrides):
            if not (config or settings.model or settings.is_partial):
                raise InputError(
                    "its matching was configured, not learned; give the new one with --config or --set"
                )
            base = settings if config else _to_learn_again(settings)
            learned = learned_from(stored_changes(stored), base, labels)
            stderr.print(summary(learned))
            settings = learned.config
        check_newest_by(settings)
        return load_config(settings)

    def track(changes: Iterable[Change]) -> Iterable[Change]:
        return progress(changes, "Rebuilding", total)

    if brokers:
        from onefold.stream.rebuild import rebuild as service  # it brings in all of the worker

        logging.basicConfig(format="%(message)s")
        logging.getLogger("onefold").setLevel(logging.INFO)
        logging.getLogger("onefold.kafka").setLevel(logging.CRITICAL)
        result = service.rebuild(dataset_of(brokers, name, given), choose, dry_run)
    elif state:
        with Resolver(state=state) as stored:
            settings = choose(stored.engine)
        result = embedded.rebuild(state, settings, track, dry_run=dry_run)
    else:
        raise InputError("give a store with --state, or a dataset with --brokers")
    typer.echo(_report(result, dry_run))


def _to_learn_again(settings: Config) -> Config:
    if settings.model and settings.model.origin:
        return without_guesses(settings)
    return replace(settings, blocking=Blocking(limit=settings.blocking.limit)) if settings.model else settings


def _report(result: Rebuilt, dry_run: bool) -> str:
    verb = "would change" if dry_run else "changed"
    held = f"{counted(result.records, 'record')} in {counted(result.entities, 'entity', 'entities')}"
    lines = [f"{held}; {result.moved:,} {verb} entity"]
    if result.moved:
        merges, splits = counted(result.merges, "merge"), counted(result.splits, "split")
        lines.append(f"{merges}, {splits} and {counted(result.moves, 'move')}, such as:")
        lines += [f"  {m.kind:5}  {m.before} -> {m.after}  {', '.join(m.records)}" for m in result.examples]
    return "\n".join([*lines, "This was a dry run: nothing was changed."] if dry_run else lines)


def resume(
    brokers: Brokers = None, name: Name = DEFAULT_NAME, config: ConfigFile = None, overrides: Overrides = None
) -> None:
    """Let a dataset go on after unread input was lost. Records, ids and judgements are kept."""
    from onefold.stream.rebuild import resume as service  # it brings in all of the worker

    losses = list(service.resume(dataset_of(brokers, name, base_config(config, overrides))))
    advice = "Start the workers, and send again the changes that were lost."
    typer.echo("\n".join([*losses, advice]) if losses else "No input is lost.")
