"""Chinese and mixed text (Li, Bao and Shi 2007, 1.3.3).

The paper looks up like-sounding characters and abbreviations in tables. Here sounds come from pinyin,
and an abbreviation is any short text that begins as the long one does and takes its characters in order.
"""

import array
import re
from zlib import crc32

from onefold.clustering.kernels.arrays import Text
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    Bits,
    common_length,
    indel_similarity,
)
from onefold.clustering.values.han import HAN, romanise
from onefold.clustering.values.packing import units_of
from onefold.clustering.values.tokens import token_similarity
from onefold.clustering.values.tools import Tools

# Sounds that many speakers do not tell apart.
_NEAR = re.compile(r"(?<=^[zcs])h|(?<=n)g$")
_ABBREVIATION = 0.85


def mixed_form(text: str) -> bytes:
    """How many Han characters it has, a unit for each, a unit for the sound of each, and then the rest."""
    han = HAN.findall(text)
    sounds = [crc32(_NEAR.sub("", romanise(character)).encode()) for character in han]
    units = array.array("H", [number & 0xFFFF for number in (len(han), *map(ord, han), *sounds)])
    return units.tobytes() + units_of(" ".join(HAN.sub(" ", text).split()))


@kernel
def mixed_similarity(tools: Tools, a: Text, b: Text) -> float:
    """Of two forms. The Han part and the rest are compared apart, and the two results averaged."""
    rest_a, rest_b = a[1 + 2 * a[0] :], b[1 + 2 * b[0] :]
    has_han, han = a[0] > 0 or b[0] > 0, _han_similarity(tools.bits, a, b)
    if len(rest_a) and len(rest_b):
        rest = token_similarity(tools, rest_a, rest_b)
        return (han + rest) / 2 if has_han else rest
    return (han + han * 0.6) / 2 if len(rest_a) or len(rest_b) else han


@kernel
def _han_similarity(bits: Bits, a: Text, b: Text) -> float:
    if a[0] > b[0]:
        a, b = b, a
    short, long = a[1 : 1 + a[0]], b[1 : 1 + b[0]]
    sounds = indel_similarity(bits, a[1 + a[0] : 1 + 2 * a[0]], b[1 + b[0] : 1 + 2 * b[0]])
    similarity = (indel_similarity(bits, short, long) + 3 * sounds) / 4
    if len(short) > 1 and short[0] == long[0] and common_length(bits, short, long) == len(short):
        return max(similarity, _ABBREVIATION)
    return similarity
