"""From records to a whole configuration."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from onefold.clustering.config.model import MAX_SOURCES, Origin
from onefold.clustering.config.schema import Blocking, Config
from onefold.clustering.errors import InputError
from onefold.clustering.garbage import uncollected
from onefold.clustering.learning import constants
from onefold.clustering.learning.blocking import choose_blocking
from onefold.clustering.learning.columns import choose_fields
from onefold.clustering.learning.findings import Findings, findings_of
from onefold.clustering.learning.guesses import guesses_in
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.sample import Sample, take_sample
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.matching.learned import THRESHOLD
from onefold.clustering.records.changes import MAX_FIELDS, Change
from onefold.clustering.records.columns import column_key, columns_of
from onefold.clustering.settings.load import Settings, load_config, read_config
from onefold.clustering.settings.upgrade import without_old_guesses


class Learned(NamedTuple):
    config: Config
    columns: dict[str, str]  # why each column is, or is not, a field
    findings: Findings
    unused: list[str]  # the columns that are no evidence


@uncollected
def learn(
    changes: Iterable[Change],
    base: Settings | None = None,
    labels: Mapping[tuple[str, str], bool] | None = None,
    seed: int = 0,
) -> Learned:
    """Learn from a sample of the records. What `base` sets is kept: kinds, roles, weights, rules and keys.

    `labels` says of some pairs of record names whether they are the same, as do judgements among the changes.
    """
    labels = given_labels = labels or {}
    wanted = {name for pair in labels for name in pair}
    sample = take_sample(changes, seed, wanted)
    unknown = wanted - sample.records.keys()
    if unknown and len(unknown) >= len(wanted) / 2:  # a few may have been deleted since
        raise InputError(f"{len(unknown)} labelled records are not in the input, such as {min(unknown)}")
    labels = {
        pair: same for pair, same in {**sample.judged, **labels}.items() if sample.records.keys() >= {*pair}
    }
    records, config = list(sample.records.values()), without_old_guesses(read_config(base or {}))
    given = config
    if not records:
        raise InputError("the input has no records to learn from")
    if config.model and all(field.role for field in config.fields.values()):
        reasons = dict.fromkeys(config.fields, "as configured")
    else:
        config, reasons = choose_fields(config, records, sample.population)
    unscored = replace(config.match, threshold=None, floor=None)
    load_config(replace(config, model=None, blocking=Blocking(), match=unscored))  # to find mistakes early
    if config.match.clean_sources and len({record.source for record in records}) < 2:
        raise InputError(
            "with clean sources, the records of one source never match, and the input has only one; "
            "give it a source column, or name each file's source: crm=a.csv shop=b.csv"
        )
    training = TrainingSet(config, sample, labels, seed)
    mixture = Mixture(training)
    config = replace(config, model=(model := mixture.fit()))
    blocking = choose_blocking(training, config, mixture, seed)
    match = replace(config.match, threshold=config.match.threshold or THRESHOLD)
    config, findings = replace(config, blocking=blocking, match=match), findings_of(training, mixture)
    is_final = sample.population >= constants.ENOUGH_RECORDS
    origin = Origin(
        records=max(1, sample.population),
        sources=_sources(sample),
        columns=_columns(sample),
        guesses=guesses_in(config, given),
        labels=[] if is_final else [(*pair, same) for pair, same in given_labels.items()],
        missed=round(findings.missed, 4),
    )
    config = load_config(replace(config, model=replace(model, origin=origin)))
    return Learned(config, reasons, findings, _unused(config, reasons))


def _sources(sample: Sample) -> dict[str, int]:
    counts = Counter(sorted(record.source for record in sample.records.values()))
    scale = sample.population / len(sample.records)
    return {source: round(count * scale) for source, count in counts.most_common(MAX_SOURCES)}


def _columns(sample: Sample) -> list[str]:
    headers = {tuple(record.fields) for record in sample.records.values()}
    return sorted({column_key(name) for header in headers for name in header})[:MAX_FIELDS]


def _unused(config: Config, columns: Iterable[str]) -> list[str]:
    read = [column_key(name) for field in config.fields.values() for name in field.within]
    for source in (None, *config.sources):
        fields = zip(config.fields.values(), columns_of(config, source), strict=True)
        read += [key for field, keys in fields if field.is_evidence for key in keys]
    return [name for name in columns if column_key(name) not in read and name not in config.fields]
