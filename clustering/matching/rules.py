"""The user's rules and vetoes, which decide a pair whatever its score."""

from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Veto
from onefold.clustering.matching.scorer import BINDS, REPELS, Scored
from onefold.clustering.memo import PairMemo
from onefold.clustering.steps import Marks
from onefold.clustering.values.comparators import Comparator, best_pair, comparator
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.normalise import ITEM_BREAK

Row: TypeAlias = tuple[str, ...]


class _Test(NamedTuple):
    field: int
    agrees: PairMemo[bool | None]  # None where a value is missing


def _test(field: int, compare: Comparator, below: float) -> _Test:
    return _Test(field, PairMemo(lambda x, y: x == y or best_pair(compare, x, y)[0] >= below, None))


class Rules:
    """What keeps a pair apart comes before what joins it."""

    def __init__(self, config: Config) -> None:
        names, match = list(config.fields), config.match

        def tests(fields: list[str], below: float) -> list[_Test]:
            return [_test(names.index(name), comparator(name, config.fields[name]), below) for name in fields]

        def equality(name: str) -> _Test:
            return _test(
                names.index(name), comparator(name, replace(config.fields[name], compare="exact")), 1
            )

        exclusive = list(dict.fromkeys(name for rule in match.rule for name in rule.different))
        self._vetoes: list[tuple[Veto, list[_Test], list[_Test]]] = [
            *((Veto(fields=[name]), [equality(name)], []) for name in exclusive),
            *(
                (veto, tests(veto.fields, veto.below), tests(veto.unless, veto.below))
                for veto in sorted(match.veto, key=lambda veto: not veto.firm)
            ),
        ]
        self._joining = [(rule.equal, list(map(equality, rule.equal))) for rule in match.rule if rule.equal]
        self._marked = [
            (names.index(name), KINDS[config.fields[name].kind].has_country) for name in exclusive
        ]
        self.vetoing = {test.field for _, conflicts, _ in self._vetoes for test in conflicts}

    def __bool__(self) -> bool:
        return bool(self._vetoes or self._joining)

    def marks(self, row: Row) -> Marks:
        """With these, repair keeps records apart that differ under a rule and were never compared."""
        marks = []
        for field, has_country in self._marked:
            items = row[field].split(ITEM_BREAK) if row[field] else []
            texts = map(without_country, items) if has_country else items
            marks.append(tuple(sorted(blake2b(text.encode(), digest_size=8).digest() for text in texts)))
        return tuple(marks) if any(marks) else ()

    def _broken(self, a: Row, b: Row) -> Veto | None:
        """A veto that the pair breaks, and a firm one if there is one."""
        for veto, conflicts, excuses in self._vetoes:
            for field, agrees in conflicts:
                x, y = a[field], b[field]
                if x == y or (agreed := agrees[x][y]) or (agreed is None and not veto.if_one_missing):
                    break
            else:
                if not any(agrees[a[field]][b[field]] for field, agrees in excuses):
                    return veto
        return None

    def _bound(self, a: Row, b: Row) -> list[str]:
        """The fields of a rule that joins the pair."""
        for fields, tests in self._joining:
            if all(agrees[a[field]][b[field]] for field, agrees in tests):
                return fields
        return []

    def edges(
        self, scored: dict[int, int], near: set[int], pair: Callable[[int], tuple[Row, Row]], count: int
    ) -> list[tuple[int, int | None]]:
        """What the graph holds for `count` pairs, of which some have an edge by their score.

        A veto also leaves its mark on the `near` ones, which would have had an edge but for its fields.
        """
        edges: list[tuple[int, int | None]] = []
        for at in range(count) if self._joining else sorted(scored.keys() | near):
            a, b = pair(at)
            edge = BINDS if self._bound(a, b) else scored.get(at)
            veto = self._broken(a, b) if edge is not None or at in near else None
            if veto and (veto.firm or edge != BINDS):
                edges.append((at, None if veto.firm else REPELS))
            elif edge is not None:
                edges.append((at, edge))
        return edges

    def explain(self, a: Row, b: Row, scored: Scored) -> Scored:
        veto, rule = self._broken(a, b), self._bound(a, b)
        if veto and (veto.firm or not rule):
            return replace(scored, verdict="vetoed", veto=veto.fields)
        return replace(scored, verdict="match", rule=rule, relation=None) if rule else scored
