"""From records to a whole configuration."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from onefold.clustering.config.schema import Blocking, Config
from onefold.clustering.errors import InputError
from onefold.clustering.garbage import uncollected
from onefold.clustering.learning.blocking import choose_blocking
from onefold.clustering.learning.columns import choose_fields
from onefold.clustering.learning.findings import Findings, findings_of
from onefold.clustering.learning.mixture import Mixture
from onefold.clustering.learning.sample import take_sample
from onefold.clustering.learning.training import TrainingSet
from onefold.clustering.matching.learned import THRESHOLD
from onefold.clustering.records.changes import Change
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
    labels = labels or {}
    wanted = {name for pair in labels for name in pair}
    sample = take_sample(changes, seed, wanted)
    unknown = wanted - sample.records.keys()
    if unknown and len(unknown) >= len(wanted) / 2:  # a few may have been deleted since
        raise InputError(f"{len(unknown)} labelled records are not in the input, such as {min(unknown)}")
    labels = {
        pair: same for pair, same in {**sample.judged, **labels}.items() if sample.records.keys() >= {*pair}
    }
    records, config = list(sample.records.values()), without_old_guesses(read_config(base or {}))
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
    config = replace(config, model=mixture.fit())
    blocking = choose_blocking(training, config, mixture, seed)
    match = replace(config.match, threshold=config.match.threshold or THRESHOLD)
    config = load_config(replace(config, blocking=blocking, match=match))
    return Learned(config, reasons, findings_of(training, mixture), _unused(config, reasons))


def _unused(config: Config, columns: Iterable[str]) -> list[str]:
    read = [column_key(name) for field in config.fields.values() for name in field.within]
    for source in (None, *config.sources):
        fields = zip(config.fields.values(), columns_of(config, source), strict=True)
        read += [key for field, keys in fields if field.is_evidence for key in keys]
    return [name for name in columns if column_key(name) not in read and name not in config.fields]


def is_partial(config: Config) -> bool:
    """Whether it leaves matching to be learned. A role asks for that, since a weighted mean has none."""
    return not config.model and (not config.fields or any(field.role for field in config.fields.values()))
