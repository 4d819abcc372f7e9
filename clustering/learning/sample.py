"""A bounded, seeded sample of the live records, which does not depend on their order."""

import heapq
import math
from collections.abc import Collection, Iterable
from hashlib import blake2b
from typing import NamedTuple

from onefold.clustering.learning import constants
from onefold.clustering.records.changes import Change, Delete, Judge, Upsert, checked_judge


class Sample(NamedTuple):
    records: dict[str, Upsert]  # by name, in a random order
    population: int  # estimated, once it is past what a sample can hold
    judged: dict[tuple[str, str], bool]  # whether each judged pair is the same


def take_sample(changes: Iterable[Change], seed: int = 0, wanted: Collection[str] = ()) -> Sample:
    """Keeps the records whose names hash lowest, and those that are `wanted` or judged."""
    largest = constants.LARGEST_SAMPLE
    wanted, judged = set(wanted), {}
    kept: dict[str, tuple[float, Upsert]] = {}
    cut = 1.0
    for change in changes:
        if isinstance(change, Judge):
            pair = checked_judge(change.records, change.verdict).records
            judged[pair] = change.verdict
            wanted.update(pair)
        elif isinstance(change, Upsert | Delete):
            name = f"{change.source}:{change.id}"
            digest = blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=6).digest()
            draw = int.from_bytes(digest) / 2**48
            if isinstance(change, Delete):
                kept.pop(name, None)
            elif change.keep is not True and (draw < cut or name in wanted):
                kept[name] = (draw, change)
                if len(kept) > 1.5 * largest + len(wanted):
                    cut = heapq.nsmallest(largest + 1, (draw for draw, _ in kept.values()))[-1]
                    kept = {name: row for name, row in kept.items() if row[0] < cut or name in wanted}
    ordered = sorted(kept, key=lambda name: kept[name][0])
    if len(ordered) > largest:
        population = round(largest / kept[ordered[largest]][0])
    else:
        population = round(len(ordered) / cut)
    size = min(
        largest, max(constants.SMALLEST_SAMPLE, round(constants.SAMPLE_FOR_EACH_ROOT * math.sqrt(population)))
    )
    chosen = [name for at, name in enumerate(ordered) if at < size or name in wanted]
    same = {pair: verdict == "same" for pair, verdict in judged.items() if verdict != "clear"}
    return Sample({name: kept[name][1] for name in chosen}, population, same)
