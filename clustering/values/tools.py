"""The scratch space in which values are compared. Threads may not share one."""

from typing import NamedTuple

from onefold.clustering.kernels.arrays import Array, Flag, Int16, Int32, Int64, Row, Text, row, zeros
from onefold.clustering.kernels.basics import SPACE, place_of
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import BITS_LENGTH, LONGEST, Bits
from onefold.clustering.values.nicknames import Nicknames, nickname_table

MOST_WORDS = 32  # of each of two values


@row
class Word(Row):
    start: Int32  # in the text that it is of
    end: Int32
    traits: Int32
    sound: Int32
    is_open: Flag  # it has found no partner in the other value
    is_in_run: Flag


class Tools(NamedTuple):
    bits: Bits
    spare: Text  # room for four texts
    words: Array[Word]
    nicknames: Nicknames


def make_tools() -> Tools:
    return Tools(
        zeros(Int64, BITS_LENGTH), zeros(Int16, 4 * LONGEST), zeros(Word, 2 * MOST_WORDS), nickname_table()
    )


@kernel
def split(text: Text, words: Array[Word]) -> Array[Word]:
    """As many of its words as there is room for."""
    count = start = 0
    while start < len(text) and count < len(words):
        word = words[count]
        word.start, word.end, word.is_open = start, place_of(text, SPACE, start), True
        count, start = count + 1, word.end + 1
    return words[:count]


@kernel
def letters(text: Text, word: Word) -> Text:
    return text[word.start : word.end]
