"""Cuts a value that is too large for a message into pieces, for a compacted topic, and joins them again.

The pieces have keys of their own. After them, under the value's key, comes a head that counts them.
"""

from collections.abc import Callable
from hashlib import blake2b

from onefold.clustering.storage.store import Write
from onefold.clustering.storage.tables import Tables

MESSAGE_BYTES = 1_000_000  # what any broker takes by default; nothing that we send is larger
WHOLE_BYTES = 950_000  # of a value, which leaves room for its key
PIECE_BYTES = 900_000
PIECE = Tables.ROW_PIECES.prefix  # begins a piece's key

_HEAD = b"\xc1"  # neither MessagePack nor JSON can begin so
_DIGEST_BYTES = 16


def parts_of(value: bytes) -> list[bytes]:
    return [value[start : start + PIECE_BYTES] for start in range(0, len(value), PIECE_BYTES)]


def piece_key(key: bytes, index: int) -> bytes:
    return PIECE + index.to_bytes(4) + key


def owner_of(piece: bytes) -> bytes:
    """The key of the value that a piece is of."""
    return piece[len(piece_key(b"", 0)) :]


def cut(key: bytes, value: bytes | None) -> list[Write]:
    if value is None or len(value) <= WHOLE_BYTES:
        return [(key, value)]
    pieces: list[Write] = [(piece_key(key, index), part) for index, part in enumerate(parts_of(value))]
    return [*pieces, (key, _HEAD + _digest(value) + len(pieces).to_bytes(4))]


def is_head(value: bytes | None) -> bool:
    return value is not None and value[:1] == _HEAD


def joined(key: bytes, head: bytes, find: Callable[[bytes], bytes | None]) -> bytes | None:
    """None if its pieces have since been replaced. A later head or value then follows."""
    digest, count = head[1 : 1 + _DIGEST_BYTES], int.from_bytes(head[1 + _DIGEST_BYTES :])
    value = b"".join(find(piece_key(key, index)) or b"" for index in range(count))
    return value if _digest(value) == digest else None


def _digest(value: bytes) -> bytes:
    return blake2b(value, digest_size=_DIGEST_BYTES).digest()
