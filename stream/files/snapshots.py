"""Finds the stored records that a snapshot of their sources lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from onefold.clustering.errors import InputError
from onefold.clustering.records.changes import DEFAULT_SOURCE, Delete, Upsert, split_name
from onefold.clustering.storage.store import Store, paced
from onefold.clustering.storage.tables import Tables
from onefold.stream.files.inputs import Inputs


@contextmanager
def deletes_for(inputs: Inputs, stored: Iterable[str], force: bool) -> Iterator[tuple[int, Iterator[Delete]]]:
    """Gives how many there are, and the deletes. It refuses before the first, if they are too many."""
    with Store() as scratch:
        is_held = scratch.table(Tables.SCRATCH, str, bool)
        sources = {file.source for file in inputs.files if file.source}
        for change in paced(inputs, [scratch]):
            if isinstance(change, Upsert):
                sources.add(change.source)
                is_held.put(f"{change.source}:{change.id}", True)
        sources = sources or {DEFAULT_SOURCE}
        counts, lacking = Counter[str](), Counter[str]()
        for record in paced(stored, [scratch]):
            if (source := split_name(record)[0]) in sources:
                counts[source] += 1
                if not is_held.find(record):
                    lacking[source] += 1
                    is_held.put(record, False)
        for source, count in lacking.items():
            if 2 * count > counts[source] and not force:
                raise InputError(
                    f"the snapshot lacks {count:,} of the {counts[source]:,} stored records of {source}, "
                    "so nothing was done; if they are really gone, add --force"
                )
        names = (split_name(record) for record, held in is_held.scan() if not held)
        yield lacking.total(), (Delete(id, source) for source, id in names)
