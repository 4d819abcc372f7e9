"""The entity ids that records have brought from an earlier system, and which records brought each.

Only the ledger sees all of them. It passes a claim on with the vertices of the earlier claimants, which puts
them on one repair shard, so that no two shards give out one id.
"""

from collections.abc import Callable

from msgspec import Struct

from onefold.clustering.records.changes import OUR_ID
from onefold.clustering.steps import Claim
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables

MAX_CLAIMANTS = 20  # so many decide where an id goes


class _Claimants(Struct, array_like=True, gc=False):
    regroupings: int  # that there had been by the first claim
    records: list[str]


class Claims:
    """`vertex_of` gives a record's, or None if it is not live."""

    def __init__(self, store: Store, vertex_of: Callable[[str], int | None]) -> None:
        self._store, self._vertex_of = store, vertex_of
        self._table = store.table(Tables.CLAIMS, str, _Claimants)

    def note(self, id: str, record: str, vertex: int, is_importing: bool) -> Claim | None:
        """None if it can change nothing. While a dataset `is_importing`, it has given out no id of its own.

        An id stays where it is after a rebuild, or once its claimants are gone: its shard is then unknown.
        """
        regroupings, known = self._store.count("regroupings"), self._table.find(id)
        if known is None:
            if not is_importing and OUR_ID.fullmatch(id):
                return None
            self._table.put(id, _Claimants(regroupings, [record]))
            return Claim(id, [vertex])
        if known.regroupings != regroupings or record in known.records or len(known.records) >= MAX_CLAIMANTS:
            return None
        if not (vertices := list(filter(None, map(self._vertex_of, known.records)))):
            return None
        known.records.append(record)
        self._table.touch(id)
        return Claim(id, [*vertices, vertex])
