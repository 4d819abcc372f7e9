"""The clusters while one increment changes them, and their ids once it is done."""

from collections import Counter
from collections.abc import Callable

from clustering.entities.directory import Cluster, Directory, Event
from clustering.entities.ids import inherit, new_id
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

    def close(self, occasion: str, cause: Cause, tally: Tally) -> Outcome:
        """Give every cluster its id, store them, and say what changed. No two drafts share an occasion."""
        overlaps, edited = self._overlaps()
        heirs, losers = inherit(overlaps, edited, {id: self.clusters[id].born for id in self._was_stale})
        ids = {
            label: heirs.get(label) or new_id(occasion, next(self._graph.records(cluster.vertices)))
            for label, cluster in self.clusters.items()
            if cluster.size
        }
        moves = self._relabel(ids)
        survivors = set(ids.values())
        touched = {id for old, new in moves.values() for id in (old, new) if id in survivors}
        outcome = Outcome(
            memberships=[(record, moves[record][1]) for record in sorted(moves)],
            changed=sorted(touched),
            merged=sorted((id, ids[label]) for id, label in losers.items()),
            emptied=sorted(self._was_stale.keys() - survivors - losers.keys()),
            edited=[(r, id) for r, (id, _) in sorted(self._changed.items()) if id and r not in moves],
        )
        events = []
        for (id, label), count in sorted(overlaps.items()):
            if id != ids[label]:
                kind = "merge" if losers.get(id) == label else "move" if label in heirs else "split"
                events.append(Event(kind, id, ids[label], count, self.number, cause))
        self._store(ids, outcome, events)
        tally.merges += len(losers)
        tally.splits += len({id for id, label in overlaps if label not in heirs})
        tally.moves += sum(
            count for (id, label), count in overlaps.items() if id in survivors and heirs.get(label, id) != id
        )
        return outcome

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

    def _store(self, ids: dict[str, str], outcome: Outcome, events: list[Event]) -> None:
        directory = self._directory
        born = {id: self.clusters[id].born for id in self._was_stale}
        histories = {id: self.clusters[id].history for id in born}
        for event in events:
            for id in (event.source, event.target):
                histories[id] = [*histories.get(id, [])[1 - HISTORY :], event]
        for id, survivor in outcome.merged:
            directory.redirects.put(id, survivor)
        for id in born.keys() - ids.values():
            directory.clusters.remove(id)
            if self._was_stale[id]:
                directory.set_deferred(id, False)
        for label, id in ids.items():
            cluster = self.clusters[label]
            cluster.born, cluster.history = born.get(id, self.number), histories.get(id, [])
            directory.clusters.put(id, cluster)
            if cluster.stale != self._was_stale.get(id, False):
                directory.set_deferred(id, cluster.stale)
        directory.store.add("entities", len(ids) - len(born))
