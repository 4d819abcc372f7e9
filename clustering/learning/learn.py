"""From records to a whole configuration."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from clustering.config.load import Settings, load_config, read_config
from clustering.config.schema import Blocking, Config, Source
from clustering.errors import InputError
from clustering.garbage import uncollected
from clustering.learning.blocking import choose_blocking
from clustering.learning.columns import choose_fields
from clustering.learning.em import default_fit, fit
from clustering.learning.households import household_veto
from clustering.learning.sample import Sample, take_sample
from clustering.learning.seed import Plateau, find_plateau
from clustering.learning.sources import map_columns
from clustering.learning.study import Study
from clustering.matching.fellegi_sunter import THRESHOLD
from clustering.records.changes import Change


class Learned(NamedTuple):
    config: Config
    columns: dict[str, str]  # why each column is, or is not, a field
    sampled: int
    matches: int  # pairs of the sample
    plateau: Plateau | None  # what learning began from; None if it found no duplicates
    blocked: float | None  # the share of those matches that the chosen keys bring together


@uncollected()
def learn(
    changes: Iterable[Change],
    base: Settings | None = None,
    labels: Mapping[tuple[str, str], bool] | None = None,
    seed: int = 0,
) -> Learned:
    """Learn from a sample of the records. What `base` sets is kept: fields, weights, vetoes and keys.

    `labels` says of some pairs of record names whether they are the same, as do judgements among the changes.
    """
    labels = labels or {}
    wanted = {name for pair in labels for name in pair}
    sample = take_sample(changes, seed, wanted)
    unknown = wanted - sample.records.keys()
    if unknown and len(unknown) >= len(wanted) / 2:  # a few may have been deleted since
        raise InputError(f"{len(unknown)} labelled records are not in the input, such as {min(unknown)}")
    labels = {
        pair: same for pair, same in {**sample.judged, **labels}.items() if sample.records.keys() >= {*pair}
    }
    config, reasons = _with_fields(read_config(base or {}), sample)
    load_config(
        replace(
            config, model=None, blocking=Blocking(), match=replace(config.match, threshold=None, floor=None)
        )
    )
    if config.match.clean_sources and len({record.source for record in sample.records.values()}) < 2:
        raise InputError(
            "with clean sources, the records of one source never match, and the input has only one; "
            "give it a source column, or name each file's source: crm=a.csv shop=b.csv"
        )
    study = Study(config, sample, labels, seed)
    if not config.model and not config.match.veto and (veto := household_veto(study, config)):
        config = replace(config, match=replace(config.match, veto=[veto]))
    study.apply_vetoes(config)
    plateau = find_plateau(study, config)
    if plateau is None and (study.judged > 0).sum() >= 3:
        plateau = Plateau(1.0, 1.0, study.group(study.judged - 0.5, 0.15))
    model, matches = fit(study, config, plateau) if plateau else default_fit(study, config)
    blocking, blocked = choose_blocking(study, config, matches)
    match = replace(config.match, threshold=config.match.threshold or THRESHOLD)
    config = load_config(replace(config, model=model, blocking=blocking, match=match))
    return Learned(config, reasons, len(sample.records), int(matches.sum()), plateau, blocked)


def _with_fields(base: Config, sample: Sample) -> tuple[Config, dict[str, str]]:
    """A base with no model may set only some fields; the rest are then inferred around them."""
    records = list(sample.records.values())
    if not records:
        raise InputError("the input has no records to learn from")
    if base.model:
        return base, dict.fromkeys(base.fields, "as configured")
    mapping = map_columns(records)
    for source, settings in base.sources.items():
        if settings.columns:
            mapping[source] = {
                column: name for name, columns in settings.columns.items() for column in columns
            }
    rows = [
        {mapping.get(r.source, {}).get(name, name): raw for name, raw in r.fields.items()} for r in records
    ]
    fields, reasons = choose_fields(rows, sample.population, base.fields)
    if not fields:
        raise InputError("the input has no column to match on: each is empty, or only numbers the rows")
    sources = dict(base.sources)
    for source, columns in mapping.items():
        settings = sources.get(source, Source())
        found = {name: [column] for column, name in columns.items() if name in fields}
        sources[source] = replace(settings, columns=settings.columns or found)
    return replace(base, fields=fields, sources=sources), reasons
