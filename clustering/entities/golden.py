"""Golden records: one value for each column of an entity, with the record that it came from."""

from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate
from typing import NamedTuple, Protocol, TypeAlias

from msgspec.json import encode

from onefold.clustering.entities.ballot import Ballot, Golden, Vote, unopposed
from onefold.clustering.entities.directory import Directory
from onefold.clustering.steps import Outcome, Written

MAX_BYTES = 400_000
CACHED_RECORDS = 50_000

FieldsOf: TypeAlias = Callable[[str], Written]


class GoldenRecord(NamedTuple):
    entity: str
    size: int
    golden: Golden


def fitted(golden: Golden) -> tuple[Golden, int]:
    """A golden record less its largest values, if it would not fit a message, and how many those are."""
    if len(encode(golden)) <= MAX_BYTES:
        return golden, 0
    sizes = sorted((len(encode(item)), item[0]) for item in golden.items())
    totals = accumulate(size for size, _ in sizes)
    kept = {name for (_, name), total in zip(sizes, totals, strict=True) if total < MAX_BYTES}
    return {name: chosen for name, chosen in golden.items() if name in kept}, len(golden) - len(kept)


class Voting(Protocol):
    def votes(self, record: str, written: Written) -> list[Vote]: ...

    def recency(self, written: Written) -> int: ...

    def familiarity(self, column: str, meaning: str) -> int: ...


class Goldens:
    def __init__(self, directory: Directory, written: FieldsOf, voting: Voting) -> None:
        self._directory = directory
        self._written = written
        self._votes, self._recency, self._familiarity = voting.votes, voting.recency, voting.familiarity
        self._ballots: OrderedDict[str, Ballot] = OrderedDict()  # the least recently used first
        self._ballot_of: dict[str, Ballot] = {}  # by record
        self._room = CACHED_RECORDS

    def afresh(self, id: str) -> Golden:
        return self.of(self._directory.members(self._directory.clusters[id]))

    def of(self, records: Iterable[str]) -> Golden:
        return self._count(records).result()

    def current(self, id: str) -> tuple[Collection[str], Golden]:
        """The same, with the members, for a caller that has it `follow` every outcome.

        An entity is then counted only once.
        """
        if ballot := self._ballots.get(id):
            self._ballots.move_to_end(id)
            return ballot.voters, ballot.result()
        members = list(self._directory.members(self._directory.clusters[id]))
        if len(members) == 1 and (
            golden := unopposed(members[0], self._votes(members[0], self._written(members[0])))
        ):
            return members, golden
        self._room = max(self._room, 4 * len(members))  # or a huge entity would be counted again and again
        ballot = self._ballots[id] = self._count(members)
        self._ballot_of.update(dict.fromkeys(members, ballot))
        return members, ballot.result()

    def follow(self, outcome: Outcome) -> None:
        for record, id in outcome.memberships + outcome.edited if outcome.edited else outcome.memberships:
            if ballot := self._ballot_of.pop(record, None):
                ballot.withdraw(record)
            if id and (ballot := self._ballots.get(id)):
                written, self._ballot_of[record] = self._written(record), ballot
                ballot.cast(record, self._recency(written), self._votes(record, written))
        if outcome.emptied or outcome.merged:
            self.forget([*outcome.emptied, *dict(outcome.merged)])
        while len(self._ballot_of) > self._room:
            self.forget([next(iter(self._ballots))])

    def forget(self, ids: Iterable[str]) -> None:
        """Call it for entities that go with no outcome."""
        for id in ids:
            for record in self._ballots.pop(id, Ballot()).voters:
                del self._ballot_of[record]

    def _count(self, records: Iterable[str]) -> Ballot:
        ballot, written = Ballot(self._familiarity), {record: self._written(record) for record in records}
        for number, record in sorted([(self._recency(each), record) for record, each in written.items()]):
            ballot.cast(record, number, self._votes(record, written[record]))
        return ballot
