"""The sequence step: numbers the changes, drops stale and idle ones, and gives records their vertices."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from clustering.config.schema import Config
from clustering.records.prepare import Preparer
from clustering.steps import Content, Fields, Prepared, Step, Tally
from clustering.storage.store import Store


class Entry(Struct, array_like=True, gc=False):
    """A record. Of a deleted one only the version is kept, and only if it had one."""

    version: int | None = None
    fields: Fields | None = None
    vertex: int | None = None
    digest: bytes = b""
    successor: str | None = None  # the record that has taken its place under a new key


class Copies(Struct, array_like=True, gc=False):
    """The vertex that identical records share."""

    vertex: int
    count: int


class Ledger:
    def __init__(self, config: Config, prepare: Preparer, store: Store, tally: Tally) -> None:
        self._learned_for = config.model.records if config.model else None
        self._prepare = prepare
        self._store = store
        self._tally = tally
        self._entries = store.table(b"r", str, Entry)
        self._copies = store.table(b"d", bytes, Copies)

    @property
    def number(self) -> int:
        """The number of the last change that had an effect."""
        return self._store.count("changes")

    @property
    def count(self) -> int:
        return self._store.count("records")

    def find(self, record: str) -> Entry | None:
        entry = self._entries.find(record)
        return entry if entry and entry.vertex is not None else None

    def entries(self) -> Iterator[tuple[str, Entry]]:
        """Every live record, and every deleted one that had a version, in the order of names."""
        return self._entries.scan()

    def vertices(self) -> Iterator[tuple[str, int]]:
        """Every live record, in the order of names, with its vertex."""
        return ((name, entry.vertex) for name, entry in self.entries() if entry.vertex is not None)

    def prefetch(self, changes: Iterable[Prepared]) -> None:
        changes = list(changes)
        self._entries.prefetch(change.record for change in changes)
        self._copies.prefetch(change.content.digest for change in changes if change.content)

    def sequence(self, change: Prepared) -> Step | None:
        """Record the change. None if it is stale, or changes nothing."""
        self._tally.changes += 1
        name, content = change.record, change.content
        entry = self._entries.find(name) or Entry()
        if content and (change.keep or change.former):
            content = self._completed(change, content, entry)
            if content is None:
                self._tally.ignored += 1
                return None
        step = None
        if change.version is None or entry.version is None or change.version > entry.version:
            if change.version is not None:
                entry.version = change.version
            if (entry.fields, entry.digest) != ((content.fields, content.digest) if content else (None, b"")):
                step = self._with_prior(self._apply(name, entry, content))
            if entry.vertex is None and entry.version is None:
                if step:
                    self._entries.remove(name)
            elif step or change.version is not None:
                self._entries.put(name, entry)
        self._tally.ignored += step is None
        return step

    def _apply(self, name: str, entry: Entry, content: Content | None) -> Step:
        number, old = self._store.add("changes", 1), entry.vertex
        self._store.add("records", (content is not None) - (old is not None))
        entry.fields = content.fields if content else None
        if content and content.digest == entry.digest:
            return Step(number, name, old, old)
        alone = old is not None and self._leave(entry.digest)
        if content is None:
            entry.vertex, entry.digest, entry.successor = None, b"", None
            return Step(number, name, old, None, alone)
        entry.digest = content.digest
        if content.shareable and (copies := self._copies.find(content.digest)):
            copies.count += 1
            self._copies.touch(content.digest)
            entry.vertex = copies.vertex
            return Step(number, name, old, copies.vertex, alone)
        new = entry.vertex = old if old is not None and alone else number
        if content.shareable:
            self._copies.put(content.digest, Copies(new, 1))
        return Step(number, name, old, new, False, content.profile, content.keys)

    def _completed(self, change: Prepared, content: Content, entry: Entry) -> Content | None:
        """The content with the values that the change left out, or None if it has nothing to do.

        The two halves of a change of key may come in either order, and the create even before the old
        record's own changes. It then marks the old name, so that the delete only fills in what is missing,
        and does not bring back a record that has been deleted since.
        """
        former = (self._entries.find(change.former) if change.former else None) or Entry()
        if change.keep is True:
            if former.fields is None or (entry.fields is None and former.successor == change.record):
                return None
            return self._prepare.content(change.record, former.fields | (entry.fields or {}))
        stored = entry.fields or {}
        if change.former and entry.fields is None:
            former.successor, stored = change.record, former.fields or {}
            self._entries.put(change.former, former)
        kept = {
            name: value
            for name, value in stored.items()
            if {name, name.partition(".")[0]} & {*(change.keep or ())}
        }
        return self._prepare.content(change.record, content.fields | kept) if kept else content

    def _with_prior(self, step: Step) -> Step:
        """The prior steps down each time that the number of records first doubles."""
        if self._learned_for and self.count >= self._learned_for << (self._store.count("doublings") + 1):
            return replace(step, doublings=self._store.add("doublings", 1))
        return step

    def _leave(self, digest: bytes) -> bool:
        """Take a record from its vertex, and say whether it was the last."""
        copies = self._copies.find(digest)
        if copies is None:
            return True
        copies.count -= 1
        if copies.count:
            self._copies.touch(digest)
        else:
            self._copies.remove(digest)
        return not copies.count
