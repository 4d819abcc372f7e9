"""Messages that came before their turn. Only those that outlast a step are stored."""

from clustering.storage.store import Store


class Stash:
    def __init__(self, store: Store) -> None:
        self._table = store.table(b"z", str, bytes)
        self._stored = {key for key, _ in self._table.scan()}
        self._fresh: dict[str, bytes] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._fresh or key in self._stored

    def first(self, prefix: str) -> str | None:
        return min((key for key in (*self._fresh, *self._stored) if key.startswith(prefix)), default=None)

    def put(self, key: str, message: bytes) -> None:
        self._fresh[key] = message

    def peek(self, key: str) -> bytes:
        return self._fresh[key] if key in self._fresh else self._table[key]

    def take(self, key: str) -> bytes:
        message = self.peek(key)
        self._fresh.pop(key, None)
        if key in self._stored:
            self._stored.remove(key)
            self._table.remove(key)
        return message

    def keep(self) -> None:
        """Call it as a step ends."""
        for key, message in self._fresh.items():
            self._table.put(key, message)
        self._stored.update(self._fresh)
        self._fresh.clear()
