"""Clearing a verdict puts the entities back as they were.

Repair alone would not always: it stops where no step gains, and there can be several such places.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

from msgspec import msgpack

from onefold.clustering.repair.graph import Former
from onefold.clustering.repair.workspace import Workspace
from onefold.clustering.steps import Step

MAX_VERTICES = 2_000  # larger entities are left to repair


def own_evidence(space: Workspace, placed: Iterable[tuple[str, int | None]]) -> bytes:
    """Of some records, in their vertices. It leaves out the vertices' numbers, which a verdict changes."""
    rows = [(record, space.vertices[vertex]) for record, vertex in sorted(placed) if vertex is not None]
    return _hash([(record, row.size, sorted(row.edges.values()), len(row.barred)) for record, row in rows])


def _hash(state: object) -> bytes:
    return blake2b(msgpack.encode(state), digest_size=8).digest()


def note(space: Workspace, steps: Sequence[Step], pair: list[str], before: bytes) -> None:
    """Call it once a verdict is repaired. The note lasts until its records are changed or judged again."""
    draft, labels = space.draft, space.draft.changed_labels()
    if sum(len(draft.cluster(label).vertices) for label in labels) > MAX_VERTICES:
        return
    judged = {step.new for step in steps if step.new is not None}
    others = sorted({vertex for label in labels for vertex in draft.cluster(label).vertices} - judged)
    former = Former(
        pair,
        {step.record: id for step in steps if (id := draft.former_id(step.record))},
        {vertex: draft.origin(vertex) for vertex in others},
        b"" if any(map(draft.was_stale, labels)) else _evidence(space, {*judged, *others}),
        before,
    )
    for vertex in judged:
        space.vertices[vertex].former = former
        space.vertices.touch(vertex)


def _evidence(space: Workspace, vertices: Iterable[int]) -> bytes:
    rows = filter(None, map(space.vertices.find, sorted(vertices)))
    return _hash([(row.size, sorted(row.edges.items()), sorted(row.barred)) for row in rows])


class Undo:
    """For the steps that clear a verdict. Make it before they update the graph."""

    def __init__(self, space: Workspace, steps: Sequence[Step], pair: list[str]) -> None:
        self._space, self._steps = space, steps
        judged = {step.old for step in steps if step.old is not None}
        notes = (space.vertices[vertex].former for vertex in sorted(judged))
        self._former = next((former for former in notes if former and former.pair == pair), None)
        self.is_exact = False  # nothing else has changed meanwhile, so there is nothing to repair
        if self._former:
            vertices = {*judged, *self._former.vertices}
            if self._former.evidence == _evidence(space, vertices):
                clusters = [space.draft.cluster(id) for id in {space.vertices[v].cluster for v in vertices}]
                self.is_exact = all(
                    cluster.vertices <= vertices and not cluster.stale for cluster in clusters
                )

    def restore(self) -> set[str]:
        """Regroups the vertices that are still there and may be together. Returns the changed clusters."""
        space, draft, former = self._space, self._space.draft, self._former
        if former is None:
            return set()
        if own_evidence(space, ((step.record, step.new) for step in self._steps)) != former.own_evidence:
            self.is_exact = False
        ids = {vertex: id for vertex, id in former.vertices.items() if space.vertices.find(vertex)}
        ids |= {s.new: former.records[s.record] for s in self._steps if s.new and s.record in former.records}
        labels = {id: draft.open() for id in sorted(set(ids.values()))}
        changed = {space.vertices[vertex].cluster for vertex in ids}
        for vertex, id in sorted(ids.items()):
            if not space.rivals(vertex, draft.cluster(labels[id]).vertices):
                draft.move(vertex, labels[id])
        for label in labels.values():
            draft.edit(label).stale = not self.is_exact
        return changed | set(labels.values())
