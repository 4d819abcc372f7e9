"""Which cluster gets which id, after records have moved between clusters.

An id goes to the cluster with its largest part, and of two ids in one cluster the one with more records
wins. But an entity remembers who joined it. When those part again, each side takes back the id that it had,
whatever their sizes have become. And an id that was split off another gives way to that one when they meet.
An id from an earlier system comes before any of ours.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from itertools import islice, product
from string import ascii_lowercase
from typing import NamedTuple

from msgspec.structs import replace

from onefold.clustering.entities.directory import Join
from onefold.clustering.repair.clusters import GIVEN, Cluster
from onefold.clustering.steps import Event

# A side of a join is known by so many of its records.
GUESTS, HOSTS = 200, 20
PARENTS = 4

_BASE_32_PAIRS = list(map("".join, product(ascii_lowercase + "234567", repeat=2)))  # b32encode is slow


def new_id(occasion: str, smallest_member: str) -> str:
    """An id that no other increment can make. The letter in front keeps spreadsheets from seeing a number."""
    digest = blake2b(f"{occasion} {smallest_member}".encode(), digest_size=10).digest()
    number = int.from_bytes(digest)
    return "e" + "".join([_BASE_32_PAIRS[number >> shift & 1023] for shift in range(70, -1, -10)])


class Movement(NamedTuple):
    """Where the records of some entities went. The clusters that they are now in go by labels."""

    entities: Mapping[str, Cluster]  # by id, for their age and parents
    joins: Mapping[str, list[Join]]  # by id, where there are any
    overlaps: Mapping[tuple[str, str], int]  # how many records went from an id to a label
    edited: Mapping[tuple[str, str], int]  # and how many of those were changed
    records: Callable[[str, str], Iterator[str]]  # and which they are
    label_of: Callable[[str, str], str | None]  # for an id and one of its records; None if it is deleted


class Handover:
    """`fresh` gives a new id for a label, and `labels` are those of all the clusters that have records."""

    def __init__(self, movement: Movement, labels: list[str], fresh: Callable[[str], str]) -> None:
        self._movement = movement
        self.born = {id: entity.born for id, entity in movement.entities.items()}  # for all but new ids
        self.parents = {id: entity.parents for id, entity in movement.entities.items()}
        self.histories: dict[str, list[Event]] = {id: e.history for id, e in movement.entities.items()}
        self.heirs: dict[str, str] = {}  # for each label that gets an id which is not new
        self.redirects: dict[str, str | None] = {}  # those that begin, change or, with None, end
        self.joins: dict[str, list[Join]] = defaultdict(list)  # by the ids that there now are
        self.with_strays = {id for id, entity in movement.entities.items() if entity.has_strays}
        self._claims: dict[str, dict[str, int]] = defaultdict(dict)  # an id's records, by label
        self._revived: dict[str, list[str]] = {}  # ids that were merged away and claim again, with records
        self._lasting: list[tuple[str, str, Join]] = []  # joins that hold: their old id and their label

        for (id, label), count in movement.overlaps.items():
            self._claims[id][label] = count
        self.with_strays.update(id for id, parts in self._claims.items() if len(parts) > 1)
        for id in sorted(movement.joins):
            self._undo_joins(id)
        losers = self._contest()
        self._fill_vacancies()
        self.ids = {label: self.heirs.get(label) or fresh(label) for label in labels}
        for (id, label), _ in sorted(movement.overlaps.items(), key=lambda item: (item[1], item[0])):
            if label not in self.heirs:
                self.parents[self.ids[label]] = (id,)
        self._keep_joins()
        self._add_joins(losers)

    def _undo_joins(self, id: str) -> None:
        """The latest first, so that an earlier join has the last word on where its host's id goes."""
        owners, lasting = {id}, []
        merged = {join.id for join in self._movement.joins[id] if join.is_merge}
        for join in reversed(self._movement.joins[id]):
            guests, hosts = self._by_label(id, join.guests), self._by_label(id, join.hosts)
            if not guests:
                if join.is_merge and join.has_strays:  # it would lead to strangers
                    self.redirects[join.id] = None
                continue
            together = _largest(guests) & _largest(hosts)
            there, here = min(together or _largest(guests)), min(together or _largest(hosts), default=None)
            join = replace(join, guests=guests[there], has_strays=join.has_strays or len(guests) > 1)
            if here is None or together:
                lasting.append((id, there, replace(join, hosts=hosts.get(there, []))))
                continue
            if join.is_merge:
                owners.add(join.id)
                self._revive(join, id)
                self._claims[join.id] = {there: len(join.guests)}
            elif not self._is_home(join.id, there, lasting):  # they went on, and not back
                continue
            host = join.host if join.host in merged else id  # the hosts may have changed their id since
            # The hosts' id may itself have been merged away since. It goes with them.
            for later in [
                item for item in lasting if item[2].is_merge and item[2].id == host and item[1] != here
            ]:
                lasting.remove(later)
                owners.add(host)
                self._revive(replace(later[2], has_strays=True), id)
            if host in owners:
                self._claims[host] = {here: self._movement.overlaps.get((host, here), len(hosts[here]))}
                if host in self._revived:
                    self._revived[host] = hosts[here]
        # An id that comes back gives way to the one that it was split off, so that one must claim too.
        for item in list(lasting):
            _, label, join = item
            if join.is_merge and any(
                join.id in self.parents[other] and label in self._claims[other] for other in owners - {id}
            ):
                lasting.remove(item)
                self._revive(join, id)
                self._claims[join.id] = {label: len(join.guests)}
        self._lasting += reversed(lasting)

    def _is_home(self, id: str, label: str, lasting: list[tuple[str, str, Join]]) -> bool:
        """Whether a cluster holds records of an id, which may have been merged away."""
        merged_there = (join.id for _, there, join in lasting if join.is_merge and there == label)
        return label in self._claims.get(id, ()) or id in merged_there

    def _revive(self, join: Join, parent: str) -> None:
        self._revived[join.id], self.born[join.id] = join.guests, join.born
        self.parents[join.id] = tuple(dict.fromkeys((parent, *join.parents)))[:PARENTS]
        self.histories[join.id] = join.history
        if join.has_strays:
            self.with_strays.add(join.id)

    def _by_label(self, id: str, records: list[str]) -> dict[str, list[str]]:
        parts = defaultdict(list)
        for record in records:
            if (label := self._movement.label_of(id, record)) is not None:
                parts[label].append(record)
        return parts

    def _contest(self) -> dict[str, str]:
        """Finds the heirs. Returns, for each id that gets no cluster, the label that it leads to."""
        counts: dict[tuple[str, str], int] = {}
        for id, parts in self._claims.items():
            most = max(parts.values())
            counts |= {(id, label): count for label, count in parts.items() if count == most}
        strength = dict(counts)
        for (id, label), count in counts.items():
            line = [id]
            for child in line:
                line += [p for p in self.parents[child] if p not in line and (p, label) in counts]
            for ancestor in line[1:]:
                strength[ancestor, label] += count

        def rank(claim: tuple[str, str]) -> tuple[bool, int, int, str, int, bool, str]:
            id, label = claim
            return (
                self.born[id] != GIVEN,
                -strength[claim],
                self.born[id],
                id,
                self._movement.edited.get(claim, 0),
                id != label,
                label,
            )

        losers: dict[str, str] = {}
        placed = set()
        for id, label in sorted(counts, key=rank):
            if id in placed:
                continue
            if label in self.heirs:
                losers.setdefault(id, label)
            else:
                self.heirs[label] = id
                placed.add(id)
                losers.pop(id, None)
        self.redirects |= dict.fromkeys(placed & self._revived.keys())
        return losers

    def _fill_vacancies(self) -> None:
        """A cluster that would need a new id takes back one that its records once had."""
        for id, label, join in reversed(self._lasting):
            if join.is_merge and label not in self.heirs:
                self._revive(join, id)
                self.heirs[label], self.redirects[join.id] = join.id, None

    def _keep_joins(self) -> None:
        for id, label, join in self._lasting:
            now = self.ids[label]
            if join.is_merge and join.id != now:
                self.joins[now].append(join)
                if now != id:
                    self.redirects[join.id] = now
            elif not join.is_merge and join.hosts:
                self.joins[now].append(join)

    def _add_joins(self, losers: dict[str, str]) -> None:
        overlaps = self._movement.overlaps
        moves = {
            (id, label)
            for id, label in overlaps
            if self.heirs.get(label, id) != id and id not in losers and self.heirs[label] not in self._revived
        }
        for id, label in sorted(moves | losers.items()):
            host, is_merge = self.heirs[label], id in losers
            guests, hosts = self._some(id, label, GUESTS), self._some(host, label, HOSTS)
            self.joins[host].append(
                Join(
                    id,
                    self.born[id],
                    self.parents[id],
                    is_merge,
                    guests,
                    host,
                    hosts,
                    id in self.with_strays,
                    self.histories[id] if is_merge else [],
                )
            )
            if is_merge:
                self.redirects[id] = host
                self.parents[host] = tuple(parent for parent in self.parents[host] if parent != id)

    def _some(self, id: str, label: str, count: int) -> list[str]:
        return list(islice(self._revived.get(id) or self._movement.records(id, label), count))


def _largest(parts: Mapping[str, list[str]]) -> set[str]:
    most = max(map(len, parts.values()), default=0)
    return {label for label, records in parts.items() if len(records) == most}
