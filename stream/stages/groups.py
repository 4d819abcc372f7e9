"""Which repair shard holds each vertex.

A group is a set of vertices that edges have ever connected, and it lives on one shard. No repair looks
beyond it, so the shards together do exactly what one would. Groups join and never part.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from onefold.clustering.edges import neighbours_in
from onefold.clustering.matching.matcher import shard_of
from onefold.clustering.steps import Found, Step
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


class Member(Struct, array_like=True, gc=False):
    group: int  # a group is named by its first vertex, which heads its list
    next: int = 0


class Group(Struct, array_like=True, gc=False):
    shard: int
    size: int = 0  # its vertices from earlier batches


class Groups:
    def __init__(self, store: Store, shards: int) -> None:
        self._shards = shards
        self._members = store.table(Tables.GROUP_MEMBERS, int, Member)
        self._groups = store.table(Tables.GROUPS, int, Group)
        # A deleted record comes back to its last vertex's group, so that its outputs stay in order.
        self._last = store.table(Tables.LAST_VERTICES, str, int)

    def __contains__(self, vertex: int) -> bool:
        return self._members.find(vertex) is not None

    def shard(self, vertex: int) -> int:
        return 0 if self._shards == 1 else self._groups[self._members[vertex].group].shard

    def connect(self, increments: list[list[tuple[Step, Found]]]) -> dict[tuple[int, int], list[int]]:
        """Join all that a batch connects. Returns the vertices to move first, by their old and new shard."""
        if self._shards == 1:
            return {}
        batch = [pair for increment in increments for pair in increment]
        fresh = {step.number for step, _ in batch if step.new == step.number}
        self._members.prefetch(v for step, found in batch for v in _involved(step, found) if v not in fresh)
        self._last.prefetch(step.record for step, _ in batch if step.old is None)
        homes: dict[int, int] = {}
        for increment in increments:
            vertices = [vertex for step, found in increment for vertex in _involved(step, found)]
            for step, _ in increment:
                if step.new == step.number:
                    self._open(step.number)
                if step.old is None and (last := self._last.find(step.record)):
                    vertices.append(last)
                    self._last.remove(step.record)
                elif step.new is None and step.old is not None:
                    self._last.put(step.record, step.old)
            self._join(vertices, homes)
        self._count(fresh)
        moves = defaultdict(list)
        for vertex, home in homes.items():
            if vertex not in fresh and self.shard(vertex) != home:
                moves[home, self.shard(vertex)].append(vertex)
        return moves

    def found(self, vertices: list[int]) -> int:
        """Make a group of vertices that are in none. Returns its shard."""
        if self._shards > 1:
            for vertex in vertices:
                self._open(vertex)
            self._join(vertices, {})
            self._count(vertices)
        return self.shard(vertices[0])

    def _open(self, vertex: int) -> None:
        self._members.put(vertex, Member(vertex))
        self._groups.put(vertex, Group(shard_of(vertex, self._shards)))

    def _count(self, vertices: Iterable[int]) -> None:
        for vertex in vertices:
            name = self._members[vertex].group
            self._groups[name].size += 1
            self._groups.touch(name)

    def _join(self, vertices: list[int], homes: dict[int, int]) -> None:
        """The smaller groups go to the largest. `homes` notes where each vertex that changes group was."""
        members, groups = self._members, self._groups
        names = {members[vertex].group for vertex in vertices}
        largest = max(names, key=lambda name: (groups[name].size, -name))
        for name in sorted(names - {largest}):
            vertex = name
            while vertex:
                homes.setdefault(vertex, groups[name].shard)
                member = members[vertex]
                members.touch(vertex)
                member.group, vertex = largest, member.next
            member.next, members[largest].next = members[largest].next, name
            groups[largest].size += groups[name].size
            members.touch(largest)
            groups.touch(largest)
            groups.remove(name)


def _involved(step: Step, found: Found) -> Iterator[int]:
    yield from filter(None, (step.old, step.new))
    yield from step.barred
    yield from neighbours_in(found.edges or b"")
    for group in found.revised:
        yield from group
