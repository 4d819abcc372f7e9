"""Counts the entities by size, and draws a sample of them, in one pass over the memberships."""

import heapq
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables

LARGEST = 10
MEMBERS = 200  # of one entity, that are looked at
_WORK = 12_000  # of the sample, in which a record counts once for each of up to so many of its entity:
_MATES = 10


class Census(NamedTuple):
    sizes: Counter[int]  # how many entities have each
    largest: dict[str, int]  # by id, the largest first
    sample: dict[str, list[str]]  # by id, its first members
    sample_sizes: dict[str, int]
    share: float  # of all entities, that is in the sample


def take_census(memberships: Iterable[tuple[str, str]]) -> Census:
    """The sample has the entities whose ids hash lowest."""
    sample: dict[str, list[str]] = {}
    draws: list[tuple[float, str]] = []  # a heap, with the highest on top
    share, work = 1.0, 0
    with Store() as scratch:
        counts = scratch.table(Tables.SCRATCH, str, int)
        for record, id in paced(memberships, [scratch]):
            counts.put(id, size := (counts.find(id) or 0) + 1)
            if size == 1 and (draw := _draw(id)) < share:
                sample[id] = []
                heapq.heappush(draws, (-draw, id))
            if id in sample and size <= MEMBERS:
                sample[id].append(record)
                work += _work(size) - _work(size - 1)
                while work > _WORK:
                    highest, dropped = heapq.heappop(draws)
                    share, work = -highest, work - _work(len(sample.pop(dropped)))
        sizes = Counter[int]()
        largest: list[tuple[int, str]] = []
        for id, size in counts.scan():
            sizes[size] += 1
            (heapq.heappush if len(largest) < LARGEST else heapq.heappushpop)(largest, (size, id))
        in_order = {id: size for size, id in sorted(largest, reverse=True)}
        return Census(sizes, in_order, sample, {id: counts[id] for id in sample}, share)


def _draw(id: str) -> float:
    return int.from_bytes(blake2b(id.encode(), digest_size=6).digest()) / 2**48


def _work(members: int) -> int:
    return members * min(members, _MATES)
