"""Compares titles, organisations and addresses word by word. Rare words count most, and numbers decide."""

from typing import NamedTuple

from onefold.clustering.kernels.arrays import Array, Text
from onefold.clustering.kernels.basics import append, equal
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.values.distances import (
    LONGEST,
    Bits,
    common_length,
    edit_similarity,
    edits,
    indel_similarity,
)
from onefold.clustering.values.levels import CLOSE, CONFLICT, DIFFERENT, FAINT, MOSTLY, PART, PARTLY, SLIP
from onefold.clustering.values.tools import MOST_WORDS, Tools, Word, letters
from onefold.clustering.values.wording import (
    DIGITS,
    IS_HAN,
    KNOWN,
    LETTERS,
    NUMBER,
    REPEAT,
    SECOND,
    WEIGHT,
    WORD_HEADER,
)

_MISSPELT = 0.7  # the least similarity of two spellings of one word
_GARBLED = 0.6  # and of two stretches of words, where the spaces may have slipped too


class Phrase(NamedTuple):
    joined: Text  # its words, with no spaces
    words: Array[Word]


class Unpaired(NamedTuple):
    """A phrase's open words, taken together."""

    words: int
    weight: int
    has_number: bool
    are_known: bool


@kernel
def wording_level(tools: Tools, a: Text, b: Text, ordered: bool) -> int:
    """Of two forms. In an address the numbers are `ordered`: flat 1 at 3 is not flat 3 at 1."""
    bits = tools.bits
    left = _unpack(a, tools.spare[:LONGEST], tools.words[:MOST_WORDS])
    right = _unpack(b, tools.spare[LONGEST : 2 * LONGEST], tools.words[MOST_WORDS:])
    if not ordered and equal(left.joined, right.joined):
        return SLIP
    if _is_initials_of(left.joined, right) or _is_initials_of(right.joined, left):
        return PART
    all_ours, all_theirs = _unpaired(left), _unpaired(right)
    total = max(all_ours.weight + all_theirs.weight, 1)
    shared = _pair_equal_words(left, right) / total
    if shared < 0.3 and indel_similarity(bits, left.joined, right.joined) < _GARBLED:
        return FAINT if shared >= 0.2 else DIFFERENT  # most pairs, and no search for slips would save them
    _pair_runs(left, right)
    _pair_slips(bits, left, right)
    ours, theirs = _unpaired(left), _unpaired(right)
    shared = 1 - (ours.weight + theirs.weight) / total
    if not ours.words and not theirs.words:
        if all_ours.words == all_theirs.words == 1 and edits(bits, left.joined, right.joined) > 1:
            return MOSTLY  # no other word says that Powers is meant for Flowers
        return CONFLICT if ordered and _are_reordered(left, right) else SLIP
    if shared < 0.4:
        return FAINT if shared >= 0.2 else DIFFERENT
    if not ours.words or not theirs.words:
        return CLOSE if shared >= 0.8 else PART
    if ours.has_number and theirs.has_number:
        return CONFLICT
    if not (ours.are_known and theirs.are_known):
        x, y = _open_text(left, tools.spare[2 * LONGEST :]), _open_text(right, tools.spare[3 * LONGEST :])
        if indel_similarity(bits, x, y) >= _GARBLED:
            return CLOSE
    return MOSTLY if shared >= 0.7 else PARTLY if shared >= 0.45 else FAINT


@kernel
def _unpack(form: Text, buffer: Text, words: Array[Word]) -> Phrase:
    count = end = 0
    while len(form):
        word, following = words[count], WORD_HEADER + form[0]
        word.start, word.end = end, append(buffer, end, form[WORD_HEADER:following])
        word.traits, word.sound = form[1], form[2] | form[3] << 15
        word.is_open, word.is_in_run = not form[1] & REPEAT, False
        count, end, form = count + 1, word.end, form[following:]
    return Phrase(buffer[:end], words[:count])


@kernel
def _unpaired(phrase: Phrase) -> Unpaired:
    count, weight, has_number, are_known = 0, 0, False, True
    for word in phrase.words:
        if word.is_open:
            count, weight = count + 1, weight + (word.traits & WEIGHT)
            has_number = has_number or word.traits & NUMBER != 0
            are_known = are_known and word.traits & KNOWN != 0
    return Unpaired(count, weight, has_number, are_known)


