"""A bounded, seeded sample of the live records, which does not depend on their order."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from onefold.clustering.learning import constants
from onefold.clustering.records.changes import Change, Delete, Judge, Upsert


class Sample(NamedTuple):
    records: dict[str, Upsert]  # by name, in a random order but for the rare ones, which come first
    population: int  # estimated, once it is past what a sample can hold
    judged: dict[tuple[str, str], bool]  # whether each judged pair is the same


class _Lowest(dict[str, tuple[float, Upsert]]):
    """By name, at least so many of the records whose draws are lowest, and those that are `wanted`."""

    def __init__(self, size: int, wanted: Collection[str] = ()) -> None:
        self._size, self._wanted, self.cut = size, wanted, 1.0

    def offer(self, name: str, draw: float, record: Upsert) -> None:
        if draw < self.cut or name in self._wanted:
            self[name] = (draw, record)
            if len(self) > 1.5 * self._size + len(self._wanted):
                self.cut = heapq.nsmallest(self._size + 1, (draw for draw, _ in self.values()))[-1]
                for other in [
                    n for n, (draw, _) in self.items() if draw >= self.cut and n not in self._wanted
                ]:
                    del self[other]

    def in_order(self) -> list[str]:
        return sorted(self, key=lambda name: self[name][0])


class _Headers:
    """Some records of each source and header, however rare."""

    def __init__(self) -> None:
        self._lowest: dict[tuple[str, ...], _Lowest] = {}
        self._home: dict[str, _Lowest] = {}

    def offer(self, name: str, draw: float, record: Upsert) -> None:
        self.drop(name)
        lowest = self._lowest.get(header := (record.source, *record.fields))
        if lowest is None and len(self._lowest) < constants.MOST_HEADERS:
            lowest = self._lowest[header] = _Lowest(constants.ROWS_OF_A_RARE_COLUMN)
        if lowest is not None and draw < lowest.cut:
            lowest.offer(name, draw, record)
            self._home[name] = lowest

    def drop(self, name: str) -> None:
        if name in self._home:
            self._home.pop(name).pop(name, None)

    def rare_among(self, records: dict[str, Upsert]) -> dict[str, Upsert]:
        """More records for the sources and columns that these have few of."""
        enough, more = constants.ROWS_OF_A_RARE_COLUMN, dict[str, Upsert]()
        counts = Counter((record.source, column) for record in records.values() for column in record.fields)
        for (source, *header), lowest in sorted(self._lowest.items()):
            lacking = enough - min((counts[source, column] for column in header), default=enough)
            fresh = (name for name in lowest.in_order() if name not in records)
            for name in islice(fresh, max(0, min(lacking, constants.MOST_RARE_ROWS - len(more)))):
                more[name] = lowest[name][1]
                counts.update((source, column) for column in header)
        return more


def take_sample(changes: Iterable[Change], seed: int = 0, wanted: Collection[str] = ()) -> Sample:
    """Keeps the records whose names hash lowest, those that are `wanted` or judged, and some rare ones."""
    largest = constants.LARGEST_SAMPLE
    wanted, judged = set(wanted), dict[tuple[str, str], bool | None]()
    kept, headers = _Lowest(largest, wanted), _Headers()
    for change in changes:
        if isinstance(change, Judge):
            judge = change.checked()
            judged |= dict.fromkeys(judge.pairs(), None if judge.verdict == "clear" else judge.is_same)
            wanted.update(judge.records)
        elif isinstance(change, Upsert | Delete):
            name = f"{change.source}:{change.id}"
            digest = blake2b(f"{seed} {name}".encode(errors="replace"), digest_size=6).digest()
            draw = int.from_bytes(digest) / 2**48
            if isinstance(change, Delete):
                kept.pop(name, None)
                headers.drop(name)
            elif change.keep is not True:
                kept.offer(name, draw, change)
                headers.offer(name, draw, change)
    ordered = kept.in_order()
    if len(ordered) > largest:
        population = round(largest / kept[ordered[largest]][0])
    else:
        population = round(len(ordered) / kept.cut)
    size = min(
        largest, max(constants.SMALLEST_SAMPLE, round(constants.SAMPLE_FOR_EACH_ROOT * math.sqrt(population)))
    )
    chosen = [name for at, name in enumerate(ordered) if at < size or name in wanted]
    same = {pair: is_same for pair, is_same in judged.items() if is_same is not None}
    rare = headers.rare_among({name: kept[name][1] for name in chosen[: constants.ROWS_TO_RECOGNISE]})
    return Sample(rare | {name: kept[name][1] for name in chosen}, population, same)
