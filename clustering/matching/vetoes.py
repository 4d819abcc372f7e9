"""Rules that keep two records apart, whatever their score."""

from clustering.config.schema import Config
from clustering.matching.comparators import best_pair, comparator


class Vetoes:
    def __init__(self, config: Config) -> None:
        fields = list(config.fields)
        self._rules = [
            (veto, fields.index(veto.field), comparator(veto.field, config.fields[veto.field]))
            for veto in config.match.veto
        ]

    def broken(self, a: tuple[str, ...], b: tuple[str, ...]) -> str | None:
        """The field of the first rule that the pair breaks."""
        for veto, index, compare in self._rules:
            x, y = a[index], b[index]
            if x != y and (best_pair(compare, x, y)[0] < veto.below if x and y else veto.if_one_missing):
                return veto.field
        return None
