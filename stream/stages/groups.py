"""Which repair shard holds each vertex.

A group is a set of vertices that matches or bars have ever connected, and it lives on one shard. No repair
looks beyond it, so the shards together do exactly what one would. Groups join and never part.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from msgspec import Struct

from onefold.clustering.edges import joined_by
from onefold.clustering.matching.matcher import shard_of
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.runtime.throttle import WINDOW
from onefold.stream.stages.messages import Changes


class Member(Struct, array_like=True, gc=False):
    group: int  # a group is named by its first vertex, which heads its list
    next: int = 0
    # Of the group, in its first vertex's row:
    shard: int = 0
    size: int = 1


class Groups:
    def __init__(self, store: Store, shards: int) -> None:
        self._shards = shards
        self._members = store.table(Tables.GROUP_MEMBERS, int, Member)
        # A deleted record comes back to its last vertex's group, so that its outputs stay in order.
        self._last = store.table(Tables.LAST_VERTICES, str, int)
        self._moved: deque[set[int]] = deque(maxlen=WINDOW * shards)  # by the requests that may still wait

    def __contains__(self, vertex: int) -> bool:
        return self._members.find(vertex) is not None

    def shard(self, vertex: int) -> int:
        return 0 if self._shards == 1 else self._members[self._members[vertex].group].shard

    def may_be_moving(self, vertex: int) -> bool:
        """Whether a shard that is behind may not have sent it on yet. It forgets that in a restart."""
        return any(vertex in moved for moved in self._moved)

    def connect(self, batches: list[Changes[Any]], least_match: int) -> dict[tuple[int, int], list[int]]:
        """Join all that they connect. Returns the vertices to move first, by their old and new shard."""
        if self._shards == 1 or not batches:
            return {}
        first, homes = batches[0].steps[0].number, dict[int, int]()
        for changes in batches:
            self._connect(changes, joined_by(changes.edges, least_match), homes)
        moves = defaultdict(list)
        for vertex, home in homes.items():
            if vertex < first and self.shard(vertex) != home:
                moves[home, self.shard(vertex)].append(vertex)
        self._moved.append(set(chain(*moves.values())))
        return moves

    def found(self, vertices: list[int]) -> int:
        """Make a group of vertices that are in none. Returns its shard."""
        if self._shards > 1:
            self._add(vertices, 0)
        return self.shard(vertices[0])

    def _connect(self, changes: Changes[Any], partners: list[list[int]], homes: dict[int, int]) -> None:
        members, last = self._members, self._last
        members.prefetch(chain(*partners))
        last.prefetch(step.record for step in changes.steps if step.old is None)
        for span in changes.spans():
            fresh, linked = list[int](), list[int]()
            for step, own in zip(changes.steps[span], partners[span], strict=True):
                linked += own
                linked += step.barred
                if step.claim:
                    linked += step.claim.vertices
                if step.new:
                    (fresh if step.new == step.number else linked).append(step.new)
                if step.old:
                    linked.append(step.old)
                    if step.new is None:
                        last.put(step.record, step.old)
                elif earlier := last.find(step.record):
                    linked.append(earlier)
                    last.remove(step.record)
                for revised in changes.revised.get(step.number, ()):
                    linked += revised
            self._add(fresh, self._join({members[v].group for v in linked if v not in fresh}, homes))

    def _add(self, vertices: Iterable[int], group: int) -> None:
        """To a group, or with 0 to a new one."""
        for vertex in vertices:
            if group:
                head = self._members[group]
                self._members.put(vertex, Member(group, head.next))
                head.next, head.size = vertex, head.size + 1
                self._members.touch(group)
            else:
                self._members.put(group := vertex, Member(vertex, 0, shard_of(vertex, self._shards)))

    def _join(self, groups: Collection[int], homes: dict[int, int]) -> int:
        """The smaller go to the largest, which it returns. `homes` notes where each vertex that went was."""
        if len(groups) < 2:
            return next(iter(groups), 0)
        members = self._members
        largest, *others = sorted(groups, key=lambda name: (-members[name].size, name))
        for name in others:
            vertex = name
            while vertex:
                homes.setdefault(vertex, members[name].shard)
                member = members[vertex]
                members.touch(vertex)
                member.group, vertex = largest, member.next
            member.next, members[largest].next = members[largest].next, name
            members[largest].size += members[name].size
        members.touch(largest)
        return largest
