"""Compares titles, organisations and addresses word by word. Rare words count most, and numbers decide."""

import re
from collections.abc import Callable
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel, LCSseq
from rapidfuzz.process import extractOne

from onefold.clustering.memo import Memo
from onefold.clustering.values.han import HAN, romanise
from onefold.clustering.values.levels import CLOSE, CONFLICT, DIFFERENT, FAINT, MOSTLY, PART, PARTLY, SLIP

MAX_WORDS = 32

_TOKEN = re.compile(rf"(\d+(?:\.\d+|x\d+\b)?)(?:(?:st|nd|rd|th)\b)?|({HAN.pattern}|[^\d\s{HAN.pattern[1:]}+)")
_NUMBER = re.compile(r"[a-z]|x+[sl]|[\d.]+(x\d+)?")  # letters number things too: flat B, size XL
_NUMERALS = {
    word: str(number)
    for series in (
        "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
        "one two three four five six seven eight nine ten",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, word in enumerate(series.split(), start=1)
} | {"small": "s", "medium": "m", "large": "l"}
_RARE = 10  # bits: no word weighs more
_GARBLED = 0.6  # and of two stretches of words, where the spaces may have slipped too
_MISSPELT = 0.7  # the least similarity of two spellings of one word


def tokens(value: str) -> list[str]:
    """Its words, with digits parted from letters and every numeral in digits: `128gb ii` is 128, gb, 2."""
    found = _TOKEN.findall(value)[:MAX_WORDS]
    return [_NUMERALS.get(word, word) if word else digits.lstrip("0") or "0" for digits, word in found]


class _Words(NamedTuple):
    weights: dict[str, int]
    total: int
    joined: str
    initials: str
    numbers: list[str]
    runs: dict[str, list[str]]  # two or three neighbours, by how they would read without spaces


class Wording:
    """`bits` says how rare a word is, or 0 if it is too rare to be known. `split` gives a value's words.

    In an address the numbers are `ordered`: flat 1 at number 3 is not flat 3 at number 1.
    """

    def __init__(self, bits: Callable[[str], int], split: Callable[[str], list[str]], ordered: bool) -> None:
        self._bits = Memo(bits)
        self._split = split
        self._ordered = ordered
        self._words = Memo(self._weigh)

    def _weigh(self, value: str) -> _Words:
        words = self._split(value)
        weights: dict[str, int] = {}
        for word in words:
            is_repeated_number = self._ordered and word.isdigit() and word in weights
            weights["0" + word if is_repeated_number else word] = min(self._bits[word] or _RARE, _RARE)
        initials = "".join([word[0] for word in words if word.isalpha()]) if len(words) > 1 else "-"
        runs = {
            "".join(run): run
            for size in (2, 3)
            for at in range(len(words) - size + 1)
            for run in [words[at : at + size]]
        }
        numbers = list(filter(str.isdigit, words))
        return _Words(weights, sum(weights.values()), "".join(words), initials, numbers, runs)

    def __call__(self, a: str, b: str) -> int:
        left, right = (self._words[a], self._words[b]) if a < b else (self._words[b], self._words[a])
        if left.joined == right.joined and not self._ordered:
            return SLIP
        if left.joined == right.initials or right.joined == left.initials:
            return PART
        both = left.weights.keys() & right.weights.keys()
        shared = 2 * sum([left.weights[word] for word in both]) / (left.total + right.total or 1)
        if shared < 0.3 and Indel.normalized_similarity(left.joined, right.joined) < _GARBLED:
            return (
                FAINT if shared >= 0.2 else DIFFERENT
            )  # most pairs, and no search for slips would save them
        ours = [word for word in left.weights if word not in both]
        theirs = [word for word in right.weights if word not in both]
        ours, theirs = self._unpaired(*_without_runs(ours, theirs, right, left))
        lost = sum([left.weights[word] for word in ours]) + sum([right.weights[word] for word in theirs])
        shared = 1 - lost / (left.total + right.total or 1)
        if not ours and not theirs:
            if len(left.weights) == len(right.weights) == 1 and OSA.distance(left.joined, right.joined) > 1:
                return MOSTLY  # no other word says that Powers is meant for Flowers
            return CONFLICT if self._ordered and _are_reordered(left.numbers, right.numbers) else SLIP
        if shared < 0.4:
            return FAINT if shared >= 0.2 else DIFFERENT
        if not ours or not theirs:
            return CLOSE if shared >= 0.8 else PART
        if any(map(_NUMBER.fullmatch, ours)) and any(map(_NUMBER.fullmatch, theirs)):
            return CONFLICT
        is_garbled = not all(map(self._bits.__getitem__, ours + theirs))
        if is_garbled and Indel.normalized_similarity("".join(ours), "".join(theirs)) >= _GARBLED:
            return CLOSE
        return MOSTLY if shared >= 0.7 else PARTLY if shared >= 0.45 else FAINT

    def _unpaired(self, ours: list[str], theirs: list[str]) -> tuple[list[str], list[str]]:
        """The words that are left when misspelt and clipped ones have found their partners."""
        left, free = [], [word for word in theirs if not _NUMBER.fullmatch(word)]
        for word in ours:
            partner = self._partner(word, free) if free and not _NUMBER.fullmatch(word) else None
            if partner is None:
                left.append(word)
            else:
                free.remove(partner)
                theirs.remove(partner)
        return left, theirs

    def _partner(self, word: str, others: list[str]) -> str | None:
        if HAN.match(word):  # each character is a word, and is mistyped as another of its sound
            return next((other for other in others if romanise(other) == romanise(word)), None)
        found = extractOne(word, others, scorer=OSA.normalized_similarity, score_cutoff=_MISSPELT)
        if found and not (self._bits[word] and self._bits[found[0]]):  # two common words are both meant
            return found[0]
        for other in others:
            # A clipped word begins as the whole one does, and keeps the order of its letters: mfg, intl.
            if other[0] == word[0] and LCSseq.similarity(word, other) == min(len(word), len(other)):
                return other
        return None


def _are_reordered(a: list[str], b: list[str]) -> bool:
    return a != b and sorted(a) == sorted(b)


def _without_runs(
    ours: list[str], theirs: list[str], right: _Words, left: _Words
) -> tuple[list[str], list[str]]:
    """Less the words that are the same but for a space: pull over, pullover."""
    whole = [word for word in ours if word in right.runs], [word for word in theirs if word in left.runs]
    if not any(whole):
        return ours, theirs
    found = {part for word in whole[0] for part in (word, *right.runs[word])}
    found.update(part for word in whole[1] for part in (word, *left.runs[word]))
    return [word for word in ours if word not in found], [word for word in theirs if word not in found]