@kernel
def _open_text(phrase: Phrase, buffer: Text) -> Text:
    end = 0
    for word in phrase.words:
        if word.is_open:
            end = append(buffer, end, letters(phrase.joined, word))
    return buffer[:end]


@kernel
def _is_initials_of(text: Text, phrase: Phrase) -> bool:
    count = 0
    for word in phrase.words:
        if word.traits & LETTERS:
            if count == len(text) or text[count] != phrase.joined[word.start]:
                return False
            count += 1
    return count == len(text) and len(phrase.words) > 1


@kernel
def _pair_equal_words(left: Phrase, right: Phrase) -> int:
    """Returns their weight, on both sides together."""
    weight = 0
    for word in left.words:
        for other in right.words:
            are_alike = (
                word.is_open and other.is_open and (word.sound, word.traits) == (other.sound, other.traits)
            )
            if are_alike and equal(letters(left.joined, word), letters(right.joined, other)):
                word.is_open = other.is_open = False
                weight += 2 * (word.traits & WEIGHT)
    return weight


@kernel
def _pair_runs(left: Phrase, right: Phrase) -> None:
    """Words that are the same but for a space: pull over, pullover."""
    for ours, theirs in ((left, right), (right, left)):
        for word in ours.words:
            if word.is_open and not word.traits & SECOND:
                word.is_in_run = _mark_run(letters(ours.joined, word), theirs) or word.is_in_run
    for phrase in (left, right):
        for word in phrase.words:
            word.is_open = word.is_open and not word.is_in_run


@kernel
def _mark_run(whole: Text, phrase: Phrase) -> bool:
    """Whether two or three of the phrase's words read as this one."""
    joined, words = phrase
    for size in range(3, 1, -1):
        for first in range(len(words) - size, -1, -1):
            if equal(whole, joined[words[first].start : words[first + size - 1].end]):
                for part in words[first : first + size]:
                    for word in words:
                        if not word.traits & SECOND and equal(letters(joined, word), letters(joined, part)):
                            word.is_in_run = True
                return True
    return False


@kernel
def _pair_slips(bits: Bits, left: Phrase, right: Phrase) -> None:
    """Misspelt and clipped words."""
    for word in left.words:
        if _may_slip(word):
            partner = _partner(bits, letters(left.joined, word), word, right)
            if partner >= 0:
                word.is_open = right.words[partner].is_open = False


@kernel
def _may_slip(word: Word) -> bool:
    return word.is_open and not word.traits & NUMBER


@kernel
def _partner(bits: Bits, text: Text, word: Word, phrase: Phrase) -> int:
    """Its place among the phrase's words, or -1."""
    best, closest, clipped = 0.0, -1, -1
    for at in range(len(phrase.words)):
        other = phrase.words[at]
        if not _may_slip(other):
            continue
        if word.traits & IS_HAN:  # each character is a word, and is mistyped as another of its sound
            if word.sound == other.sound:
                return at
            continue
        theirs = letters(phrase.joined, other)
        similarity = edit_similarity(bits, text, theirs)
        if similarity >= _MISSPELT and similarity > best:
            best, closest = similarity, at
        # A clipped word begins as the whole one does, and keeps the order of its letters: mfg, intl.
        may_be_clipped = clipped < 0 and text[0] == theirs[0]
        if may_be_clipped and common_length(bits, text, theirs) == min(len(text), len(theirs)):
            clipped = at
    if (
        closest >= 0 and not word.traits & phrase.words[closest].traits & KNOWN
    ):  # two common words are both meant
        return closest
    return clipped


@kernel
def _are_reordered(left: Phrase, right: Phrase) -> bool:
    """Whether they have the same numbers, in another order."""
    is_moved, at = False, 0
    for ours, theirs in ((right, left), (left, right)):
        for word in ours.words:
            text = letters(ours.joined, word)
            if word.traits & DIGITS and _times_in(text, ours) != _times_in(text, theirs):
                return False
    for word in left.words:
        if word.traits & DIGITS:
            while not right.words[at].traits & DIGITS:
                at += 1
            is_moved = is_moved or not equal(
                letters(left.joined, word), letters(right.joined, right.words[at])
            )
            at += 1
    return is_moved


@kernel
def _times_in(text: Text, phrase: Phrase) -> int:
    count = 0
    for word in phrase.words:
        if equal(text, letters(phrase.joined, word)):
            count += 1
    return count
