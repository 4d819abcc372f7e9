"""The decisions, as people read them. The ledger alone has all of it."""

from datetime import datetime
from itertools import islice

from msgspec import Struct

from onefold.clustering.errors import JudgementError
from onefold.clustering.queries.columns import Columns
from onefold.clustering.records.changes import Judge, Verdict
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.search.terms import words_of

_WORDS = {"join": "joined", "take-out": "taken out"}
_NAMED = 3  # of a decision's records
_LOOKED_AT, _LISTED = 2_000, 2_000  # for one page: decisions, and their records


class Decision(Struct, frozen=True):
    id: str
    records: tuple[str, ...]
    verdict: Verdict
    time: datetime | None
    by: str | None
    names: list[str | None]  # of the first few records; None for one that does not exist


class DecisionPage(Struct, frozen=True):
    decisions: list[Decision]  # the newest first
    cursor: str | None  # set if there are more to look at


class Ruling(Struct, frozen=True):
    """What has become of a judgement that was sent."""

    refusal: str | None = None
    conflicts: list[Decision] = []
    standing: str | None = None  # the id of the decision that says what it does, which may be an earlier one


class Decided:
    def __init__(self, ledger: Ledger, columns: Columns) -> None:
        self._ledger, self._decisions, self._columns = ledger, ledger.decisions, columns

    def page(self, limit: int, cursor: str | None, wanted: str = "") -> DecisionPage:
        """With `wanted`, those with each of its words in a name, a record, the verdict or who decided."""
        words, found = words_of(wanted), list[Decision]()
        for count, (id, judge) in enumerate(self._decisions.newest_first(cursor)):
            if count == _LOOKED_AT:
                return DecisionPage(found, id)
            decision = self._shown(id, judge)
            if not words or _has_all(decision, words):
                if len(found) == limit or sum(len(each.records) for each in found) > _LISTED:
                    return DecisionPage(found, id)
                found.append(decision)
        return DecisionPage(found, None)

    def with_ids(self, ids: list[str]) -> list[Decision]:
        return [self._shown(id, judge) for id in ids if (judge := self._decisions.find(id))]

    def ruling_on(self, judge: Judge) -> Ruling:
        """Once it has had its turn. One that could be entered now, but is not there, counts as refused."""
        try:
            withdrawn, is_new = self._decisions.consider(judge)
        except JudgementError as error:
            return Ruling(str(error), self.with_ids(error.conflicts))
        if is_new or (withdrawn and judge.replaces):
            return Ruling("the judgement was rejected, or has been cleared since")
        return Ruling(standing=self._decisions.standing(judge))

    def _shown(self, id: str, judge: Judge) -> Decision:
        entries = ((record, self._ledger.find(record)) for record in islice(judge.records, _NAMED))
        names = [self._columns.name_of(r, entry.fields or {}) if entry else None for r, entry in entries]
        return Decision(id, judge.records, judge.verdict, judge.time, judge.by, names)


def _has_all(decision: Decision, words: list[str]) -> bool:
    said = (*decision.records, *decision.names, _WORDS.get(decision.verdict, decision.verdict), decision.by)
    text = " ".join(words_of(" ".join(filter(None, said))))
    return all(word in text for word in words)
