"""Rules that keep two records apart, whatever their score."""

from clustering.config.schema import Config, Veto
from clustering.matching.comparators import best_pair, comparator
from clustering.matching.scorer import REPELS


class Vetoes:
    def __init__(self, config: Config) -> None:
        self._fields = {
            name: (index, comparator(name, field))
            for index, (name, field) in enumerate(config.fields.items())
        }
        self._rules = sorted(config.match.veto, key=lambda veto: not veto.firm)
        self.indexes = {self._fields[name][0] for veto in self._rules for name in veto.fields}

    def broken(self, a: tuple[str, ...], b: tuple[str, ...]) -> Veto | None:
        """A rule that the pair breaks, and a firm one if there is one."""
        for veto in self._rules:
            for name in veto.fields:
                agrees = self._agrees(veto, name, a, b)
                if agrees or (agrees is None and not self._half_missing(veto, name, a, b)):
                    break
            else:
                if not any(self._agrees(veto, name, a, b) for name in veto.unless):
                    return veto
        return None

    def edge(self, a: tuple[str, ...], b: tuple[str, ...], score: int) -> int | None:
        """What the graph holds for a pair with this score."""
        veto = self.broken(a, b) if self._rules else None
        return score if veto is None else None if veto.firm else REPELS

    def _agrees(self, veto: Veto, name: str, a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
        index, compare = self._fields[name]
        x, y = a[index], b[index]
        return (x == y or best_pair(compare, x, y)[0] >= veto.below) if x and y else None

    def _half_missing(self, veto: Veto, name: str, a: tuple[str, ...], b: tuple[str, ...]) -> bool:
        index, _ = self._fields[name]
        return veto.if_one_missing and a[index] != b[index]
