"""Rules that keep two records apart, whatever their score."""

from typing import NamedTuple

from clustering.config.schema import Config, Veto
from clustering.matching.comparators import Comparator, best_pair, comparator
from clustering.matching.scorer import REPELS
from clustering.memo import PairMemo


class _Test(NamedTuple):
    field: int
    agrees: PairMemo[bool | None]  # None where a value is missing


def _test(field: int, compare: Comparator, below: float) -> _Test:
    return _Test(field, PairMemo(lambda x, y: x == y or best_pair(compare, x, y)[0] >= below, None))


class Vetoes:
    def __init__(self, config: Config) -> None:
        names = list(config.fields)

        def tests(fields: list[str], below: float) -> list[_Test]:
            return [_test(names.index(name), comparator(name, config.fields[name]), below) for name in fields]

        self._rules = [
            (veto, tests(veto.fields, veto.below), tests(veto.unless, veto.below))
            for veto in sorted(config.match.veto, key=lambda veto: not veto.firm)
        ]
        self.fields = {test.field for _, conflicts, _ in self._rules for test in conflicts}

    def broken(self, a: tuple[str, ...], b: tuple[str, ...]) -> Veto | None:
        """A rule that the pair breaks, and a firm one if there is one."""
        for veto, conflicts, excuses in self._rules:
            for field, agrees in conflicts:
                x, y = a[field], b[field]
                if x == y or (agreed := agrees[x][y]) or (agreed is None and not veto.if_one_missing):
                    break
            else:
                if not any(agrees[a[field]][b[field]] for field, agrees in excuses):
                    return veto
        return None

    def edge(self, a: tuple[str, ...], b: tuple[str, ...], score: int) -> int | None:
        """What the graph holds for a pair with this score."""
        veto = self.broken(a, b)
        return score if veto is None else None if veto.firm else REPELS
