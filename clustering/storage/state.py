"""The engine's state in one store, as a value. It is held in memory, so it is for small stores."""

from msgspec import Struct

from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables, tables_of

LEDGER_COUNTS = (
    "changes",
    "records",
    "doublings",
    "judgements",
    "sources",
    "imported",
    "rebuilds",
    "regroupings",
    "learned at",
)

_COUNTS = (*LEDGER_COUNTS, "entities", "deferred", "prior", "swept", "to sweep", "routed", "repaired")
_TABLES = tables_of("ledger", "match", "repair", "shards")


class State(Struct, array_like=True, frozen=True):
    rows: list[tuple[bytes, bytes]]
    counts: dict[str, int]


def state_of(store: Store, tables: list[Tables] = _TABLES) -> State:
    """With what is uncommitted."""
    rows = [row for table in tables for row in store.current_rows(table)]
    return State(rows, {name: store.count(name) for name in _COUNTS})


def replace_state(store: Store, state: State) -> None:
    """By `Store.take_over`."""
    store.take_over(_TABLES, state.rows)
    for name, count in state.counts.items():
        store.counts.put(name, count)
