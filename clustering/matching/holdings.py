"""A match shard's profiles and its block index.

The profiles are stored, and all else is derived from them.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from onefold.clustering.blocking.candidates import Arrival, Meeting, Note, meet, release_retired
from onefold.clustering.blocking.index import Block, Held, Index, digest_of, slots_of, slots_under
from onefold.clustering.blocking.keys import Key, KeyMaker
from onefold.clustering.config.schema import Config
from onefold.clustering.kernels import keyed
from onefold.clustering.kernels.arrays import (
    Array,
    Int16,
    Int32,
    Int64,
    Text,
    array_of,
    joined,
    plain,
    rows_from,
    zeros,
)
from onefold.clustering.kernels.marking import expect
from onefold.clustering.steps import Profile
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.clustering.values.packing import Layout, Pair

_PAIRS = 65_536  # at a time
_BATCH = 2_000


class Met(NamedTuple):
    """What some arrivals in a row have found."""

    first: int  # the place of the first
    ends: Any  # of each one's pairs
    pairs: Any
    notes: list[tuple[int, int, int]]  # of the last: kind, key and rule


class Holdings:
    """All who use one store share one, which `of` gives."""

    def __init__(self, config: Config, keys: KeyMaker, layout: Layout, store: Store) -> None:
        self._keys, self._layout, self._store, self._limit = (
            keys,
            layout,
            store,
            min(config.blocking.limit, 1 << 30),
        )
        self.profiles = store.table(Tables.PROFILES, int, Profile)
        self.shared = store.table(Tables.SHARED_VALUES, bytes, bool)  # by key, as is the next
        self.recent = store.table(Tables.RECENT_MEMBERS, bytes, list[int])
        self._overflowing = store.table(Tables.OVERFLOWING, str, int)
        self._files = store.derived("match")
        self._pairs = zeros(Pair, _PAIRS)

    @classmethod
    def of(cls, config: Config, keys: KeyMaker, layout: Layout, store: Store) -> "Holdings":
        return store.shared(cls, lambda: cls(config, keys, layout, store))

    @property
    def index(self) -> Index:
        self._files.ensure(self._attach, self._fill)
        return self._index

    def changing(self) -> None:
        """Call it before the profiles or the index are changed."""
        self._files.ensure(self._attach, self._fill)
        self._files.changing()

    def _attach(self) -> None:
        files, keys = self._files, self._keys
        texts, lists = files.arena("texts"), files.arena("postings")
        profiles, blocks = files.keyed("profiles", Held), files.keyed("blocks", Block)
        self._index = Index(
            profiles, texts, texts.view(np.int16), blocks, lists, lists.view(np.int32), self._limit
        )
        self._meeting = Meeting(
            zeros(Key, 2 * keys.most_keys),
            zeros(Int32, keys.deepest),
            zeros(Note, 2 * keys.most_keys),
            self._pairs,
            zeros(Int64, _BATCH),
            files.array("divided", Int64, len(keys.rules)),
        )

    def _fill(self) -> None:
        stored = self.profiles.scan()
        while batch := list(islice(stored, _BATCH)):
            for _ in self._take(*self.arrivals_of(batch), compares=False):
                pass
        for table in (self.shared, self.recent):
            for key, _ in table.scan():
                self._block(int.from_bytes(key)).is_watched = True
        self._show_overflow()

    def arrivals_of(self, profiles: Sequence[tuple[int, Profile]]) -> tuple[Text, Array[Arrival]]:
        """For profiles that it is to hold, each with its number."""
        packed = self.pack([profile for _, profile in profiles])
        numbers, end = list[int](), 0
        for (number, profile), own in zip(profiles, packed, strict=True):
            start, end = end, end + len(own) // 2
            numbers += (number, 0, start, end, number, profile.stands_for or number, 1, 0, 0)
        return joined(Int16, packed), rows_from(Arrival, numbers)

    def pack(self, profiles: Sequence[Profile]) -> list[bytes]:
        return self._layout.pack([p.values for p in profiles], [p.clean_sources for p in profiles])

    def take(self, units: Text, arrivals: Array[Arrival], *, compares: bool = True) -> Iterator[Met]:
        """The index stands still while the caller has each part."""
        for met in self._take(units, arrivals, compares):
            yield met
            if met.notes:
                self._show_overflow()

    def _take(self, units: Text, arrivals: Any, compares: bool) -> Iterator[Met]:
        expect(40 * len(arrivals) * len(self._keys.keying.terms))
        first = 0
        while first < len(arrivals):
            meeting = self._meeting
            rest = arrivals[first:] if first else arrivals
            done, notes = meet(self._index, self._keys.keying, meeting, units, rest, compares)
            if done:
                noted: Any = meeting.notes
                pairs = self._pairs[: meeting.ends[done - 1]]
                yield Met(first, meeting.ends[:done], pairs, noted[:notes].tolist() if notes else [])
                first += done
            else:  # an array has no room
                self._pairs = zeros(Pair, max(-notes, len(self._pairs)))
                self._attach()

    def release(self, arrivals: Array[Arrival]) -> None:
        release_retired(self._index, arrivals)

    def _show_overflow(self) -> None:
        for rule, count in zip(self._keys.rules, map(int, self._meeting.divided), strict=False):
            if count:
                self._overflowing.put(rule, count)
            elif self._overflowing.find(rule):
                self._overflowing.remove(rule)

    def _block(self, key: int) -> Block:
        blocks = plain(self._index.blocks)
        return blocks.rows[keyed.find(blocks, key)]

    def watch(self, key: int) -> None:
        self._block(key).is_watched = True

    def count(self) -> int:
        return int(self.index.profiles.buckets[keyed.COUNT])

    def digest(self) -> int:
        """The same for two indexes that have the same profiles, in the same blocks."""
        return digest_of(self.index)

    def pairs_under(self, key: int, most: int) -> Any:
        """With the members of a key's block on their right, in the order of numbers; as is the next."""
        return self._pairs_with(slots_under(self._index, key, most))

    def pairs_with(self, numbers: Sequence[int]) -> Any:
        """It leaves out those that it does not hold."""
        return self._pairs_with([slot for slot in slots_of(self._index, array_of(Int64, numbers)) if slot])

    def _pairs_with(self, slots: Any) -> Any:
        rows: Any = self._index.profiles.rows
        held = rows[np.array(slots, np.int64)]
        held, pairs = held[np.argsort(held["key"])], zeros(Pair, len(held))
        pairs["right"], pairs["profile"], pairs["vertex"] = held["start"], held["key"], held["vertex"]
        return pairs
