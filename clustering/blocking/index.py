"""The block index, with the recursive groups of Li, Bao and Shi (2007), 1.3.2.

A block over the limit is divided by another field, and so on down. After the configured fields it is halved
by a hash of the whole record, which keeps identical records together, and at last by the vertex itself. So
no block is ever over the limit, and none loses a member.
A block is divided exactly while it is over the limit: the index is a pure function of the live vertices.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.steps import Profile
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.table import Table
from onefold.clustering.storage.tables import Tables

_DOWN = "\x1e"  # between a divided block's key and the value that leads to its part
_HALVINGS = 12


class Meeting(NamedTuple):
    met: set[int]  # the vertices that the new one shares a block with
    divided: list[str]  # those of its keys whose blocks are over the limit
    overflowed: dict[str, list[int]]  # those that it took over the limit, with their earlier vertices


class BlockIndex:
    def __init__(
        self, store: Store, keys: KeyMaker, limit: int, profile_of: Callable[[int], Profile]
    ) -> None:
        self._keys = keys
        self._limit = limit
        self._profile_of = profile_of
        # A block's vertices, or only their count while it is divided.
        self._blocks: Table[str, list[int] | int] = store.table(Tables.BLOCKS, str, list[int] | int)
        self._overflowing = store.table(Tables.OVERFLOWING, str, int)

    def overflowing(self) -> dict[str, int]:
        """How many of each rule's blocks are divided."""
        return {rule: self._overflowing.find(rule) or 0 for rule in self._keys.rules}

    def blocks(self) -> Iterator[tuple[str, list[int] | int]]:
        return (
            (key, block if isinstance(block, int) else sorted(block)) for key, block in self._blocks.scan()
        )

    def prefetch(self, keys: list[str]) -> Iterable[int]:
        """Read these keys' blocks ahead. Returns the vertices in those that are whole."""
        self._blocks.prefetch(keys)
        return chain.from_iterable([b for b in map(self._blocks.get, keys) if isinstance(b, list)])

    def is_divided(self, key: str) -> bool:
        return isinstance(self._blocks.find(key), int)

    def add(self, vertex: int, keys: list[str]) -> Meeting:
        arrival = Meeting(set(), [], {})
        blocks, meet, limit = self._blocks, arrival.met.update, self._limit
        for root in keys:
            key, depth = root, 0
            while isinstance(block := blocks.get(key) or blocks.find(key), int):
                blocks.put(key, block + 1)
                key += self._part(key, vertex, self._profile_of(vertex), depth)
                depth += 1
            if depth:
                arrival.divided.append(root)
                blocks.touch(key)
            if block is None:
                blocks[key] = [vertex]
                continue
            meet(block)
            block.append(vertex)
            if len(block) > limit:
                self._divide(key, block, depth)
                if not depth:
                    arrival.divided.append(root)
                    arrival.overflowed[root] = block[:-1]
        blocks.touch_all(keys)
        return arrival

    def probe(self, vertex: int, profile: Profile, keys: list[str]) -> Meeting:
        """What `add` would find, for a vertex that another index holds."""
        arrival = Meeting(set(), [], {})
        for root in keys:
            key, depth = root, 0
            while isinstance(block := self._blocks.find(key), int):
                key += self._part(key, vertex, profile, depth)
                depth += 1
            if depth:
                arrival.divided.append(root)
            arrival.met.update(block or ())
        return arrival

    def browse(self, profile: Profile, limit: int) -> list[int]:
        """Candidates for a partial record, the likeliest first: those that it would meet, the rest of the
        blocks that are divided, and blocks whose keys it has the start of."""
        keys = self._keys(profile)
        met, divided, _ = self.probe(0, profile, keys)
        starts = [*(key + _DOWN for key in divided), *self._keys.beginnings(profile)]
        found = dict.fromkeys(sorted(met))
        for start in starts:
            for _, block in self._blocks.scan(start) if len(found) < limit else ():
                found.update(dict.fromkeys(() if isinstance(block, int) else sorted(block)))
                if len(found) >= limit:
                    break
        return list(found)[:limit]

    def remove(self, vertex: int, keys: list[str]) -> list[str]:
        """Returns the keys whose blocks are whole again."""
        blocks, mended = self._blocks, []
        for key in keys:
            depth = 0
            while isinstance(block := blocks[key], int) and block > self._limit + 1:
                blocks.put(key, block - 1)
                key += self._part(key, vertex, self._profile_of(vertex), depth)
                depth += 1
            if isinstance(block, int):
                block = self._gather(key, depth)
                if not depth:
                    mended.append(key)
            block.remove(vertex)
            if block:
                blocks.put(key, block)
            else:
                blocks.remove(key)
        return mended

    def _part(self, key: str, vertex: int, profile: Profile, depth: int) -> str:
        dividers = self._keys.dividers
        if depth < len(dividers):
            return _DOWN + next(iter(dividers[depth](profile)), "")
        if (bit := depth - len(dividers)) < _HALVINGS:
            halves = blake2b(
                _DOWN.join((key.partition(_DOWN)[0], *profile.values)).encode(), digest_size=4
            ).digest()
            return _DOWN + str(int.from_bytes(halves) >> bit & 1)
        return _DOWN + str(vertex)

    def _divide(self, key: str, members: list[int], depth: int) -> None:
        self._blocks.put(key, len(members))
        self._count(key, depth, 1)
        parts = defaultdict(list)
        for vertex in members:
            parts[key + self._part(key, vertex, self._profile_of(vertex), depth)].append(vertex)
        for part, vertices in parts.items():
            if len(vertices) > self._limit:
                self._divide(part, vertices, depth + 1)
            else:
                self._blocks.put(part, vertices)

    def _gather(self, key: str, depth: int) -> list[int]:
        """Undo a division, and return the block's vertices."""
        self._count(key, depth, -1)
        members: list[int] = []
        for part, block in list(self._blocks.scan(key + _DOWN)):
            self._blocks.remove(part)
            if not isinstance(block, int):
                members += block
        return members

    def _count(self, key: str, depth: int, change: int) -> None:
        if depth == 0:
            rule = self._keys.rule_of(key)
            if count := (self._overflowing.find(rule) or 0) + change:
                self._overflowing.put(rule, count)
            else:
                self._overflowing.remove(rule)
