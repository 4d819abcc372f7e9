"""The match step: finds a vertex's candidates, scores them, and yields its edges."""

from collections.abc import Iterable

from clustering.blocking.index import BlockIndex
from clustering.blocking.keys import KeyMaker
from clustering.config.schema import Config
from clustering.matching.scorer import Scorer
from clustering.steps import Edges, Profile, Step, Tally
from clustering.storage.store import Store, Write


class Matcher:
    def __init__(self, config: Config, scorer: Scorer, store: Store, tally: Tally) -> None:
        self._scorer = scorer
        self._tally = tally
        self._keys = KeyMaker(config)
        self._profiles = store.table(b"p", int, Profile)
        self.index = BlockIndex(store, self._keys, config.blocking.limit, lambda v: self._profiles[v].values)

    def match(self, step: Step) -> Edges | None:
        """All the edges of the step's new vertex, or None if they are as before."""
        if step.old is not None and (step.vacated or (step.old == step.new and step.profile)):
            self._remove(step.old)
        if step.new is None or step.profile is None:
            return None
        profiles, source = self._profiles, step.profile.clean_source
        profiles.put(step.new, step.profile)
        met = self.index.add(step.new, step.keys)
        profiles.prefetch(met)
        candidates = sorted(met if source is None else (v for v in met if profiles[v].clean_source != source))
        if not candidates:
            return {}
        self._tally.comparisons += len(candidates)
        scored = self._scorer.edges(step.profile, [profiles[vertex] for vertex in candidates])
        return {candidates[index]: score for index, score in scored}

    def reindex(self, writes: Iterable[Write]) -> None:
        """Bring the block index in line with writes that were made to another copy of the store."""
        for key, value in writes:
            if key.startswith(self._profiles.prefix):
                if self._profiles.find(vertex := self._profiles.key_of(key)):
                    self._remove(vertex)
                if value is not None:
                    _, profile = self._profiles.decode(key, value)
                    self._profiles.put(vertex, profile)
                    self.index.add(vertex, self._keys(profile.values))

    def _remove(self, vertex: int) -> None:
        self.index.remove(vertex, self._keys(self._profiles[vertex].values))
        self._profiles.remove(vertex)
