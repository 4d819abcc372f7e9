"""`onefold run`."""

import time
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import typer

from onefold.clustering.audit.auditing import headlines
from onefold.clustering.config.schema import NO_FIELDS_YET, Config
from onefold.clustering.errors import InputError
from onefold.clustering.progress import progress
from onefold.clustering.records.changes import Upsert
from onefold.clustering.records.columns import column_key, columns_of
from onefold.clustering.resolver import Resolver
from onefold.clustering.settings.load import load_config
from onefold.clustering.storage.store import Store
from onefold.stream.cli.findings import summary
from onefold.stream.cli.init import Labels, learned_from
from onefold.stream.cli.options import (
    CleanSources,
    Confidence,
    ConfigFile,
    EntityColumn,
    Files,
    Force,
    IdColumn,
    Out,
    Overrides,
    Snapshot,
    SourceColumn,
    State,
    base_config,
    now,
    stderr,
)
from onefold.stream.cli.printing import counted
from onefold.stream.cli.safety import check_newest_by, check_output, check_row_numbers
from onefold.stream.files.inputs import Inputs, Survey
from onefold.stream.files.memberships import replacing, write_confidences, write_memberships
from onefold.stream.files.snapshots import deletes_for


def run(
    files: Files,
    out: Out = None,
    config: ConfigFile = None,
    overrides: Overrides = None,
    state: State = None,
    id_column: IdColumn = None,
    source_column: SourceColumn = None,
    clean_sources: CleanSources = False,
    labels: Labels = None,
    entity_column: EntityColumn = None,
    snapshot: Snapshot = False,
    force: Force = False,
    confidence: Confidence = False,
) -> None:
    """Resolve files in this process, with no broker. With no --config, learn from them first."""
    began = time.perf_counter()
    earlier = None
    if config is None and state and Store.exists(state):
        with Resolver(state=state) as resolver:
            earlier = resolver.config
    settings = base_config(config or earlier, overrides, clean_sources)
    inputs = Inputs(files, id_column, settings, source_column, entity_column)
    check_output(
        out,
        config,
        labels,
        Path("/dev/stdin") if "-" in files else None,
        *(file.path for file in inputs.files),
    )
    survey = inputs.survey()
    if survey.numbered and state:
        _check_row_numbers(inputs, state)
    if labels and earlier:
        raise InputError("the store has its model; to learn from labels, run `onefold rebuild --labels`")
    is_new = not (state and Store.exists(state))
    if not survey.changes and state and is_new and not labels:
        stderr.print("There is no record to learn from yet. The store learns as they come.")
    elif labels or (not earlier and (not config or (settings.is_partial and is_new))):
        learned = learned_from(inputs, settings, labels)
        stderr.print(summary(learned))
        if learned.unused:
            stderr.print(f"Not used as evidence: {', '.join(learned.unused)}. `onefold init` says why.")
        inputs.config = settings = learned.config
    if not settings.is_partial and settings.fields != NO_FIELDS_YET:
        _check_columns(load_config(settings), survey, is_new)
    check_newest_by(settings)
    if survey.replaced:
        stderr.print(
            f"{survey.replaced:,} rows replace rows of an earlier file that have the same id. "
            "If they are other records, name each file's source: crm=a.csv shop=b.csv"
        )
    with replacing(out) as file, Resolver(settings, state, now=now) as resolver, ExitStack() as held:
        stored = (record for record, _ in resolver.memberships())
        gone, deletes = held.enter_context(deletes_for(inputs, stored, force)) if snapshot else (0, iter(()))
        resolver.load(progress(chain(inputs, deletes), "Resolving", survey.changes + gone))
        if confidence:
            write_confidences(file, resolver.confidences())
        else:
            write_memberships(file, resolver.memberships())
        lines = [f"{counted(gone, 'record')} deleted, which the snapshot lacks"] if snapshot else []
        lines += [_totals(resolver, time.perf_counter() - began), *headlines(resolver)]
    typer.echo("\n".join(lines), err=out is None)


def _check_row_numbers(inputs: Inputs, state: Path) -> None:
    if not Store.exists(state):
        stderr.print(
            "The rows have no column `id`, so they are numbered. To update them later, give --id-column."
        )
        return
    with Resolver(state=state) as stored:

        def would_replace(row: Upsert) -> bool:
            entry = stored.engine.ledger.find(f"{row.source}:{row.id}")
            stored.engine.store.trim()
            return entry is not None and entry.fields != row.fields

        check_row_numbers(inputs, inputs.numbered(), would_replace)


def _check_columns(config: Config, survey: Survey, is_new: bool) -> None:
    """A store with a model takes other columns as drift, so that a rebuild can learn them."""
    columns = zip(*(columns_of(config, source) for source in (None, *config.sources)), strict=True)
    absent = [
        name
        for name, wanted in zip(config.fields, columns, strict=True)
        if survey.columns
        and all(map(survey.columns.isdisjoint, [*wanted, map(column_key, config.fields[name].within)]))
    ]
    if len(absent) == len(config.fields) and (is_new or not config.model):
        raise InputError(f"the input has none of the configured fields: {', '.join(absent)}")
    if absent:
        stderr.print(f"The input has no column for these fields, which count as missing: {', '.join(absent)}")


def _totals(resolver: Resolver, seconds: float) -> str:
    tally, records, entities = resolver.tally, resolver.record_count, resolver.entity_count
    return (
        f"{counted(records, 'record')} in {counted(entities, 'entity', 'entities')}\n"
        f"{counted(tally.changes, 'change')} ({tally.ignored:,} ignored) in {seconds:.1f} s: "
        f"{counted(tally.comparisons, 'comparison')}, {counted(tally.merges, 'merge')}, "
        f"{counted(tally.splits, 'split')}, {counted(tally.moves, 'move')}"
    )
