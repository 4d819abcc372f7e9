"""How common a field's values or words are, kept so that they cannot be read back.

Only what several entities share is counted at all. It is hashed into a small table, in which one guess in
sixteen seems to be present whatever it is.
"""

from collections.abc import Mapping
from zlib import crc32

import numpy as np

from onefold.clustering.config.model import CELLS, pack, unpack
from onefold.clustering.values.levels import EQUAL

FEWEST_SHARERS = 5
BUCKETS_FOR_EACH = 16
RAREST = CELLS - EQUAL - 1


def checksum(value: str) -> int:
    return crc32(value.encode())


def pack_shares(shares: Mapping[int, float]) -> str:
    """From the share of the entities that has each value, which is given by its checksum."""
    if not shares:
        return ""
    table = np.full(len(shares) * BUCKETS_FOR_EACH + 1, RAREST + 1, np.uint8)
    bits = np.clip(np.rint(0.5 - np.log2(list(shares.values()))), 1, RAREST).astype(np.uint8)
    np.minimum.at(table, np.array(list(shares)) % len(table), bits)
    return pack(table % (RAREST + 1))


class Frequencies:
    def __init__(self, packed: str) -> None:
        self._table = np.minimum(unpack(packed), RAREST).tobytes() if packed else b""

    def __call__(self, value: str) -> int:
        """n if about one entity in 2 ** (n - 0.5) has the value; 0 if it is too rare to have been counted."""
        return self._table[checksum(value) % len(self._table)] if self._table else 0
