"""Chinese and mixed text (Li, Bao and Shi 2007, 1.3.3).

The paper looks up like-sounding characters and abbreviations in tables. Here sounds come from pinyin,
and an abbreviation is any short text that begins as the long one does and takes its characters in order.
"""

import re

from rapidfuzz.distance import Indel, LCSseq

from onefold.clustering.values.han import HAN, romanise
from onefold.clustering.values.tokens import token_similarity

# Sounds that many speakers do not tell apart.
_NEAR = re.compile(r"(?<=^[zcs])h|(?<=n)g$")
_ABBREVIATION = 0.85


def mixed_similarity(a: str, b: str) -> float:
    """The Han part and the rest are compared apart, and the two results averaged."""
    han_a, han_b = "".join(HAN.findall(a)), "".join(HAN.findall(b))
    rest_a, rest_b = HAN.sub(" ", a).strip(), HAN.sub(" ", b).strip()
    parts = []
    if han_a or han_b:
        parts.append(_han_similarity(han_a, han_b))
    if rest_a and rest_b:
        parts.append(token_similarity(rest_a, rest_b))
    elif rest_a or rest_b:
        parts.append(parts[0] * 0.6)
    return sum(parts) / len(parts)


def _han_similarity(a: str, b: str) -> float:
    sounds_a, sounds_b = ([_NEAR.sub("", romanise(character)) for character in text] for text in (a, b))
    similarity: float = (
        Indel.normalized_similarity(a, b) + 3 * Indel.normalized_similarity(sounds_a, sounds_b)
    ) / 4
    short, long = sorted((a, b), key=len)
    if len(short) > 1 and short[0] == long[0] and LCSseq.similarity(short, long) == len(short):
        return max(similarity, _ABBREVIATION)
    return similarity
