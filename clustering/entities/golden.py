"""Golden records: one value for each column of an entity, with the record that it came from."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate, islice
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.json import encode

from onefold.clustering.config.schema import GoldenRule
from onefold.clustering.entities.directory import Directory
from onefold.clustering.steps import Fields, Outcome, Scalar, Written

MAX_VALUES = 100  # under the rule "all"
MAX_BYTES = 400_000
CACHED_RECORDS = 50_000

Value: TypeAlias = Scalar | tuple[Scalar, ...]
FieldsOf: TypeAlias = Callable[[str], Written]


class Vote(NamedTuple):
    """One value of one record."""

    column: str
    rule: GoldenRule
    value: Value
    meaning: str  # the same for spellings that matching takes as equal
    preference: int  # of its source, the higher the better, where the rule asks for that
    kind: type  # or 1, 1.0 and true would be one vote


class GoldenValue(Struct, frozen=True, gc=False):
    value: Scalar | list[Scalar]
    record: str | list[str]  # under the rule "all", one for each value


Golden: TypeAlias = dict[str, GoldenValue]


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


class Ballot:
    """The votes of one entity's records. The result does not depend on the order in which they were cast."""

    def __init__(self) -> None:
        self.voters: dict[str, tuple[int, list[Vote]]] = {}
        self._columns: dict[str, dict[Vote, dict[int, str]]] = {}  # who cast each vote, by change number
        self._support: Counter[tuple[str, str]] = Counter()

    def cast(self, record: str, number: int, votes: list[Vote]) -> None:
        self.voters[record] = (number, votes)
        for vote in votes:
            self._columns.setdefault(vote.column, {}).setdefault(vote, {})[number] = record
        self._support.update([(vote.column, vote.meaning) for vote in votes])

    def withdraw(self, record: str) -> None:
        number, votes = self.voters.pop(record)
        for vote in votes:
            column = self._columns[vote.column]
            del column[vote][number]
            if not column[vote]:
                del column[vote]
            self._support[vote.column, vote.meaning] -= 1
            if not self._support[vote.column, vote.meaning]:
                del self._support[vote.column, vote.meaning]

    def result(self) -> Golden:
        return {name: self._choose(votes) for name, votes in sorted(self._columns.items()) if votes}

    def _choose(self, votes: dict[Vote, dict[int, str]]) -> GoldenValue:
        def rank(vote: Vote) -> tuple[int, int, int, str]:
            voters = votes[vote]
            if vote.rule == "longest":
                return len(str(vote.value)), len(voters), max(voters), ""
            if vote.rule in ("newest", "preferred-source"):
                return vote.preference, 0, max(voters), ""
            return self._support[vote.column, vote.meaning], len(voters), max(voters), vote.meaning

        def newest(vote: Vote) -> str:
            return votes[vote][max(votes[vote])]

        best = max(votes, key=rank) if len(votes) > 1 else next(iter(votes))
        if best.rule != "all":
            return GoldenValue(
                list(best.value) if isinstance(best.value, tuple) else best.value, newest(best)
            )
        distinct: dict[str, Vote] = {}
        for vote in sorted(votes, key=rank, reverse=True):
            distinct.setdefault(vote.meaning, vote)
        kept = list(islice(distinct.values(), MAX_VALUES))
        return GoldenValue(
            [vote.value for vote in kept if not isinstance(vote.value, tuple)], list(map(newest, kept))
        )


class Goldens:
    def __init__(
        self, directory: Directory, written: FieldsOf, votes: Callable[[str, Fields], list[Vote]]
    ) -> None:
        self._directory = directory
        self._written = written
        self._votes = votes
        self._ballots: dict[str, Ballot] = {}  # the least recently used first
        self._ballot_of: dict[str, Ballot] = {}  # by record
        self._room = CACHED_RECORDS

    def afresh(self, id: str) -> Golden:
        return self._count(self._directory.members(self._directory.clusters[id])).result()

    def current(self, id: str) -> Golden:
        """The same, for a caller that has it `follow` every outcome. An entity is then counted only once."""
        cluster = self._directory.clusters[id]
        self._room = max(self._room, 4 * cluster.size)  # or a huge entity would be counted again and again
        if (ballot := self._ballots.pop(id, None)) is None:
            ballot = self._count(self._directory.members(cluster))
            if cluster.size == 1:
                return ballot.result()
            while self._ballots and len(self._ballot_of) > self._room:
                self._drop(next(iter(self._ballots)))
            self._ballot_of.update(dict.fromkeys(ballot.voters, ballot))
        self._ballots[id] = ballot
        return ballot.result()

    def follow(self, outcome: Outcome) -> None:
        for record, id in (*outcome.memberships, *outcome.edited):
            if ballot := self._ballot_of.pop(record, None):
                ballot.withdraw(record)
            if id and (ballot := self._ballots.get(id)):
                self._ballot_of[record] = self._count([record], ballot)
        for id in (*outcome.emptied, *dict(outcome.merged)):
            self._drop(id)

    def forget(self) -> None:
        """Call it when entities come or go with no outcome."""
        self._ballots.clear()
        self._ballot_of.clear()

    def _drop(self, id: str) -> None:
        for record in self._ballots.pop(id, Ballot()).voters:
            del self._ballot_of[record]

    def _count(self, records: Iterable[str], ballot: Ballot | None = None) -> Ballot:
        ballot = ballot or Ballot()
        for record in records:
            number, fields = self._written(record)
            ballot.cast(record, number, self._votes(record, fields))
        return ballot
