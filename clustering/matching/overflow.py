"""Looks into each block as it overflows, since that can mean one of two things that dividing it would hide.

Its records may be one large entity. Later ones are then also compared with its most recent members, so
that they still join it. Or its key may be a value that should point to one entity and is shared by many,
such as an office's phone. That value then counts as missing, and its holders are scored again.
Either finding lasts while the block is over the limit.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from onefold.clustering.blocking.index import BlockIndex
from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.steps import Edges, Profile, Tally
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.table import Table
from onefold.clustering.storage.tables import Tables
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.normalise import ITEM_BREAK

RECENT = 64

_POINTING = ("phone", "email", "address", "code", "identifier", "website")
_SHORTEST = 6  # a shorter code is expected to be common, and is weighed accordingly
_PROBES = 4


class Overflow:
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
        ruled = {name for rule in config.match.rule for name in rule.equal}  # these match however common
        self._pointing = {
            index: KINDS[field.kind].has_country
            for index, (name, field) in enumerate(config.fields.items())
            if field.kind in _POINTING and name not in ruled
        }
        self._scorer = scorer
        self._keys = keys
        self._index = index
        self._profiles = profiles
        self._tally = tally
        self._shared = store.table(Tables.SHARED_VALUES, str, bool)
        self._recent = store.table(Tables.RECENT_MEMBERS, str, list[int])

    def examine(self, key: str, members: list[int]) -> dict[int, Edges]:
        """Call it for a block that has just been divided. Returns its earlier members' revised edges."""
        members = sorted(members)
        suspect = self._value(key) is not None
        if suspect:
            self._shared.put(key, True)
        profiles = [self._profiles[vertex] for vertex in members]
        if suspect:
            profiles = [
                self.without_shared(p, filter(self._index.is_divided, self._keys(p))) for p in profiles
            ]
        if self._are_one_entity(profiles):
            self.forget(key)
            self._recent.put(key, members[-RECENT:])
        elif suspect:
            # A judged record's vertex has edges from other records too, so it is left as it is.
            return self._rescore({v: p for v, p in zip(members, profiles, strict=True) if not p.stands_for})
        return {}

    def forget(self, key: str) -> None:
        """Call it for a block that is whole again."""
        for table in (self._shared, self._recent):
            if table.find(key) is not None:
                table.remove(key)

    def without_shared(self, profile: Profile, divided: Iterable[str]) -> Profile:
        shared = {value for key in divided if (value := self._value(key)) and self._shared.find(key)}
        if not shared:
            return profile
        values = tuple(
            ITEM_BREAK.join(
                item for item in value.split(ITEM_BREAK) if (index, self._keyed(index, item)) not in shared
            )
            for index, value in enumerate(profile.values)
        )
        return replace(profile, values=values, vector=self._scorer.vectors([values])[0])

    def recent(self, divided: list[str]) -> set[int]:
        """Vertices to compare with. Some may have gone or changed, which costs only a comparison."""
        vertices = {vertex for key in divided for vertex in self._recent.find(key) or ()}
        return {vertex for vertex in vertices if self._profiles.find(vertex)}

    def follow(self, vertex: int, divided: list[str], edges: Edges) -> None:
        """A vertex that matches a large entity's recent members becomes one of them."""
        for key in divided:
            if (recent := self._recent.find(key)) and vertex not in recent:
                live = [other for other in recent if self._profiles.find(other)]
                if 2 * sum(self._is_match(edges.get(other)) for other in live) >= len(live):
                    self._recent.put(key, [*live[1 - RECENT :], vertex])

    def _keyed(self, index: int, item: str) -> str:
        return without_country(item) if self._pointing.get(index) else item

    def _value(self, key: str) -> tuple[int, str] | None:
        value = self._keys.value_of(key)
        return value if value and value[0] in self._pointing and len(value[1]) >= _SHORTEST else None

    def _is_match(self, score: int | None) -> bool:
        return score is not None and self._scorer.affinity(score, 0) > 0

    def _are_one_entity(self, profiles: list[Profile]) -> bool:
        probes = profiles[:: max(1, len(profiles) // _PROBES)]
        self._tally.comparisons += len(probes) * len(profiles)
        matches = sum(
            self._is_match(score)
            for probe in probes
            for index, score in self._scorer.edges(probe, profiles)
            if profiles[index] is not probe
        )
        return matches > len(probes) * (len(profiles) - 1) / 4

    def _rescore(self, holders: dict[int, Profile]) -> dict[int, Edges]:
        members, profiles = list(holders), list(holders.values())
        group: dict[int, Edges] = {vertex: {} for vertex in members}
        for at, profile in enumerate(profiles[1:], start=1):
            self._tally.comparisons += at
            for index, score in self._scorer.edges(profile, profiles[:at]):
                if set(profile.clean_sources).isdisjoint(profiles[index].clean_sources):
                    group[members[at]][members[index]] = group[members[index]][members[at]] = score
        return group
