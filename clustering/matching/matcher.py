"""The match step: finds a vertex's candidates, scores them, and yields its edges."""

from collections.abc import Iterable
from itertools import chain

from onefold.clustering.blocking.bulk.candidates import BulkCandidates
from onefold.clustering.blocking.index import BlockIndex
from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.matching.overflow import Overflow
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.steps import Found, Profile, Step, Tally, add_edges
from onefold.clustering.storage.store import Store, Write
from onefold.clustering.storage.tables import Tables


def shard_of(vertex: int, shards: int) -> int:
    return (vertex * 0x9E3779B1 >> 16) % shards


class Matcher:
    """One of several shards holds only its own vertices, and compares every new vertex with those. So each
    pair is compared once, where the older of the two lives (the placement that Santos 2008 found best)."""

    def __init__(
        self, config: Config, scorer: Scorer, store: Store, tally: Tally, shard: int = 0, shards: int = 1
    ) -> None:
        self._shard, self._shards = shard, shards
        self._scorer = scorer
        self._tally = tally
        self._keys = KeyMaker(config)
        self.profiles = store.table(Tables.PROFILES, int, Profile)
        self.index = BlockIndex(store, self._keys, config.blocking.limit, self.profiles.__getitem__)
        self._overflow = Overflow(config, scorer, store, self._keys, self.index, self.profiles, tally)
        self.bulk: BulkCandidates | None = None  # while set, it gives the candidates

    def prefetch(self, keys: Iterable[list[str]]) -> None:
        """Read ahead the blocks and the candidates of some records, given by their keys."""
        self.profiles.prefetch(self.index.prefetch(list(chain.from_iterable(keys))))

    def match(self, step: Step) -> Found:
        if step.retired and self._holds(step.retired):
            for key in self._remove(step.retired):
                self._overflow.forget(key)
        if step.new is None or step.profile is None:
            return Found()
        profiles, overflow = self.profiles, self._overflow
        number = step.number if step.profile.stands_for else step.new
        if held := self._holds(number):
            profiles.put(number, step.profile)
            met, divided, overflowed = self.index.add(number, step.keys)
        else:
            met, divided, overflowed = self.index.probe(number, step.profile, step.keys)
        revised = [group for block in overflowed.items() if (group := overflow.examine(*block))]
        if self.bulk:
            met = self.bulk.add(number, step.profile)
        if divided:
            met = (met | overflow.recent(divided)) - {number}
            profiles.prefetch(met)
        if sources := set(step.profile.clean_sources):
            met = {other for other in met if sources.isdisjoint(profiles[other].clean_sources)}
        candidates = sorted(met)
        others = list(map(profiles.__getitem__, candidates))
        self._tally.comparisons += len(others)
        scored = self._scorer.edges(overflow.without_shared(step.profile, divided), others) if others else []
        edges = {candidates[index]: score for index, score in scored}
        if held and divided:
            overflow.follow(number, divided, edges)
        if any(others[index].stands_for for index, _ in scored):
            edges = add_edges({}, ((others[i].stands_for or candidates[i], score) for i, score in scored))
            edges.pop(step.new, None)
        return Found(edges, revised)

    def adopt(self, vertex: int, profile: Profile) -> None:
        """Hold a vertex whose edges are already known."""
        self.profiles.put(vertex, profile)
        for block in self.index.add(vertex, self._keys(profile)).overflowed.items():
            self._overflow.examine(*block)

    def _holds(self, vertex: int) -> bool:
        return shard_of(vertex, self._shards) == self._shard

    def reindex(self, writes: Iterable[Write]) -> None:
        """Bring the block index in line with writes that were made to another copy of the store."""
        for key, value in writes:
            if key.startswith(self.profiles.prefix):
                if self.profiles.find(vertex := self.profiles.key_of(key)):
                    self._remove(vertex)
                if value is not None:
                    _, profile = self.profiles.decode(key, value)
                    self.profiles.put(vertex, profile)
                    self.index.add(vertex, self._keys(profile))

    def _remove(self, vertex: int) -> list[str]:
        """Returns the keys whose blocks are whole again."""
        profile = self.profiles[vertex]
        mended = self.index.remove(vertex, self._keys(profile))
        if self.bulk:
            self.bulk.remove(vertex, profile)
        self.profiles.remove(vertex)
        return mended
