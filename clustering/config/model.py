"""A learned model, as it stands in its JSON file.

A pair of records belongs to one *class*: the same, unrelated, or one of a few ways of being related.
Comparing a field gives a *cell*: its level, and for equal values also how common the value is. The model
holds, in bits, how likely each class is, and how likely each cell is in each class.
"""

import base64
import zlib
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from onefold.clustering.errors import ConfigError

CELLS = 24
MAX_SOURCES = 100  # that are told apart when drift is looked for
SAME, UNRELATED = 0, 1  # the first two classes

Role: TypeAlias = Literal["individual", "shared", "bookkeeping"]
Bits: TypeAlias = Annotated[float, Meta(ge=-1_000, le=1_000)]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
# By class and cell; in hundredths of a bit, against the class of unrelated pairs.
Table: TypeAlias = list[list[Annotated[int, Meta(ge=-100_000, le=100_000)]]]


class FieldModel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    role: Role | None = None
    weight: Bits = 1.0  # how much of its evidence counts
    by_similarity: bool = False  # its levels are those of its comparator's similarity
    values: str = ""  # packed: how common each bucket of values is
    words: str = ""  # and each bucket of words
    table: Table


class Echo(NamedTuple):
    """The shares of its evidence that a part of a place keeps, where it only repeats a finer part."""

    differing: Share = 1.0  # if any finer one differs too, and the move is vouched for
    equal: Share = 1.0  # if the nearest finer one is equal too


class TextModel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    damping: Annotated[int, Meta(ge=0)]  # added to a vector's squared length, so that thin records are weak
    rarity: str  # packed: a byte for each bucket of grams
    minimum: Share = 0  # a pair that is less alike is not scored
    table: Table = []  # its cells are even steps of similarity; empty if the text is no evidence


class RelationModel(Struct, frozen=True, omit_defaults=True):
    name: str  # what its pairs have in common; "" if they are only look-alikes, and so strangers
    needs: str | None = None  # a pair that lacks this field is not of the class


class Origin(Struct, frozen=True, kw_only=True):
    """What a model was learned from, and what of its configuration was learned with it."""

    records: Annotated[int, Meta(ge=1)]
    sources: dict[str, int]  # about how many records of each
    columns: list[str]  # by their keys
    # By setting: a hash of what learning chose, and as JSON the part of it that the user had given.
    guesses: dict[str, tuple[str, str]]
    labels: list[tuple[str, str, bool]]
    missed: Share  # the share of the same that it expects to give no edge


class Model(Struct, frozen=True, kw_only=True):
    format: Literal[2] = 2
    records: Annotated[int, Meta(ge=1)]  # the size of the data for which `priors` hold
    priors: Annotated[list[Bits], Meta(min_length=2)]  # of each class
    relations: list[RelationModel]  # the classes after the first two
    fields: dict[str, FieldModel]
    places: dict[str, Echo] = {}  # the fields that are parts of a place, the finest first
    vouchers: list[str] = []  # the fields in which one rare value vouches for a move
    text: TextModel
    origin: Origin | None = None  # None for a converted one


def pack(array: NDArray[np.uint8]) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def unpack(text: str) -> NDArray[np.uint8]:
    try:
        return np.frombuffer(zlib.decompressobj().decompress(base64.b64decode(text), 64 << 20), np.uint8)
    except (ValueError, zlib.error):
        raise damaged() from None


def damaged() -> ConfigError:
    return ConfigError("model", "is damaged; learn it again with `onefold init`")
