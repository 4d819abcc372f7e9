"""Payloads that came before their turn. Only those that outlast a step are stored."""

from typing import Any

from msgspec import msgpack

from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


class Pending:
    def __init__(self, store: Store, payload_type: Any) -> None:
        self._table = store.table(Tables.PENDING, str, bytes)
        self._stored = {key for key, _ in self._table.scan()}
        self._fresh: dict[str, Any] = {}
        self._decode = msgpack.Decoder(payload_type).decode

    def __contains__(self, key: str) -> bool:
        return key in self._fresh or key in self._stored

    def first(self, prefix: str) -> str | None:
        return min((key for key in (*self._fresh, *self._stored) if key.startswith(prefix)), default=None)

    def put(self, key: str, payload: object) -> None:
        self._fresh[key] = payload

    def peek(self, key: str) -> Any:
        return self._fresh[key] if key in self._fresh else self._decode(self._table[key])

    def take(self, key: str) -> Any:
        payload = self.peek(key)
        self._fresh.pop(key, None)
        if key in self._stored:
            self._stored.remove(key)
            self._table.remove(key)
        return payload

    def keep(self) -> None:
        """Call it as a step ends."""
        for key, payload in self._fresh.items():
            self._table.put(key, msgpack.encode(payload))
        self._stored.update(self._fresh)
        self._fresh.clear()
