"""Comparators that pair up the words of two values."""

from onefold.clustering.kernels.arrays import Array, Text
from onefold.clustering.kernels.basics import SPACE, append, equal, has_space, order_of, place_of, starts_with
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    LONGEST,
    Bits,
    edit_similarity,
    indel_distance,
    indel_similarity,
)
from onefold.clustering.values.nicknames import is_short_form, slot_of
from onefold.clustering.values.packing import units_of
from onefold.clustering.values.tools import MOST_WORDS, Tools, Word, letters, split

MAX_WORDS = 24


def sorted_words(text: str) -> bytes:
    """The form that `token_set` and `jaccard` take."""
    return units_of(" ".join(sorted(text.split())))


@kernel
def _both_split(tools: Tools, a: Text, b: Text) -> tuple[Array[Word], Array[Word]]:
    return split(a, tools.words[:MAX_WORDS]), split(b, tools.words[MOST_WORDS : MOST_WORDS + MAX_WORDS])


@kernel
def token_similarity(tools: Tools, a: Text, b: Text) -> float:
    """The mean of each word's best match (Li, Bao and Shi 2007, Eq. 4), taken both ways to be symmetric."""
    left, right = _both_split(tools, a, b)
    return (_mean_best(tools.bits, a, left, b, right) + _mean_best(tools.bits, b, right, a, left)) / 2


@kernel
def _mean_best(bits: Bits, a: Text, ours: Array[Word], b: Text, theirs: Array[Word]) -> float:
    total = 0.0
    for word in ours:
        best = 0.0
        for other in theirs:
            best = max(best, edit_similarity(bits, letters(a, word), letters(b, other)))
        total += best
    return total / len(ours)


@kernel
def _name_word(tools: Tools, a: Text, b: Text) -> float:
    if equal(a, b):
        return 1.0
    if is_short_form(tools.nicknames, slot_of(tools.nicknames, a), slot_of(tools.nicknames, b)):
        return 0.9
    similarity = edit_similarity(tools.bits, a, b)
    if starts_with(a, b) or starts_with(b, a):
        return max(similarity, 0.85 if min(len(a), len(b)) > 2 else 0.7)
    return similarity


@kernel
def name_similarity(tools: Tools, a: Text, b: Text) -> float:
    """Two names are as alike as their worst pair of words: a shared surname does not make one person.

    Words may be in any order, shortened, familiar forms, or left out of one name.
    """
    fewer, more = _both_split(tools, a, b)
    if (len(fewer) - len(more) or order_of(a, b)) > 0:
        a, b, fewer, more = b, a, more, fewer
    worst = 1.0
    for _ in range(len(fewer)):
        word = fewer[_next_to_pair(a, fewer, b)]
        best, partner = -1.0, 0
        for at in range(len(more)):
            other = letters(b, more[at])
            similarity = _name_word(tools, letters(a, word), other) if more[at].is_open else -2.0
            if similarity > best or (similarity == best and order_of(other, letters(b, more[partner])) > 0):
                best, partner = similarity, at
        word.is_open = more[partner].is_open = False
        worst = min(worst, best)
    if len(fewer) == len(more):
        return worst
    x, y = _unspaced(a, fewer, tools.spare), _unspaced(b, more, tools.spare[LONGEST:])
    return max(0.85 * worst, edit_similarity(tools.bits, x, y))


@kernel
def _next_to_pair(text: Text, words: Array[Word], other: Text) -> int:
    """First the words that the other name has too, and then the longest."""
    best, chosen = 0, 0
    for at in range(len(words)):
        word = letters(text, words[at])
        rank = len(word) + (LONGEST if _has_word(other, word) else 0)
        if words[at].is_open and rank > best:
            best, chosen = rank, at
    return chosen


@kernel
def _unspaced(text: Text, words: Array[Word], buffer: Text) -> Text:
    end = 0
    for word in words:
        end = append(buffer, end, letters(text, word))
    return buffer[:end]


@kernel
def _has_word(text: Text, word: Text) -> bool:
    start = 0
    while start < len(text):
        end = place_of(text, SPACE, start)
        if equal(text[start:end], word):
            return True
        start = end + 1
    return False


@kernel
def _set_apart(text: Text, other: Text, buffer: Text) -> tuple[Text, int, int, int]:
    """Of a text's distinct words: those that the other lacks, their count, the rest's count and length."""
    start = written = own = shared = length = 0
    previous = text[:0]
    while start < len(text):
        word = text[start : place_of(text, SPACE, start)]
        if not equal(word, previous):
            if _has_word(other, word):
                shared, length = shared + 1, length + len(word) + 1
            else:
                own, written = own + 1, append(buffer, written, word) + 1
                buffer[written - 1] = SPACE
        previous, start = word, start + len(word) + 1
    return buffer[: max(0, written - 1)], own, shared, max(0, length - 1)


@kernel
def jaccard(tools: Tools, a: Text, b: Text) -> float:
    _, ours, shared, _ = _set_apart(a, b, tools.spare)
    _, theirs, _, _ = _set_apart(b, a, tools.spare)
    return shared / (shared + ours + theirs)


@kernel
def token_set(tools: Tools, a: Text, b: Text) -> float:
    """Alone, the set ratio would make a text the equal of any text that contains its words."""
    in_order = indel_similarity(tools.bits, a, b) * 100
    if not has_space(a) and not has_space(b):
        return in_order / 100
    return (in_order + _set_ratio(tools, a, b)) / 200


@kernel
def _set_ratio(tools: Tools, a: Text, b: Text) -> float:
    """The best of three: the shared words against each text, and the texts with those words first."""
    ours, _, _, shared = _set_apart(a, b, tools.spare)
    theirs, _, _, _ = _set_apart(b, a, tools.spare[LONGEST:])
    if shared and not (len(ours) and len(theirs)):
        return 100.0
    lead = shared + 1 if shared else 0
    ratio = 100 - 100 * indel_distance(tools.bits, ours, theirs) / (2 * lead + len(ours) + len(theirs))
    if shared:
        rest = min(len(ours), len(theirs))
        ratio = max(ratio, 100 - 100 * (rest + 1) / (shared + lead + rest))
    return ratio
