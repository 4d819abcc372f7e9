"""The match step: finds each new vertex's candidates, scores them, and gives its edges."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import current_thread, main_thread
from typing import Any

from onefold.clustering.blocking.bulk.candidates import BulkCandidates
from onefold.clustering.blocking.candidates import MENDED, OVERFLOWED, Arrival
from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.edges import NO_EDGE
from onefold.clustering.kernels.arrays import Array, Int16, Int64, Text, array_of, joined, rows_from, zeros
from onefold.clustering.kernels.marking import entry
from onefold.clustering.matching.holdings import Holdings, Met
from onefold.clustering.matching.overflow import Overflow
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.steps import Found, Profile, Step, Tally
from onefold.clustering.storage.store import Store
from onefold.clustering.values.packing import Pair

_NOTHING = Found()
_PIECE = 1_024  # pairs, whose outcomes stay in the processor's cache


def shard_of(vertex: int, shards: int) -> int:
    return (vertex * 0x9E3779B1 >> 16) % shards


class Matcher:
    """One of several shards holds only its own vertices, and compares every new vertex with those. So each
    pair is compared once, where the older of the two lives (the placement that Santos 2008 found best)."""

    def __init__(
        self, config: Config, scorer: Scorer, store: Store, tally: Tally, shard: int = 0, shards: int = 1
    ) -> None:
        self._shard, self._shards = shard, shards
        self._config, self._scorer, self._tally = config, scorer, tally
        self._packed = zeros(Int64, 0)
        self.keys = KeyMaker(config, scorer.layout)
        self.holdings = Holdings.of(config, self.keys, scorer.layout, store)
        self.profiles = self.holdings.profiles
        self._overflow = Overflow(config, scorer, self.keys, self.holdings, tally)
        self.bulk: BulkCandidates | None = None  # while set, it gives the candidates

    def match(self, steps: Sequence[Step], *, compares: bool = True) -> list[Found]:
        """The same as one by one. Unless it `compares`, it only keeps the profiles and the index."""
        if self.bulk and len(steps) > 1:
            return [self.match([step])[0] for step in steps]
        busy = [step for step in steps if step.profile or step.retired]
        if not busy:
            return [_NOTHING] * len(steps)
        self.holdings.changing()
        units, arrivals = self._arrivals(busy)
        found: list[Found] = []
        for met in self.holdings.take(units, arrivals, compares=compares):
            taken = busy[met.first : met.first + len(met.ends)]
            self._store(taken)
            if met.notes or self.bulk:
                start = met.ends[-2] if len(taken) > 1 else 0
                found += self._score(units, taken[:-1], met.ends[:-1], met.pairs[:start])
                found.append(self._attend(taken[-1], units, met, met.pairs[start:]))
            else:
                found += self._score(units, taken, met.ends, met.pairs)
        if any(step.retired for step in busy):
            self.holdings.release(arrivals)
        if len(busy) == len(steps):
            return found
        remaining = iter(found)
        return [next(remaining) if step.profile or step.retired else _NOTHING for step in steps]

    def adopt(self, profiles: Sequence[tuple[int, Profile]]) -> None:
        """Hold profiles whose edges are already known."""
        self.holdings.changing()
        for met in self.holdings.take(*self.holdings.arrivals_of(profiles), compares=False):
            taken = profiles[met.first : met.first + len(met.ends)]
            for number, profile in taken:
                self.profiles.put(number, profile)
            for kind, key, rule in met.notes:
                if kind == OVERFLOWED:
                    self._overflow.examine(key, rule, taken[-1][0])

    def _holds(self, number: int) -> bool:
        return self._shards == 1 or shard_of(number, self._shards) == self._shard

    def _arrivals(self, steps: list[Step]) -> tuple[Text, Any]:
        numbers: list[int] = []
        parts, end, holds = [], 0, self._holds
        for step in steps:
            start, number, is_held = end, 0, False
            if step.profile:
                parts.append(step.packed or self.holdings.pack([step.profile])[0])
                end, number = start + len(parts[-1]) // 2, _number_of(step)
                is_held = holds(number)
            retired = step.retired if step.retired and holds(step.retired) else 0
            numbers += (step.number, retired, start, end, number, step.new or 0, is_held, 0, 0)
        return joined(Int16, parts), rows_from(Arrival, numbers)

    def _store(self, steps: list[Step]) -> None:
        profiles, holds = self.profiles, self._holds
        for step in steps:
            if step.retired and holds(step.retired):
                if self.bulk:
                    self.bulk.remove(step.retired, profiles[step.retired])
                profiles.remove(step.retired)
            if step.profile and holds(number := _number_of(step)):
                profiles.put(number, step.profile)

    def _score(self, units: Text, steps: list[Step], ends: Array[Int64], pairs: Any) -> list[Found]:
        """`ends` says where each step's pairs end."""
        if not len(pairs):
            return [Found(b"") if step.profile else _NOTHING for step in steps]
        self._tally.comparisons += len(pairs)
        if len(pairs) <= _PIECE:
            self._scorer.find_edges(units, self.holdings.index.units, pairs)
        else:
            self._score_in_pieces(units, pairs)
        if len(self._packed) < 2 * len(pairs):
            self._packed = zeros(Int64, 4 * len(pairs))
        cuts, packed = _pack_edges(pairs, ends, self._packed), self._packed.data
        return [
            Found(packed[cuts[at] : cuts[at + 1]].tobytes()) if step.profile else _NOTHING
            for at, step in enumerate(steps)
        ]

    def _score_in_pieces(self, units: Text, pairs: Any) -> None:
        held, starts = self.holdings.index.units, iter(range(0, len(pairs), _PIECE))

        def work(scorer: Scorer) -> None:
            for start in starts:
                scorer.find_edges(units, held, pairs[start : start + _PIECE])

        # A program that runs us on a thread, as a worker does, has other uses for its cores.
        if current_thread() is not main_thread():
            return work(self._scorer)
        with ThreadPoolExecutor(1) as thread:
            helping = thread.submit(work, self._second_scorer)
            work(self._scorer)
            return helping.result()

    @cached_property
    def _second_scorer(self) -> Scorer:
        return make_scorer(self._config)

    def _attend(self, step: Step, units: Text, met: Met, pairs: Any) -> Found:
        """For a step that has to do with an overflowing block, or that takes its candidates from the bulk."""
        overflow, number, revised = self._overflow, _number_of(step), []
        for kind, key, rule in met.notes:
            if kind == MENDED:
                overflow.forget(key)
            elif kind == OVERFLOWED and (group := overflow.examine(key, rule, number)):
                revised.append(group)
        if step.profile is None:
            return _NOTHING
        watched = [key for kind, key, _ in met.notes if kind != MENDED and overflow.is_watched(key)]
        if watched or self.bulk:
            numbers = self.bulk.add(number, step.profile) if self.bulk else set(pairs["profile"].tolist())
            numbers = (numbers | overflow.recent(watched)) - {number}
            if sources := set(step.profile.clean_sources):
                numbers = {
                    other for other in numbers if sources.isdisjoint(self.profiles[other].clean_sources)
                }
            pairs = self.holdings.pairs_with(list(numbers))
            units = joined(Int16, self.holdings.pack([overflow.without_shared(step.profile)]))
        (found,) = self._score(units, [step], array_of(Int64, [len(pairs)]), pairs)
        if watched and self._holds(number):
            overflow.follow(number, watched, pairs)
        return Found(found.edges, revised)


@entry
def _pack_edges(pairs: Array[Pair], ends: Array[Int64], packed: Array[Int64]) -> list[int]:
    """Those of the pairs that have one. Returns where the edges of each stretch of pairs start and end."""
    cuts, first, count = [0], 0, 0
    for end in ends:
        for pair in pairs[first:end]:
            if pair.edge != NO_EDGE:
                packed[count], packed[count + 1] = pair.vertex, pair.edge
                count += 2
        cuts.append(count)
        first = end
    return cuts


def _number_of(step: Step) -> int:
    """That of its new profile."""
    return step.number if step.profile and step.profile.stands_for else step.new or 0
