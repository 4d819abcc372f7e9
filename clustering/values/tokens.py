"""Comparators that pair up the words of two values."""

from rapidfuzz.distance import OSA

from onefold.clustering.values.names import is_short_form

MAX_WORDS = 24


def token_similarity(a: str, b: str) -> float:
    """The mean of each word's best match (Li, Bao and Shi 2007, Eq. 4), taken both ways to be symmetric."""
    left, right = a.split()[:MAX_WORDS], b.split()[:MAX_WORDS]
    table = [[OSA.normalized_similarity(x, y) for y in right] for x in left]
    return (sum(map(max, table)) / len(left) + sum(map(max, zip(*table, strict=True))) / len(right)) / 2


def _name_word(a: str, b: str) -> float:
    if a == b:
        return 1.0
    if is_short_form(a, b):
        return 0.9
    edits: float = OSA.normalized_similarity(a, b)
    if a.startswith(b) or b.startswith(a):
        return max(edits, 0.85 if min(len(a), len(b)) > 2 else 0.7)
    return edits


def name_similarity(a: str, b: str) -> float:
    """Two names are as alike as their worst pair of words: a shared surname does not make one person.

    Words may be in any order, shortened, familiar forms, or left out of one name.
    """
    if " " not in a and " " not in b:
        return _name_word(a, b)
    left, right = a.split()[:MAX_WORDS], b.split()[:MAX_WORDS]
    if (len(left), left) > (len(right), right):
        left, right = right, left
    worst = 1.0
    free = list(right)
    for word in sorted(left, key=lambda word: (word not in right, -len(word))):
        similarity, partner = max((_name_word(word, other), other) for other in free)
        free.remove(partner)
        worst = min(worst, similarity)
    if not free:
        return worst
    return max(0.85 * worst, OSA.normalized_similarity("".join(left), "".join(right)))
