"""The match step: finds a vertex's candidates, scores them, and yields its edges."""

from collections.abc import Iterable
from itertools import chain

from clustering.blocking.bulk.plan import BulkPlan
from clustering.blocking.index import BlockIndex
from clustering.blocking.keys import KeyMaker
from clustering.config.schema import Config
from clustering.matching.overflow import Overflow
from clustering.matching.scorer import Scorer
from clustering.steps import Found, Profile, Step, Tally
from clustering.storage.store import Store, Write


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
        self.profiles = store.table(b"p", int, Profile)
        self.index = BlockIndex(store, self._keys, config.blocking.limit, self.profiles.__getitem__)
        self._overflow = Overflow(config, scorer, store, self._keys, self.index, self.profiles, tally)
        self.plan: BulkPlan | None = None  # while set, it gives the candidates

    def prefetch(self, keys: Iterable[list[str]]) -> None:
        """Read ahead the blocks and the candidates of some records, given by their keys."""
        self.profiles.prefetch(self.index.prefetch(list(chain.from_iterable(keys))))

    def match(self, step: Step) -> Found:
        leaves = step.vacated or (step.old == step.new and step.profile)
        if step.old is not None and leaves and self._holds(step.old):
            for key in self._remove(step.old):
                self._overflow.forget(key)
        if step.new is None or step.profile is None:
            return Found()
        profiles, overflow, source = self.profiles, self._overflow, step.profile.clean_source
        if held := self._holds(step.new):
            profiles.put(step.new, step.profile)
            met, divided, overflowed = self.index.add(step.new, step.keys)
        else:
            met, divided, overflowed = self.index.probe(step.new, step.profile, step.keys)
        revised = [group for block in overflowed.items() if (group := overflow.examine(*block))]
        if self.plan:
            met = self.plan.add(step.new, step.profile)
        if divided:
            met = (met | overflow.recent(divided)) - {step.new}
            profiles.prefetch(met)
        candidates = sorted(met if source is None else (v for v in met if profiles[v].clean_source != source))
        edges = {}
        if candidates:
            self._tally.comparisons += len(candidates)
            profile = overflow.without_shared(step.profile, divided)
            scored = self._scorer.edges(profile, list(map(profiles.__getitem__, candidates)))
            edges = {candidates[index]: score for index, score in scored}
        if held:
            overflow.follow(step.new, divided, edges)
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
        if self.plan:
            self.plan.remove(vertex, profile)
        self.profiles.remove(vertex)
        return mended
