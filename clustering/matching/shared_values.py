"""Finds values that should point to one entity and prove to be shared by many, such as an office's phone."""

from clustering.blocking.index import BlockIndex
from clustering.blocking.keys import KeyMaker
from clustering.config.schema import Config
from clustering.matching.scorer import Scorer
from clustering.records.kinds import ITEM_BREAK
from clustering.steps import Edges, Profile, Tally
from clustering.storage.store import Store
from clustering.storage.table import Table

_POINTING = ("phone", "email", "address", "code")
_SHORTEST = 6  # a shorter code is expected to be common, and is weighed accordingly
_PROBES = 4


class SharedValues:
    """When a value's own block overflows, its holders are scored without it. If most then do not match,
    it counts as missing for as long as the block is over the limit."""

    def __init__(
        self,
        config: Config,
        scorer: Scorer,
        store: Store,
        keys: KeyMaker,
        index: BlockIndex,
        profiles: Table[int, Profile],
        tally: Tally,
    ) -> None:
        self._watched = {i for i, field in enumerate(config.fields.values()) if field.kind in _POINTING}
        self._scorer = scorer
        self._keys = keys
        self._index = index
        self._profiles = profiles
        self._tally = tally
        self._shared = store.table(b"s", str, bool)

    def watched(self, keys: list[str]) -> list[str]:
        values = zip(keys, map(self._keys.value_of, keys), strict=True)
        return [key for key, v in values if v and v[0] in self._watched and len(v[1]) >= _SHORTEST]

    def examine(self, watched: list[str]) -> list[dict[int, Edges]]:
        """Call it before a vertex with these keys is indexed. Returns the edges that are revised."""
        revised = []
        for key in watched:
            if members := self._index.full(key):
                members.sort()
                self._shared.put(key, True)
                profiles = [self._profiles[vertex] for vertex in members]
                profiles = [self.without_shared(p, self.watched(self._keys(p))) for p in profiles]
                if self._are_one_entity(profiles):
                    self._shared.remove(key)
                else:
                    revised.append(self._rescore(members, profiles))
        return revised

    def without_shared(self, profile: Profile, watched: list[str]) -> Profile:
        shared = {self._keys.value_of(key) for key in watched if self._is_shared(key)}
        if not shared:
            return profile
        values = tuple(
            ITEM_BREAK.join(item for item in value.split(ITEM_BREAK) if (index, item) not in shared)
            for index, value in enumerate(profile.values)
        )
        return Profile(values, profile.clean_source, self._scorer.vectors([values])[0])

    def forget(self, watched: list[str]) -> None:
        """Call it after a vertex with these keys has left the index."""
        for key in watched:
            if self._index.full(key) and self._shared.find(key):
                self._shared.remove(key)

    def _is_shared(self, key: str) -> bool:
        return bool((self._index.is_divided(key) or self._index.full(key)) and self._shared.find(key))

    def _are_one_entity(self, profiles: list[Profile]) -> bool:
        probes = profiles[:: max(1, len(profiles) // _PROBES)]
        self._tally.comparisons += len(probes) * len(profiles)
        matches = sum(
            score is not None and self._scorer.affinity(score, 0) > 0
            for probe in probes
            for index, score in self._scorer.edges(probe, profiles)
            if profiles[index] is not probe
        )
        return matches > len(probes) * (len(profiles) - 1) / 4

    def _rescore(self, members: list[int], profiles: list[Profile]) -> dict[int, Edges]:
        group: dict[int, Edges] = {vertex: {} for vertex in members}
        for at, profile in enumerate(profiles[1:], start=1):
            self._tally.comparisons += at
            for index, score in self._scorer.edges(profile, profiles[:at]):
                if profile.clean_source is None or profile.clean_source != profiles[index].clean_source:
                    group[members[at]][members[index]] = group[members[index]][members[at]] = score
        return group
