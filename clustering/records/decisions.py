"""Each act of judging, with when and by whom: a verdict on a pair, a join, or a record taken out.

A decision is entered and withdrawn whole. A pair is judged for as long as some decision judges it.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from hashlib import blake2b

from msgspec import msgpack
from msgspec.structs import replace

from onefold.clustering.errors import JudgementError
from onefold.clustering.records.changes import Judge
from onefold.clustering.records.judgements import Judgements, Pair, ordered
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

# A change to a judged record matches its whole group again, so these bound the work of one change.
MAX_GROUP = 200
MAX_FOR_A_RECORD = 1_000

_NAMED = 10  # decisions, in one refusal
_LAST_DAY = datetime(9999, 12, 31, tzinfo=UTC)


def id_of(judge: Judge) -> str:
    """The newest sort first. A decision that is sent twice has one id, so it can be sent again safely."""
    age = (_LAST_DAY - judge.time) // timedelta(microseconds=1) if judge.time else 16**15 - 1
    digest = blake2b(msgpack.encode((judge.records, judge.verdict, judge.by)), digest_size=8)
    return f"{age:015x}{digest.hexdigest()}"


class Decisions:
    def __init__(self, store: Store) -> None:
        self.judgements = Judgements(store)
        self._table = store.table(Tables.DECISIONS, str, Judge)  # by id
        self._ids = store.table(Tables.DECIDED_PAIRS, str, list[str])  # of those that judge each pair

    def find(self, id: str) -> Judge | None:
        return self._table.find(id)

    def newest_first(self, start: str | None = None) -> Iterator[tuple[str, Judge]]:
        return self._table.scan(start=start)

    def note(self, judge: Judge) -> bool:
        """Whether it changes what follows for any pair. One that is refused changes nothing."""
        withdrawn, is_new = self.consider(judge)
        firsts = {each.records[0] for each in (judge, self.find(withdrawn or "")) if each}
        before = self._following_for(firsts)
        if withdrawn:
            self._withdraw(withdrawn)
        if is_new:
            self._enter(replace(judge, replaces=None))
        return self._following_for(firsts) != before

    def consider(self, judge: Judge) -> tuple[str | None, bool]:
        """The decision that it would withdraw, and whether it would be entered. Raises its refusal."""
        if judge.verdict == "clear" and not judge.replaces:
            return self._to_clear(judge.pairs()[0]), False
        old = self.find(judge.replaces) if judge.replaces and judge.replaces != id_of(judge) else None
        if old and set(old.records) != set(judge.records):
            raise JudgementError('"replaces" names a decision about other records')
        withdrawn = judge.replaces if old else None
        if judge.verdict == "clear" or self.standing(judge) not in (None, withdrawn):
            return withdrawn, False
        without = {pair for pair in old.pairs() if self._on(pair) == [withdrawn]} if old else set()
        if judge.is_same:
            self._check_same(judge.records, without)
        else:
            self._check_different(judge.records, without)
        self._check_room(judge)
        return withdrawn, True

    def behind(self, a: str, b: str) -> list[str]:
        """The decisions from which a pair's verdict follows."""
        ours, theirs = self.judgements.chains_from(a), self.judgements.chains_from(b)
        return self._ids_on(_chain(ours, b) if b in ours else self._bars_between([ours, theirs], ()))

    def _following_for(self, records: Iterable[str]) -> list[object]:
        groups = map(self.judgements.must_link, sorted(records))
        return [(group, self.judgements.cannot_link(group)) for group in groups]

    def _on(self, pair: Pair) -> list[str]:
        return self._ids.find("\t".join(pair)) or []  # no name holds a tab

    def _ids_on(self, pairs: Iterable[Pair]) -> list[str]:
        return list(dict.fromkeys(id for pair in pairs for id in self._on(pair)))[:_NAMED]

    def standing(self, judge: Judge) -> str | None:
        """The decision that says just the same."""
        alike = (id for id in self._on(judge.pairs()[0]) if self._table[id].verdict == judge.verdict)
        return next((id for id in alike if self._table[id].records == judge.records), None)

    def _to_clear(self, pair: Pair) -> str | None:
        ids = self._on(pair)
        own = next((id for id in ids if len(self._table[id].records) == 2), None)
        if ids and not own:
            raise self._refusal(f"{' and '.join(pair)} are judged", [pair])
        return own

    def _check_same(self, records: tuple[str, ...], without: Collection[Pair]) -> None:
        groups: list[dict[str, str]] = []
        for record in records:
            if not any(record in group for group in groups):
                groups.append(self.judgements.chains_from(record, without))
        if pairs := self._bars_between(groups, without):
            named = " and ".join(records) if len(records) == 2 else "some of these records"
            raise self._refusal(f"{named} are different", pairs)
        if len(groups) > 1 and sum(map(len, groups)) > MAX_GROUP:
            raise JudgementError(f"at most {MAX_GROUP} records can be judged the same as each other")

    def _check_different(self, records: tuple[str, ...], without: Collection[Pair]) -> None:
        group = self.judgements.chains_from(records[0], without)
        if same := [other for other in records[1:] if other in group]:
            pairs = [pair for other in same for pair in _chain(group, other)]
            raise self._refusal(f"{records[0]} and {same[0]} are the same", pairs)

    def _check_room(self, judge: Judge) -> None:
        added = [record for pair in judge.pairs() if not self._on(pair) for record in pair]
        if any(len(self.judgements.of(r)) + added.count(r) > MAX_FOR_A_RECORD for r in set(added)):
            raise JudgementError(f"a record can have at most {MAX_FOR_A_RECORD:,} judgements")

    def _bars_between(self, groups: list[dict[str, str]], without: Collection[Pair]) -> list[Pair]:
        """Each "different" between two of the groups, and then the chains that lead to it."""
        group_of = {member: group for group in groups for member in group}
        bars = [
            (near, far)
            for near in sorted(group_of)
            for far, same in self.judgements.of(near).items()
            if not same and near < far and far in group_of and (near, far) not in without
        ]
        return bars + [pair for bar in bars for end in bar for pair in _chain(group_of[end], end)]

    def _refusal(self, what: str, pairs: list[Pair]) -> JudgementError:
        ids = self._ids_on(pairs)
        named = "; ".join(f"{_described(self._table[id])} ({id})" for id in ids)
        return JudgementError(
            f"{what} by earlier judgements; withdraw those first, by their ids: {named}", ids
        )

    def _enter(self, judge: Judge) -> None:
        self._table.put(id := id_of(judge), judge)
        for pair in judge.pairs():
            if not (ids := self._on(pair)):
                self.judgements.put(pair, judge.is_same)
            self._ids.put("\t".join(pair), sorted([*ids, id]))

    def _withdraw(self, id: str) -> None:
        for pair in self._table[id].pairs():
            if others := [other for other in self._on(pair) if other != id]:
                self._ids.put("\t".join(pair), others)
            else:
                self._ids.remove("\t".join(pair))
                self.judgements.put(pair, None)
        self._table.remove(id)


def _chain(before: dict[str, str], end: str) -> list[Pair]:
    pairs = []
    while before[end]:
        pairs.append(ordered(end, end := before[end]))
    return pairs[::-1]


def _described(judge: Judge) -> str:
    first, second, *more = judge.records
    others = f"{second} and {len(more)} more" if more else second
    if judge.verdict == "take-out":
        return f"{first} was taken out from {others}"
    return (
        f"{first} was joined to {others}" if judge.verdict == "join" else f"{first} {second} {judge.verdict}"
    )
