"""How near a clustering is to the truth: by pairs, and by the measures of Nascimento (2017), 6.1."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from math import comb
from typing import NamedTuple, TypeVar

from onefold.clustering.errors import InputError

R = TypeVar("R")


class Quality(NamedTuple):
    precision: float
    recall: float  # which is also the thesis's CRc (Eq. 6.2)
    f1: float
    cpr: float  # the mean precision of the clusters of two or more records (Eq. 6.1)
    pcpr: float  # CPr, penalised by the ratio of the numbers of clusters
    wcpr: float  # CPr, weighted by the clusters' sizes (Eq. 6.3)
    thesis_f: float  # the harmonic mean of CPr and CRc


def harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


def measure(found: Mapping[R, Hashable], truth: Mapping[R, Hashable]) -> Quality:
    """Compare two maps from record to entity. With no pair to get wrong or to miss, a measure is 1."""
    if found.keys() != truth.keys():
        missing, unknown = truth.keys() - found.keys(), found.keys() - truth.keys()
        raise InputError(
            f"the result lacks {len(missing)} records of the truth and has {len(unknown)} that the truth "
            f"lacks, such as {min(map(str, missing | unknown))}"
        )
    clusters: defaultdict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for record, entity in found.items():
        clusters[entity][truth[record]] += 1
    true_sizes = Counter(truth.values()).values()
    groups = [
        (size, sum(comb(count, 2) for count in parts.values()))
        for parts in clusters.values()
        if (size := parts.total()) > 1
    ]
    right = sum(hits for _, hits in groups)
    precision = _ratio(right, sum(comb(size, 2) for size, _ in groups))
    recall = _ratio(right, sum(comb(size, 2) for size in true_sizes))
    cpr = _ratio(sum(hits / comb(size, 2) for size, hits in groups), len(groups))
    wcpr = _ratio(sum(size * hits / comb(size, 2) for size, hits in groups), sum(size for size, _ in groups))
    pcpr = cpr * _ratio(*sorted((len(clusters), len(true_sizes))))
    return Quality(
        precision, recall, harmonic_mean(precision, recall), cpr, pcpr, wcpr, harmonic_mean(cpr, recall)
    )


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 1.0
