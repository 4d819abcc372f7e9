"""Looks into each block as it overflows, since that can mean one of two things that dividing it would hide.

Its records may be one large entity. Later ones are then also compared with its most recent members, so
that they still join it. Or its key may be a value that should point to one entity and is shared by many,
such as an office's phone. That value then counts as missing, and its holders are scored again.
Either finding lasts while the block is over the limit.
"""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.edges import NO_EDGE, Edges
from onefold.clustering.kernels.arrays import Text, zeros
from onefold.clustering.matching.evidence import paired
from onefold.clustering.matching.holdings import Holdings
from onefold.clustering.matching.scorer import Scorer
from onefold.clustering.memo import Memo
from onefold.clustering.steps import Profile, Tally
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.packing import ITEM_BREAK, Pair

RECENT = 64

_POINTING = ("phone", "email", "address", "code", "identifier", "website")
_SHORTEST = 6  # a shorter code is expected to be common, and is weighed accordingly
_PROBES = 4


class Overflow:
    def __init__(
        self, config: Config, scorer: Scorer, keys: KeyMaker, holdings: Holdings, tally: Tally
    ) -> None:
        ruled = {name for rule in config.match.rule for name in rule.equal}  # these match however common
        fields = list(config.fields.items())
        self._pointing = {  # by rule: its field, and whether that has a country
            rule: (index, KINDS[fields[index][1].kind].has_country)
            for rule, index in keys.whole_fields.items()
            if fields[index][1].kind in _POINTING and fields[index][0] not in ruled
        }
        self._scorer, self._holdings, self._tally, self._limit = (
            scorer,
            holdings,
            tally,
            config.blocking.limit,
        )
        self._key_for = Memo[tuple[int, str], int](lambda asked: keys.key_for(*asked))
        self._profiles, self._shared, self._recent = holdings.profiles, holdings.shared, holdings.recent

    @cached_property
    def _least_match(self) -> int:
        return self._scorer.affinities(0).least_match

    def examine(self, key: int, rule: int, newest: int) -> dict[int, Edges]:
        """Call it for a block that a profile has just divided. Returns its earlier members' revised edges."""
        members = self._holdings.pairs_under(key, self._limit + 1)
        members = members[members["profile"] != newest]
        numbers, units, starts = members["profile"].tolist(), self._holdings.index.units, members["right"]
        profiles: list[Profile] = []
        if rule in self._pointing and key in self._pointing_items(rule, self._profiles[newest]).values():
            self._shared.put(key.to_bytes(8), True)
            self._profiles.prefetch(numbers)
            profiles = [self.without_shared(self._profiles[number]) for number in numbers]
            units, own = paired(self._holdings.pack(profiles), range(len(numbers)), range(len(numbers)))
            starts = own["right"]
        if self._are_one_entity(units, starts):
            self.forget(key)
            self._recent.put(key.to_bytes(8), numbers[-RECENT:])
            profiles = []
        if self.is_watched(key):
            self._holdings.watch(key)
        return self._rescore(numbers, profiles, units, starts) if profiles else {}

    def is_watched(self, key: int) -> bool:
        return any(table.find(key.to_bytes(8)) is not None for table in (self._shared, self._recent))

    def forget(self, key: int) -> None:
        """Call it for a block that is whole again."""
        for table in (self._shared, self._recent):
            if table.find(key.to_bytes(8)) is not None:
                table.remove(key.to_bytes(8))

    def without_shared(self, profile: Profile) -> Profile:
        values = list(profile.values)
        for rule, (field, _) in self._pointing.items():
            keys = self._pointing_items(rule, profile)
            shared = {item for item, key in keys.items() if self._shared.find(key.to_bytes(8))}
            values[field] = ITEM_BREAK.join(
                item for item in values[field].split(ITEM_BREAK) if item not in shared
            )
        return replace(profile, values=tuple(values))

    def _pointing_items(self, rule: int, profile: Profile) -> dict[str, int]:
        """Each with its key."""
        field, has_country = self._pointing[rule]
        items = profile.values[field].split(ITEM_BREAK)
        texts = zip(items, map(without_country, items) if has_country else items, strict=True)
        return {item: self._key_for[rule, text] for item, text in texts if len(text) >= _SHORTEST}

    def recent(self, keys: list[int]) -> set[int]:
        """Profiles to compare with. Some may have changed, which costs only a comparison."""
        return set(
            self._live([number for key in keys for number in self._recent.find(key.to_bytes(8)) or ()])
        )

    def follow(self, number: int, keys: list[int], pairs: Any) -> None:
        """A profile that matches a large entity's recent members becomes one of them."""
        matched = set(pairs["profile"][pairs["edge"] >= self._least_match].tolist())
        for key in keys:
            if (recent := self._recent.find(key.to_bytes(8))) and number not in recent:
                live = self._live(recent)
                if 2 * len(matched.intersection(live)) >= len(live):
                    self._recent.put(key.to_bytes(8), [*live[1 - RECENT :], number])

    def _live(self, numbers: list[int]) -> list[int]:
        held = set(self._holdings.pairs_with(numbers)["profile"].tolist()) if numbers else set()
        return [number for number in numbers if number in held]

    def _edges(self, units: Text, left: Any, right: Any) -> Any:
        pairs = zeros(Pair, len(left))
        pairs["left"], pairs["right"] = left, right
        self._tally.comparisons += len(pairs)
        self._scorer.find_edges(units, units, pairs)
        return pairs["edge"]

    def _are_one_entity(self, units: Text, starts: Any) -> bool:
        probes = starts[:: max(1, len(starts) // _PROBES)]
        left, right = probes.repeat(len(starts)), np.tile(starts, len(probes))
        matches = np.count_nonzero((self._edges(units, left, right) >= self._least_match) & (left != right))
        return bool(matches > len(probes) * (len(starts) - 1) / 4)

    def _rescore(
        self, numbers: list[int], profiles: list[Profile], units: Text, starts: Any
    ) -> dict[int, Edges]:
        # A judged record's vertex has edges from other records too, so it is left as it is.
        places = np.flatnonzero([not profile.stands_for for profile in profiles])
        left, right = (places[side] for side in np.tril_indices(len(places), -1))
        edges = self._edges(units, starts[left], starts[right])
        group: dict[int, Edges] = {numbers[at]: {} for at in places}
        for a, b, edge in zip(
            *(side[edges != NO_EDGE].tolist() for side in (left, right, edges)), strict=True
        ):
            if set(profiles[a].clean_sources).isdisjoint(profiles[b].clean_sources):
                group[numbers[a]][numbers[b]] = group[numbers[b]][numbers[a]] = edge
        return group
