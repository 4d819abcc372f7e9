"""Puts an audit together."""

from collections import Counter
from itertools import pairwise

from onefold.clustering.audit.census import Census, take_census
from onefold.clustering.audit.estimate import Estimate, estimate
from onefold.clustering.audit.report import EXAMPLES, Audit, Doubtful, Large, SizeBand
from onefold.clustering.audit.source import Source, all_examined
from onefold.clustering.audit.values import look_at_values
from onefold.clustering.records.drift import ADVICE, Drift

_SIZES = (1, 2, 3, 4, 6, 11, 101, 1_001, 2**63)  # where each band starts
_POOR, _SEVERAL = 0.97, 5  # with so many related pairs found, a lower precision comes before all else
_MORE = "`onefold audit` says more, and `onefold review` lists the doubtful pairs."


def headlines(source: Source) -> list[str]:
    """The audit's first lines, which need only a sample of the records; and where to go on."""
    census = take_census(source.memberships())
    lines = _headlines(census, estimate(source, census), source.drift())
    return [*lines, _MORE][:3] if census.largest else lines


def audit(source: Source) -> Audit:
    census = take_census(source.memberships())
    found, drift = estimate(source, census), source.drift()
    doubts = {item.entities[0]: item for item in reversed(source.review(EXAMPLES))}
    values = look_at_values(source.config, all_examined(source, with_values=True), {*census.largest, *doubts})
    return Audit(
        headlines=_headlines(census, found, drift),
        estimated=found.estimated,
        records=sum(size * count for size, count in census.sizes.items()),
        entities=census.sizes.total(),
        drift=drift,
        sizes=_bands(census.sizes),
        scores=found.scores,
        largest=[Large(id, size, values.labels.get(id, "")) for id, size in census.largest.items()],
        doubtful=[
            Doubtful(id, values.labels.get(id, ""), item.kind, item.records)
            for id, item in sorted(doubts.items(), key=lambda both: -both[1].worth)
        ],
        related=found.related[:EXAMPLES],
        conflicting_entities=values.conflicting,
        conflicts=values.conflicts,
        split_identifiers=values.split,
        splits=values.splits,
        shared=values.shared,
    )


def _bands(sizes: Counter[int]) -> list[SizeBand]:
    largest = max(sizes, default=0)
    return [
        SizeBand(
            least, min(end - 1, largest), sum(count for size, count in sizes.items() if least <= size < end)
        )
        for least, end in pairwise(_SIZES)
        if least <= largest
    ]


def _headlines(census: Census, found: Estimate, drift: list[Drift]) -> list[str]:
    if not census.largest:
        return ["There are no records."]
    estimated, (id, size) = found.estimated, next(iter(census.largest.items()))
    lines = [f"The largest entity, {id}, has {size:,} record{'s' * (size > 1)}."]
    if drift:
        more = f", and {len(drift) - 1} more such" if len(drift) > 1 else ""
        lines.insert(0, f"{drift[0]} ({drift[0].records:,} records){more}. {ADVICE}")
    if estimated.precision is None:
        return [
            "Precision and recall cannot be estimated: no model can be learned from these columns.",
            *lines,
        ]
    by = "its own model" if estimated.model == "own" else "a second model, learned without your settings"
    precision, recall = (
        int(100 * (share or 0) + 1e-6) / 100 for share in (estimated.precision, estimated.recall)
    )
    quality = f"Estimated precision {precision:.2f} and recall {recall:.2f}, by {by}."
    count = f"{estimated.overmerged:,} of {census.sizes.total():,} entities"
    if len(found.related) >= min(_SEVERAL, estimated.overmerged or 1) and estimated.precision < _POOR:
        ((relation, _),) = Counter(each.relation for each in found.related).most_common(1)
        example = next(each for each in found.related if each.relation == relation)
        warning = (
            f"Related records are being merged, as of one family: about {count} seem to hold records that "
            f"are not the same, such as {' and '.join(example.records)} ({relation})."
        )
        return [warning, quality, *lines][:3]
    if estimated.overmerged:
        lines.insert(-1, f"About {count} may hold records that are not the same.")
    return [quality, *lines][:3]
