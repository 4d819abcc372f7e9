"""Words drawn by Zipf's law: the common ones are listed, and the rare ones composed of syllables."""

from onefold.clustering.evaluation.people.dice import Dice

_STRIDE = 7919  # a prime, so that neighbouring ranks share no syllables and every compound is reached


class Vocabulary:
    """Each argument is a list of words with spaces between. A middle syllable may be left out."""

    def __init__(self, common: str, starts: str, middles: str, ends: str, flatness: float = 4) -> None:
        self._common, self._starts, self._ends = common.split(), starts.split(), ends.split()
        self._middles = ["", *middles.split()]
        self._pairs = len(self._starts) * len(self._ends)
        self._size = len(self._common) + self._pairs * len(self._middles)
        self._flatness = flatness

    def draw(self, dice: Dice) -> str:
        rank = dice.rank(self._size, self._flatness)
        if rank < len(self._common):
            return self._common[rank]
        middle, pair = divmod(rank - len(self._common), self._pairs)
        start, end = divmod(pair * _STRIDE % self._pairs, len(self._ends))
        return self._starts[start] + self._middles[middle] + self._ends[end]
