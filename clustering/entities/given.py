"""Gives entities the ids that their records bring from an earlier system.

An id goes to the entity with most of the records that brought it, unless that entity has such an id already.
It then redirects there, as if it had been merged away, and comes back if those records part from the others.
"""

from itertools import islice

from msgspec.structs import replace

from onefold.clustering.entities.directory import HISTORY, Directory, Join
from onefold.clustering.entities.ids import GUESTS, HOSTS, new_id
from onefold.clustering.repair.clusters import GIVEN
from onefold.clustering.steps import Cause, Claim, Event, Move, Outcome, Step


class Bestowal:
    """For one step with a claim, after its increment. It adds what it does to that increment's outcome."""

    def __init__(self, directory: Directory, step: Step, number: int, cause: Cause, outcome: Outcome) -> None:
        self._directory, self._step, self._outcome = directory, step, outcome
        self._number, self._cause = number, cause

    def carry_out(self, claim: Claim) -> list[tuple[str, str]]:
        """Returns the old and the new id of each entity that it renamed."""
        directory, id = self._directory, claim.id
        homes = [row.cluster if row else None for row in map(directory.graph.vertices.find, claim.vertices)]
        own, holder = homes[-1], directory.clusters.find(id)
        if own is None or own == id:
            return []
        if directory.clusters[own].born == GIVEN:
            if holder is None:
                self._redirect(id, own)
            return []
        lead = homes.count(own) - homes.count(directory.follow(id))
        if (lead <= 0 or len(homes) < 3) if holder else lead < 0:
            return []
        renames = [(own, id)]
        if holder:
            renames.insert(0, (id, new_id(f"{self._number} {id}", next(directory.members(holder)))))
            self._rename(*renames[0], born=self._number)
        else:
            self._end_redirect(id)
        self._rename(own, id, born=GIVEN)
        return renames

    def _redirect(self, id: str, own: str) -> None:
        directory, record = self._directory, self._step.record
        joins, survivor = directory.joins.find(own) or [], directory.redirects.find(id)
        if survivor is None:
            others = (member for member in directory.members(directory.clusters[own]) if member != record)
            join = Join(id, GIVEN, (), True, [record], own, list(islice(others, HOSTS)), False, [])
            directory.remember({own: [*joins, join]}, {id: own})
            self._outcome.merged.append((id, own))
            self._outcome.moves.append(self._move("merge", id, own, []))
        elif survivor == own:
            joins = [
                replace(j, guests=[*j.guests, record][:GUESTS]) if j.is_merge and j.id == id else j
                for j in joins
            ]
            directory.remember({own: joins} if joins else {}, {})

    def _end_redirect(self, id: str) -> None:
        directory = self._directory
        if (survivor := directory.redirects.find(id)) is not None:
            directory.redirects.remove(id)
            joins = directory.joins.find(survivor) or []
            if rest := [join for join in joins if not (join.is_merge and join.id == id)]:
                directory.joins.put(survivor, rest)
            elif joins:
                directory.joins.remove(survivor)

    def _rename(self, old: str, new: str, born: int) -> None:
        directory, outcome, vertices = self._directory, self._outcome, self._directory.graph.vertices
        cluster = directory.clusters[old]
        members, is_unpublished = list(directory.members(cluster)), cluster.born == self._number
        directory.clusters.remove(old)
        directory.clusters.put(new, cluster)
        cluster.born = born
        for vertex in cluster.vertices:
            vertices[vertex].cluster = new
            vertices.touch(vertex)
        if cluster.stale:
            directory.clustering.set_deferred(old, False)
            directory.clustering.set_deferred(new, True)
        leads: dict[str, str | None] = {}
        if joins := directory.joins.find(old):
            leads = {join.id: new for join in joins if join.is_merge}
            directory.joins.remove(old)
            directory.remember({new: joins}, leads)

        merged = {id: new if into == old else into for id, into in outcome.merged if id != new}
        if is_unpublished:
            outcome.moves = [replace(m, after=new) if m.after == old else m for m in outcome.moves]
        else:
            kind = "merge" if born == GIVEN else "split"
            outcome.moves.append(self._move(kind, old, new, members))
            event = Event(kind, old, new, len(members), self._number, self._cause, self._step.time)
            cluster.history = [*cluster.history[1 - HISTORY :], event]
            if born == GIVEN:
                directory.redirects.put(old, merged.setdefault(old, new))
        outcome.memberships = sorted((dict(outcome.memberships) | dict.fromkeys(members, new)).items())
        outcome.changed = sorted({*outcome.changed, new} - {old})
        outcome.edited = [edit for edit in outcome.edited if edit[1] != old]
        outcome.merged, outcome.emptied = list(merged.items()), [id for id in outcome.emptied if id != new]
        redirected = dict(outcome.redirected) | leads
        outcome.redirected = [(id, into) for id, into in redirected.items() if id != new and id not in merged]

    def _move(self, kind: str, before: str, after: str, records: list[str]) -> Move:
        return Move(kind, before, after, records, self._number, self._cause, self._step.time)
