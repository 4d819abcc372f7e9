"""Turns the clusters that an increment leaves into entities: gives them ids, and says what changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from onefold.clustering.entities.directory import HISTORY, Directory
from onefold.clustering.entities.given import Bestowal
from onefold.clustering.entities.ids import Handover, Movement, new_id
from onefold.clustering.repair.draft import Draft
from onefold.clustering.steps import Cause, Event, Move, Outcome, Step, Tally


def kind_of(before: str | None, after: str | None, *, ends: bool, begins: bool) -> str:
    """Of a move that `ends` the first entity, by a merge into the second or a delete, or `begins` that."""
    if before is None:
        return "new" if begins else "join"
    if after is None:
        return "emptied" if ends else "leave"
    return "merge" if ends else "split" if begins else "move"


class Naming:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self.prefix = ""  # of every occasion. A rebuild sets it, since it uses the numbers of changes again.

    def new_id(self, occasion: str, smallest_member: str) -> str:
        return new_id(self.prefix + occasion, smallest_member)

    def bestow(self, step: Step, number: int, cause: Cause, outcome: Outcome) -> list[tuple[str, str]]:
        assert step.claim
        return Bestowal(self._directory, step, number, cause, outcome).carry_out(step.claim)

    def close(self, draft: Draft, occasion: str, cause: Cause, tally: Tally) -> Outcome:
        return self._if_nothing_moved(draft, cause) or _Closing(self._directory, draft).close(
            self.prefix + occasion, cause, tally
        )

    def _if_nothing_moved(self, draft: Draft, cause: Cause) -> Outcome | None:
        """Most updates and deletes change one record, and leave every id where it is."""
        if draft.origins or len(draft.changed) != 1 or len(draft.clusters) != len(draft.entities):
            return None
        directory, ((record, (id, vertex)),) = self._directory, draft.changed.items()
        if id is None or not draft.clusters[id].size:
            return None
        if directory.joins.find(id) if vertex is None else draft.vertices[vertex].cluster != id:
            return None
        for label, cluster in draft.clusters.items():
            directory.clusters.touch(label)
            if cluster.stale != draft.was_stale(label):
                directory.clustering.set_deferred(label, cluster.stale)
        if vertex is not None:
            return Outcome(edited=[(record, id)])
        left = Move("leave", id, None, [record], draft.number, cause, draft.time)
        return Outcome([(record, None)], [id], moves=[left])


class _Closing:
    def __init__(self, directory: Directory, draft: Draft) -> None:
        self._directory, self._draft = directory, draft
        self._graph, self._vertices = directory.graph, directory.graph.vertices

    def close(self, occasion: str, cause: Cause, tally: Tally) -> Outcome:
        """Give every cluster its id, store them, and say what changed. No two drafts share an occasion."""
        movement = self._movement()
        overlaps, old = movement.overlaps, self._draft.entities.keys()
        handover = Handover(
            movement,
            [label for label, cluster in self._draft.clusters.items() if cluster.size],
            lambda label: new_id(occasion, next(self._graph.records(self._draft.clusters[label].vertices))),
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
            edited=[(r, id) for r, (id, _) in sorted(self._draft.changed.items()) if id and r not in moves],
            redirected=[(id, survivor) for id, survivor in leads if id not in old],
        )
        went, number, time = defaultdict(list), self._draft.number, self._draft.time
        for record, _ in outcome.memberships:
            went[moves[record]].append(record)
        for (before, after), records in went.items():
            ends = merged.get(before or "") == after if after else before in outcome.emptied
            kind = kind_of(before, after, ends=ends, begins=after not in old)
            outcome.moves.append(Move(kind, before, after, records, number, cause, time))
        events = [
            Event(move.kind, move.before, move.after, len(move.records), number, cause, time)
            for move in outcome.moves
            if move.before and move.after
        ]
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
        gone.update(id for id, vertex in self._draft.changed.values() if id and vertex is None)
        # An entity's joins matter if it loses records, or if it gains another's, and so may lose its id.
        involved = gone | {label for id, label in overlaps if id != label and label in self._draft.entities}
        joins = {id: found for id in sorted(involved) if (found := self._directory.joins.find(id))}
        labels: dict[str, str | None] = {}
        if joins:
            for vertex, id in self._draft.origins.items():
                if id in joins:
                    labels |= dict.fromkeys(self._graph.records([vertex]), self._vertices[vertex].cluster)
            for record, (_, home) in self._draft.changed.items():
                labels[record] = None if home is None else self._vertices[home].cluster
        entities = {id: self._draft.clusters[id] for id in self._draft.entities}
        return Movement(
            entities, joins, overlaps, edited, self._went, lambda id, record: labels.get(record, id)
        )

    def _went(self, id: str, label: str) -> Iterator[str]:
        """The records that went from an id to a cluster; those that were not changed first."""
        for vertex in sorted(self._draft.clusters[label].vertices):
            if self._draft.origin(vertex) == id:
                yield from (
                    record for record in self._graph.records([vertex]) if record not in self._draft.changed
                )
        for record, (before, home) in sorted(self._draft.changed.items()):
            if before == id and home is not None and self._vertices[home].cluster == label:
                yield record

    def _overlaps(self) -> tuple[Counter[tuple[str, str]], dict[tuple[str, str], int]]:
        """How many records went from each old id to each cluster, and how many of those were edited."""
        overlaps: Counter[tuple[str, str]] = Counter()
        arrived: Counter[str] = Counter()
        changed_in: Counter[int] = Counter()
        for id, vertex in self._draft.changed.values():
            if vertex is not None:
                label = self._vertices[vertex].cluster
                changed_in[vertex] += 1
                arrived[label] += 1
                if id is not None:
                    overlaps[id, label] += 1
        edited = dict(overlaps)
        for vertex, id in self._draft.origins.items():
            row = self._vertices[vertex]
            if carried := row.size - changed_in[vertex]:
                arrived[row.cluster] += carried
                overlaps[id, row.cluster] += carried
        for id in self._draft.entities:
            if stayed := self._draft.clusters[id].size - arrived[id]:
                overlaps[id, id] += stayed
        return overlaps, edited

    def _relabel(self, ids: dict[str, str]) -> dict[str, tuple[str | None, str | None]]:
        """Put the ids on the vertices. Returns the old and new id of each record for which they differ."""
        moves: dict[str, tuple[str | None, str | None]] = {}
        renamed = (
            v for label, id in ids.items() if id != label for v in self._draft.clusters[label].vertices
        )
        for vertex in {*self._draft.origins, *renamed}:
            row = self._vertices[vertex]
            old, row.cluster = self._draft.origins.get(vertex, row.cluster), ids[row.cluster]
            if old != row.cluster:
                self._vertices.touch(vertex)
                moves.update(dict.fromkeys(self._graph.records([vertex]), (old, row.cluster)))
        for record, (before, home) in self._draft.changed.items():
            after = None if home is None else self._vertices[home].cluster
            moves[record] = (before, after)
            if before == after:
                del moves[record]
        return moves

    def _store(self, handover: Handover, events: list[Event]) -> None:
        directory, ids, old = self._directory, handover.ids, self._draft.entities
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
                directory.clustering.set_deferred(id, False)
        for label, id in ids.items():
            cluster = self._draft.clusters[label]
            cluster.born, cluster.parents = (
                handover.born.get(id, self._draft.number),
                handover.parents.get(id, ()),
            )
            cluster.has_strays = id in handover.with_strays
            cluster.history = histories.get(id, [])
            directory.clusters.put(id, cluster)
            if cluster.stale != old.get(id, False):
                directory.clustering.set_deferred(id, cluster.stale)
        directory.store.add("entities", len(ids) - len(old))
