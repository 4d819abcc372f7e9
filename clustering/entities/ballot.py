"""The votes of one entity's records for the values of its golden record."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeAlias

from msgspec import Struct

from onefold.clustering.config.schema import GoldenRule
from onefold.clustering.entities.spelling import are_a_slip_apart, echoes
from onefold.clustering.steps import Scalar

MAX_VALUES = 100  # under the rule "all"
NUMBER_BITS = 48  # a record's recency is the number of its change, with any time of its own above that

_MOST_FOR_AN_ECHO = 50  # records

Value: TypeAlias = Scalar | tuple[Scalar, ...]


class Vote(Struct, frozen=True, gc=False):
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


class _Poll(Struct, gc=False):
    """For one column."""

    voters: dict[Vote, dict[int, str]]  # who cast each vote, by recency
    support: dict[str, int]  # by meaning
    lead: Vote | None = None  # None until it is chosen again
    chosen: GoldenValue | None = None  # None too while there are slips, since other columns then have a say
    slips: Sequence[Vote] = ()  # those that tie with the lead, and are a slip apart from it

    def rank(self, vote: Vote) -> tuple[int, int, int, str]:
        voters = self.voters[vote]
        if vote.rule in ("most-frequent", "all"):
            return self.support[vote.meaning], len(voters), max(voters), vote.meaning
        if vote.rule == "longest":
            return len(str(vote.value)), len(voters), max(voters), ""
        return vote.preference, 0, max(voters), ""

    def are_tied(self, one: Vote, other: Vote) -> bool:
        """Whether their rule has no reason to prefer either."""
        if one.rule in ("newest", "preferred-source"):
            ours, theirs = (max(self.voters[vote]) >> NUMBER_BITS for vote in (one, other))
            return one.preference == other.preference and ours == theirs > 0
        return one.rule == "most-frequent" and self.support[one.meaning] == self.support[other.meaning]

    def newest(self, vote: Vote) -> str:
        return self.voters[vote][max(self.voters[vote])]


class Ballot:
    """The result does not depend on the order in which the votes were cast.

    `familiarity` says, for a column and a meaning, how much of that is known to be common.
    """

    __slots__ = ("_familiarity", "_newest", "_polls", "voters")

    def __init__(self, familiarity: Callable[[str, str], int] = lambda column, meaning: 0) -> None:
        self._familiarity = familiarity
        self.voters: dict[str, tuple[int, list[Vote]]] = {}
        self._polls: dict[str, _Poll] = {}  # in the order of their columns
        self._newest = 0

    def cast(self, record: str, number: int, votes: list[Vote]) -> None:
        """A column keeps its winner where that is plain, as it mostly is for the newest record."""
        self.voters[record], polls, columns = (number, votes), self._polls, len(self._polls)
        is_newest, self._newest = number > self._newest, max(number, self._newest)
        for vote in votes:
            meaning = vote.meaning
            if (poll := polls.get(vote.column)) is None:
                polls[vote.column] = _Poll({vote: {number: record}}, {meaning: 1}, vote, _alone(vote, record))
                continue
            voters, lead = poll.voters.setdefault(vote, {}), poll.lead
            voters[number] = record
            support = poll.support[meaning] = poll.support.get(meaning, 0) + 1
            if not (lead and is_newest and vote.rule == lead.rule == "most-frequent") or (
                support == poll.support[lead.meaning] and meaning != lead.meaning
            ):
                poll.lead = None
            elif support >= poll.support[lead.meaning]:
                if support == len(voters) or vote == lead:
                    poll.lead, poll.chosen, poll.slips = vote, _alone(vote, record), ()
                else:  # it has several spellings
                    poll.lead = None
        if len(polls) > columns > 0:
            self._polls = {name: polls[name] for name in sorted(polls)}

    def withdraw(self, record: str) -> None:
        number, votes = self.voters.pop(record)
        for vote in votes:
            poll = self._polls[vote.column]
            poll.lead = None
            del poll.voters[vote][number]
            if not poll.voters[vote]:
                del poll.voters[vote]
            poll.support[vote.meaning] -= 1
            if not poll.support[vote.meaning]:
                del poll.support[vote.meaning]
            if not poll.voters:
                del self._polls[vote.column]

    def result(self) -> Golden:
        return {name: (poll.lead and poll.chosen) or self._choose(poll) for name, poll in self._polls.items()}

    def _choose(self, poll: _Poll) -> GoldenValue:
        if poll.lead is None:
            lead, *rest = ranked = sorted(poll.voters, key=poll.rank, reverse=True)
            poll.lead, poll.chosen = lead, _all_of(ranked, poll) if lead.rule == "all" else None
            poll.slips = [
                v for v in rest if poll.are_tied(v, lead) and are_a_slip_apart(v.meaning, lead.meaning)
            ]
        if poll.slips:
            likeliest = self._likeliest([poll.lead, *poll.slips])
            return _alone(likeliest, poll.newest(likeliest))
        poll.chosen = poll.chosen or _alone(poll.lead, poll.newest(poll.lead))
        return poll.chosen

    def _likeliest(self, votes: list[Vote]) -> Vote:
        """The one that other columns repeat the most, and then the most familiar."""
        column, polls = votes[0].column, self._polls.items() if len(self.voters) <= _MOST_FOR_AN_ECHO else ()
        others = [meaning for name, poll in polls if name != column for meaning in poll.support]
        most = max(heard := echoes([vote.meaning for vote in votes], others))
        loudest = (vote for vote, own in zip(votes, heard, strict=True) if own == most)
        return max(loudest, key=lambda vote: self._familiarity(column, vote.meaning))


def unopposed(record: str, votes: list[Vote]) -> Golden | None:
    """The result for an entity of one record, unless that has several votes in a column."""
    golden = {vote.column: _alone(vote, record) for vote in votes}
    return golden if len(golden) == len(votes) else None


def _alone(vote: Vote, record: str) -> GoldenValue:
    value = vote.value
    if isinstance(value, tuple):
        return GoldenValue(list(value), record)
    return GoldenValue([value], [record]) if vote.rule == "all" else GoldenValue(value, record)


def _all_of(ranked: list[Vote], poll: _Poll) -> GoldenValue:
    distinct: dict[str, Vote] = {}
    for vote in ranked:
        distinct.setdefault(vote.meaning, vote)
    kept = list(islice(distinct.values(), MAX_VALUES))
    values = [vote.value for vote in kept if not isinstance(vote.value, tuple)]
    return GoldenValue(values, list(map(poll.newest, kept)))
