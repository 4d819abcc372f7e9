"""The clusters while one increment changes them, and their ids once it is done."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from clustering.entities.directory import Cluster, Directory, Event
from clustering.entities.ids import Handover, Movement, new_id
from clustering.graph.similarity import Graph, Vertex
from clustering.steps import Cause, Outcome, Profile, Tally

HISTORY = 20


class Draft:
    """A cluster's label is the id that it had, or `+N` if this increment opened it.

    Only what moves is tracked, so closing costs as much as the output, however large the clusters are.
    """

    def __init__(self, graph: Graph, directory: Directory, number: int) -> None:
        self._graph = graph
        self._directory = directory
        self.number = number
        self.vertices = graph.vertices
        self.clusters: dict[str, Cluster] = {}  # those that may be changed
        self._was_stale: dict[str, bool] = {}  # for each of them that has an id
        self._origins: dict[int, str] = {}
        self._changed: dict[str, tuple[str | None, int | None]] = {}  # record: its old id, its new vertex

    def cluster(self, label: str) -> Cluster:
        """The cluster, for reading."""
        return self.clusters.get(label) or self._directory.clusters[label]

    def edit(self, label: str) -> Cluster:
        cluster = self.clusters.get(label)
        if cluster is None:
            cluster = self.clusters[label] = self._directory.clusters[label]
            self._was_stale[label] = cluster.stale
        return cluster

    def open(self) -> str:
        label = f"+{len(self.clusters):09}"
        self.clusters[label] = Cluster(self.number)
        return label

    def add_vertex(self, vertex: int, profile: Profile) -> None:
        label = self.open()
        self.vertices.put(vertex, Vertex(label, profile.clean_sources, judged=bool(profile.stands_for)))
        self.clusters[label].vertices.add(vertex)

    def remove_vertex(self, vertex: int) -> None:
        self.edit(self.vertices[vertex].cluster).vertices.remove(vertex)
        self.vertices.remove(vertex)

    def move_record(self, record: str, old: int | None, new: int | None) -> None:
        """Records must all be moved before any vertex is."""
        id = None
        if old is not None:
            id = self.vertices[old].cluster
            self._resize(old, self._graph.remove_record, record)
        if new is not None:
            self._resize(new, self._graph.add_record, record)
        self._changed[record] = (self._changed.get(record, (id,))[0], new)

    def _resize(self, vertex: int, change: Callable[[int, str], None], record: str) -> None:
        row = self.vertices[vertex]
        cluster, size, weight = self.edit(row.cluster), row.size, row.weight
        change(vertex, record)
        cluster.size += row.size - size
        cluster.weight += row.weight - weight

    def move(self, vertex: int, label: str) -> None:
        row = self.vertices[vertex]
        source, target = self.edit(row.cluster), self.edit(label)
        self._origins.setdefault(vertex, row.cluster)
        source.vertices.remove(vertex)
        target.vertices.add(vertex)
        source.size -= row.size
        target.size += row.size
        source.weight -= row.weight
        target.weight += row.weight
        source.stale = target.stale = True
        row.cluster = label

    def origin(self, vertex: int) -> str:
        """The label that a vertex had before it was moved."""
        return self._origins.get(vertex) or self.vertices[vertex].cluster

    def was_stale(self, label: str) -> bool:
        return self._was_stale.get(label, False)

    def former_id(self, record: str) -> str | None:
        """Of a record that this increment changed."""
        return self._changed[record][0]

    def changed_labels(self) -> list[str]:
        """Those of the clusters that a vertex or a changed record has left or come to."""
        moved = [*self._origins, *(vertex for _, vertex in self._changed.values() if vertex is not None)]
        left = [*self._origins.values(), *(id for id, _ in self._changed.values() if id)]
        return sorted({*left, *(self.vertices[vertex].cluster for vertex in moved)})

    def close(self, occasion: str, cause: Cause, tally: Tally) -> Outcome:
        """Give every cluster its id, store them, and say what changed. No two drafts share an occasion."""
        movement = self._movement()
        overlaps, old = movement.overlaps, self._was_stale.keys()
        handover = Handover(
            movement,
            [label for label, cluster in self.clusters.items() if cluster.size],
            lambda label: new_id(occasion, next(self._graph.records(self.clusters[label].vertices))),
        )
        ids, survivors = handover.ids, set(handover.ids.values())
        leads = sorted(item for item in handover.redirects.items() if item[0] not in survivors)
        merged = {id: survivor for id, survivor in leads if survivor and id in old}
        moves = self._relabel(ids)
        outcome = Outcome(
            memberships=[(record, moves[record][1]) for record in sorted(moves)],
            changed=sorted({id for move in moves.values() for id in move if id and id in survivors}),
            merged=list(merged.items()),
            emptied=sorted(old - survivors - merged.keys()),
            edited=[(r, id) for r, (id, _) in sorted(self._changed.items()) if id and r not in moves],
            redirected=[(id, survivor) for id, survivor in leads if id not in old],
        )
        events = []
        for (id, label), count in sorted(overlaps.items()):
            if id != (now := ids[label]):
                kind = "merge" if merged.get(id) == now else "move" if now in old else "split"
                events.append(Event(kind, id, now, count, self.number, cause))
        self._store(handover, events)
        for id in movement.joins.keys() - handover.joins.keys():
            self._directory.joins.remove(id)
        tally.merges += len(merged)
        tally.splits += len({id for id, label in overlaps if ids[label] not in old})
        tally.moves += sum(e.records for e in events if e.kind == "move" and e.source in survivors)
        return outcome

    def _movement(self) -> Movement:
        overlaps, edited = self._overlaps()
        gone = {id for id, label in overlaps if id != label}
        gone.update(id for id, vertex in self._changed.values() if id and vertex is None)
        # An entity's joins matter if it loses records, or if it gains another's, and so may lose its id.
        involved = gone | {label for id, label in overlaps if id != label and label in self._was_stale}
        joins = {id: found for id in sorted(involved) if (found := self._directory.joins.find(id))}
        labels: dict[str, str | None] = {}
        if joins:
            for vertex, id in self._origins.items():
                if id in joins:
                    labels |= dict.fromkeys(self._graph.records([vertex]), self.vertices[vertex].cluster)
            for record, (_, home) in self._changed.items():
                labels[record] = None if home is None else self.vertices[home].cluster
        entities = {id: self.clusters[id] for id in self._was_stale}
        return Movement(
            entities, joins, overlaps, edited, self._went, lambda id, record: labels.get(record, id)
        )

    def _went(self, id: str, label: str) -> Iterator[str]:
        """The records that went from an id to a cluster; those that were not changed first."""
        for vertex in sorted(self.clusters[label].vertices):
            if self.origin(vertex) == id:
                yield from (record for record in self._graph.records([vertex]) if record not in self._changed)
        for record, (before, home) in sorted(self._changed.items()):
            if before == id and home is not None and self.vertices[home].cluster == label:
                yield record

    def _overlaps(self) -> tuple[Counter[tuple[str, str]], dict[tuple[str, str], int]]:
        """How many records went from each old id to each cluster, and how many of those were edited."""
        overlaps: Counter[tuple[str, str]] = Counter()
        arrived: Counter[str] = Counter()
        changed_in: Counter[int] = Counter()
        for id, vertex in self._changed.values():
            if vertex is not None:
                label = self.vertices[vertex].cluster
                changed_in[vertex] += 1
                arrived[label] += 1
                if id is not None:
                    overlaps[id, label] += 1
        edited = dict(overlaps)
        for vertex, id in self._origins.items():
            row = self.vertices[vertex]
            if carried := row.size - changed_in[vertex]:
                arrived[row.cluster] += carried
                overlaps[id, row.cluster] += carried
        for id in self._was_stale:
            if stayed := self.clusters[id].size - arrived[id]:
                overlaps[id, id] += stayed
        return overlaps, edited

    def _relabel(self, ids: dict[str, str]) -> dict[str, tuple[str | None, str | None]]:
        """Put the ids on the vertices. Returns the old and new id of each record for which they differ."""
        moves: dict[str, tuple[str | None, str | None]] = {}
        renamed = (v for label, id in ids.items() if id != label for v in self.clusters[label].vertices)
        for vertex in {*self._origins, *renamed}:
            row = self.vertices[vertex]
            old, row.cluster = self._origins.get(vertex, row.cluster), ids[row.cluster]
            if old != row.cluster:
                self.vertices.touch(vertex)
                moves.update(dict.fromkeys(self._graph.records([vertex]), (old, row.cluster)))
        for record, (before, home) in self._changed.items():
            after = None if home is None else self.vertices[home].cluster
            moves[record] = (before, after)
            if before == after:
                del moves[record]
        return moves

    def _store(self, handover: Handover, events: list[Event]) -> None:
        directory, ids, old = self._directory, handover.ids, self._was_stale
        histories = dict(handover.histories)
        for event in events:
            for id in (event.source, event.target):
                histories[id] = [*histories.get(id, [])[1 - HISTORY :], event]
        for joins in handover.joins.values():
            joins[:] = [
                replace(j, history=histories.get(j.id, j.history)) if j.is_merge else j for j in joins
            ]
        directory.remember(handover.joins, handover.redirects)
        for id in old.keys() - ids.values():
            directory.clusters.remove(id)
            if old[id]:
                directory.set_deferred(id, False)
        for label, id in ids.items():
            cluster = self.clusters[label]
            cluster.born, cluster.parents = handover.born.get(id, self.number), handover.parents.get(id, ())
            cluster.has_strays = id in handover.with_strays
            cluster.history = histories.get(id, [])
            directory.clusters.put(id, cluster)
            if cluster.stale != old.get(id, False):
                directory.set_deferred(id, cluster.stale)
        directory.store.add("entities", len(ids) - len(old))
