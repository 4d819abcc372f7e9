"""Which vertex each record is in: its own, that of its exact copies, or that of its must-link group."""

from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from onefold.clustering.steps import Content, Fields, Step
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


class StoredRecord(Struct, array_like=True, gc=False):
    """A record. Of a deleted one only the version is kept, and only if it had one."""

    version: int | None = None
    fields: Fields | None = None
    number: int = 0  # of the change that gave it these fields
    vertex: int | None = None
    digest: bytes = b""
    profile: int | None = None  # the number of its own profile, while it is judged
    successor: str | None = None  # the record that has taken its place under a new key
    values: tuple[str, ...] = ()  # normalised


class Copies(Struct, array_like=True, gc=False):
    """The vertex that identical records share. Those that say too little to match each other do not."""

    vertex: int
    count: int


class Placement:
    """It updates the entries that it is given, and leaves storing them to its caller."""

    def __init__(self, store: Store, matches_itself: Callable[[Content], bool]) -> None:
        self._store, self._matches_itself = store, matches_itself
        self.copies = store.table(Tables.COPIES, bytes, Copies)

    def place(self, name: str, entry: StoredRecord, content: Content | None) -> Step:
        """Move a record that is not judged to where its content belongs, or with none out of the graph."""
        number, old, was_judged = self._store.add("changes", 1), entry.vertex, entry.profile
        if content and content.digest == entry.digest and not was_judged:
            return Step(number, name, old, old)
        retired = self._leave(entry)
        if content is None:
            entry.vertex, entry.digest, entry.successor = None, b"", None
            return Step(number, name, old, None, retired)
        entry.digest = content.digest
        copies = self.copies.find(content.digest)
        if copies and (copies.count > 1 or self._matches_itself(content)):
            copies.count += 1
            self.copies.touch(content.digest)
            entry.vertex = copies.vertex
            return Step(number, name, old, copies.vertex, retired)
        new = entry.vertex = retired if retired and not was_judged else number
        if not copies and not content.profile.clean_sources:
            self.copies.put(content.digest, Copies(new, 1))
        return Step(number, name, old, new, retired, content.profile, content.packed)

    def touch(self, name: str, entry: StoredRecord) -> Step:
        """For a change that matching cannot see."""
        return Step(self._store.add("changes", 1), name, entry.vertex, entry.vertex)

    def place_together(
        self, members: Mapping[str, tuple[StoredRecord, Content]], cannot_link: Iterable[StoredRecord]
    ) -> list[Step]:
        """Move a must-link group's live records to one new vertex, which has the edges of all their profiles.

        The vertex is barred from those of the `cannot_link` records. One of them may be judged for the first
        time in this same increment, and have no such vertex yet. Placing it then sets the bar.
        """
        vertex = self._store.count("changes") + 1
        sources = tuple(sorted({s for _, content in members.values() for s in content.profile.clean_sources}))
        marks = tuple(sorted({mark for _, content in members.values() for mark in content.profile.marks}))
        barred = sorted({other.vertex for other in cannot_link if other.profile and other.vertex})
        steps = []
        for name, (entry, content) in members.items():
            number, profile = self._store.add("changes", 1), content.profile
            profile = replace(profile, clean_sources=sources, stands_for=vertex, marks=marks)
            steps.append(Step(number, name, entry.vertex, vertex, self._leave(entry), profile, b"", barred))
            entry.vertex, entry.digest, entry.profile = vertex, content.digest, number
        return steps

    def _leave(self, entry: StoredRecord) -> int | None:
        """Take a record from its vertex. Returns the number of the profile that is no longer needed."""
        if entry.profile or entry.vertex is None:
            retired, entry.profile = entry.profile, None
            return retired
        if (copies := self.copies.find(entry.digest)) and copies.vertex == entry.vertex:
            copies.count -= 1
            if copies.count:
                self.copies.touch(entry.digest)
                return None
            self.copies.remove(entry.digest)
        return entry.vertex
