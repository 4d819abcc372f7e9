"""A learned model, as it stands in its JSON file. Weights are in bits. It holds no field's values."""

import base64
import zlib
from typing import Annotated, Literal, TypeAlias, TypeVar

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from clustering.errors import ConfigError

N = TypeVar("N", bound=np.generic)

# A comparison's level is the number of these that its similarity reaches. The last level is equality.
CUTS = (0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 1.0)
EQUAL = len(CUTS)

Bits: TypeAlias = Annotated[float, Meta(ge=-1_000, le=1_000)]
Chances: TypeAlias = Annotated[list[Annotated[float, Meta(gt=0, le=1)]], Meta(min_length=8, max_length=8)]


class FieldModel(Struct, frozen=True, kw_only=True):
    m: Chances  # of each level, between two records of one entity
    u: Chances  # and between two records taken at random
    weight: Bits  # how much of its evidence counts, since fields are not independent
    sampled: Annotated[int, Meta(ge=0)] = 0  # records that had the field
    frequent: str = ""  # packed: the checksum and count of each value that was seen more than twice


class TextModel(Struct, frozen=True, kw_only=True):
    weight: Bits  # of a similarity of 1
    minimum: Annotated[float, Meta(ge=0, le=1)]  # a pair that is less alike is not scored
    damping: Annotated[int, Meta(ge=0)]  # added to a vector's squared length, so that thin records are weak
    sampled: Annotated[int, Meta(ge=0)]
    rarity: str  # packed: a byte for each bucket of grams


class Model(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    records: Annotated[int, Meta(ge=1)]  # the size of the data for which `prior` holds
    prior: Bits
    fields: dict[str, FieldModel]
    text: TextModel


def pack(array: NDArray[np.generic]) -> str:
    return base64.b64encode(zlib.compress(array.astype(array.dtype.newbyteorder("<")).tobytes())).decode()


def unpack(text: str, kind: type[N]) -> NDArray[N]:
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), 64 << 20)
        return np.frombuffer(raw, np.dtype(kind).newbyteorder("<"))
    except (ValueError, zlib.error):
        raise ConfigError("model", "is damaged; learn it again with `onefold init`") from None
