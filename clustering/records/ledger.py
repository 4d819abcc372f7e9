"""The sequence step: numbers the changes, drops stale and idle ones, and gives records their vertices."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Protocol

from msgspec.structs import replace

from onefold.clustering.config.schema import Config
from onefold.clustering.records.changes import Judge, check_size
from onefold.clustering.records.claims import Claims
from onefold.clustering.records.decisions import Decisions
from onefold.clustering.records.drift import DriftWatch
from onefold.clustering.records.placement import Placement, StoredRecord
from onefold.clustering.steps import Cause, Content, Fields, Prepared, Step, Tally, Written
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


class Preparing(Protocol):
    def content(self, record: str, fields: Fields) -> Content: ...

    def matches_itself(self, content: Content) -> bool: ...


class Ledger:
    def __init__(self, config: Config, prepare: Preparing, store: Store, tally: Tally) -> None:
        self._learned_for = config.model.records if config.model else None
        self._content_of = prepare.content  # prepares a stored record again
        self.store = store
        self._tally = tally
        self._entries = store.table(Tables.RECORDS, str, StoredRecord)
        self._placement = Placement(store, prepare.matches_itself)
        self.decisions = Decisions(store)
        self.judgements = self.decisions.judgements
        self.drift = DriftWatch(config, store)
        self._claims = Claims(store, self.vertex_of)

    @property
    def number(self) -> int:
        """The number of the last change that had an effect."""
        return self.store.count("changes")

    @property
    def count(self) -> int:
        return self.store.count("records")

    @property
    def doublings(self) -> int:
        """How often the records have doubled since the model was learned."""
        return self.store.count("doublings")

    def find(self, record: str) -> StoredRecord | None:
        entry = self._entries.find(record)
        return entry if entry and entry.vertex is not None else None

    def vertex_of(self, record: str) -> int | None:
        entry = self._entries.find(record)
        return entry.vertex if entry else None

    def written(self, record: str) -> Written:
        """A live record's fields, with the number of the change that gave them."""
        entry = self._entries[record]
        return Written(entry.number, entry.fields or {}, entry.values)

    def backdate(self, record: str, number: int) -> None:
        self._entries[record].number = number
        self._entries.touch(record)

    def entries(self) -> Iterator[tuple[str, StoredRecord]]:
        """Every live record, and every deleted one that had a version, in the order of names."""
        return self._entries.scan()

    def vertices(self) -> Iterator[tuple[str, int]]:
        """Every live record, in the order of names, with its vertex."""
        return ((name, entry.vertex) for name, entry in self.entries() if entry.vertex is not None)

    def prefetch(self, changes: Iterable[Prepared]) -> None:
        changes = list(changes)
        names = [change.record for change in changes]
        self._entries.prefetch(names)
        self.judgements.prefetch(names)
        self._placement.copies.prefetch(change.content.digest for change in changes if change.content)

    def sequence(self, change: Prepared | Judge, time: datetime | None = None) -> list[Step]:
        """Record the change. It has no steps if it is stale, or moves no record.

        One that is refused with an `InputError` has changed nothing. `time` is for one that has none.
        """
        time = change.time or time
        steps = self._judge(replace(change, time=time)) if isinstance(change, Judge) else self._write(change)
        if steps and time:
            steps[0].time = time
        self._tally.changes += 1
        return steps

    def _judge(self, judge: Judge) -> list[Step]:
        if not self.decisions.note(judge):
            return []
        groups = sorted({tuple(self.judgements.must_link(record)) for record in judge.records})
        steps = [step for group in groups for step in self._regroup(list(group), {})]
        op = "clear" if judge.verdict == "clear" else "same" if judge.is_same else "different"
        return _caused(steps, Cause(op, sorted(judge.records)))

    def _write(self, change: Prepared) -> list[Step]:
        name, content = change.record, change.content
        entry = self._entries.find(name) or StoredRecord()
        is_current = change.version is None or entry.version is None or change.version > entry.version
        if change.where and entry.fields:
            is_current &= all(entry.fields.get(name, value) == value for name, value in change.where.items())
        if is_current and content and (change.keep or change.former):
            content = self._completed(change, content, entry)
            if content is None:
                self._tally.ignored += 1
                return []
        steps, number = [], self.number if change.entity else 0
        if is_current:
            if change.version is not None:
                entry.version = change.version
            if (entry.fields, entry.digest) != ((content.fields, content.digest) if content else (None, b"")):
                steps = self._apply(name, entry, content)
            if change.entity and entry.vertex:
                steps = self._claimed(change.entity, name, entry, steps, number)
            if entry.vertex is None and entry.version is None:
                if steps:
                    self._entries.remove(name)
            elif steps or change.version is not None:
                self._entries.put(name, entry)
        if not steps:
            self._tally.ignored += 1
        return steps

    def _claimed(self, id: str, name: str, entry: StoredRecord, steps: list[Step], before: int) -> list[Step]:
        """`before` is the number of the change before this one."""
        is_importing = self.store.count("imported") == before
        if claim := self._claims.note(id, name, entry.vertex or 0, is_importing):
            steps = steps or [self._placement.touch(name, entry)]
            steps[0].claim = claim
        if is_importing:
            self.store.counts.put("imported", self.number)
        return steps

    def _apply(self, name: str, entry: StoredRecord, content: Content | None) -> list[Step]:
        existed, source = entry.vertex is not None, name.partition(":")[0]
        if entry.fields is not None:
            self.drift.leave(source, entry.fields)
        if content:
            self.drift.come(source, content.fields, content.profile.values)
        count = self.store.add("records", 0 if existed == (content is not None) else -1 if existed else 1)
        entry.fields, entry.number = (content.fields, self.number + 1) if content else (None, 0)
        entry.values = content.profile.values if content else ()
        if name not in self.judgements:
            steps = [self._placement.place(name, entry, content)]
        elif content and content.digest == entry.digest:
            steps = [self._placement.touch(name, entry)]
        else:
            steps = [] if content else [self._placement.place(name, entry, None)]
            steps += self._regroup(
                self.judgements.must_link(name), {name: (entry, content)} if content else {}
            )
            steps = _caused(
                steps, Cause("delete" if not content else "update" if existed else "insert", [name])
            )
        # The prior steps down each time that the number of records first doubles.
        if self._learned_for and count >= self._learned_for << (self.doublings + 1):
            steps[0].doublings = self.store.add("doublings", 1)
        return steps

    def _regroup(self, group: list[str], members: dict[str, tuple[StoredRecord, Content]]) -> list[Step]:
        """Place a must-link group's live records afresh. `members` has the one that has just changed."""
        for name in group:
            if name not in members and (entry := self.find(name)):
                members[name] = (entry, self._content_of(name, entry.fields or {}))
                self._entries.touch(name)
        if group[0] not in self.judgements:  # its last judgement was cleared
            return [self._placement.place(name, *member) for name, member in members.items()]
        return self._placement.place_together(
            members, filter(None, map(self.find, self.judgements.cannot_link(group)))
        )

    def _completed(self, change: Prepared, content: Content, entry: StoredRecord) -> Content | None:
        """The content with the values that the change left out, or None if it has nothing to do.

        The two halves of a change of key may come in either order, and the create even before the old
        record's own changes. It then marks the old name, so that the delete only fills in what is missing,
        and does not bring back a record that has been deleted since.
        """
        former = (self._entries.find(change.former) if change.former else None) or StoredRecord()
        if change.keep is True:
            if former.fields is None or (entry.fields is None and former.successor == change.record):
                return None
            return self._merged(change, former.fields | (entry.fields or {}))
        is_heir = change.former and entry.fields is None
        stored, wanted = (former if is_heir else entry).fields or {}, set(change.keep or ())
        kept = {name: value for name, value in stored.items() if {name, name.partition(".")[0]} & wanted}
        content = self._merged(change, content.fields | kept) if kept else content
        if is_heir and change.former:
            former.successor = change.record
            self._entries.put(change.former, former)
        return content

    def _merged(self, change: Prepared, fields: Fields) -> Content:
        check_size(fields, "with the values that it keeps, the record")
        return self._content_of(change.record, fields)


def _caused(steps: list[Step], cause: Cause) -> list[Step]:
    return [replace(step, cause=cause) for step in steps[:1]] + steps[1:]
