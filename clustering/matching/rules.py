"""The user's rules and vetoes, which decide a pair whatever its score."""

from typing import NamedTuple

from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Veto
from onefold.clustering.edges import BARRED, BINDS, NO_EDGE, REPELS
from onefold.clustering.kernels.arrays import Array, Flag, Float, Int32, Row, array_of, plain, row
from onefold.clustering.kernels.marking import kernel
from onefold.clustering.marks import Marks, mark_of
from onefold.clustering.matching.evidence import BOTH_MISSING, MISSING, Comparer
from onefold.clustering.matching.scorer import Scored
from onefold.clustering.values.kinds import KINDS, without_country
from onefold.clustering.values.packing import ITEM_BREAK, Values


@row
class Clause(Row):
    """A veto, or a rule that joins. It reads the outcomes from `start` to `end`."""

    start: Int32
    excuses: Int32  # where the fields of a veto's `unless` start
    end: Int32
    below: Float
    if_one_missing: Flag
    is_firm: Flag


class Clauses(NamedTuple):
    vetoes: Array[Clause]  # the firm ones first
    joining: Array[Clause]


class Rules:
    """What keeps a pair apart comes before what joins it. It adds its comparisons to the comparer's."""

    def __init__(self, config: Config, comparer: Comparer) -> None:
        match, names = config.match, list(config.fields)

        def clause(veto: Veto, is_exact: bool) -> tuple[int, int, int, float, bool, bool]:
            places = [
                comparer.similarity(name, replace(config.fields[name], compare="exact") if is_exact else None)
                for name in (*veto.fields, *veto.unless)
            ]
            start = places[0]
            return (
                start,
                start + len(veto.fields),
                start + len(places),
                veto.below,
                veto.if_one_missing,
                veto.firm,
            )

        exclusive = list(dict.fromkeys(name for rule in match.rule for name in rule.different))
        vetoes = [(Veto(fields=[name]), True) for name in exclusive]
        vetoes += [(veto, False) for veto in sorted(match.veto, key=lambda veto: not veto.firm)]
        self._vetoes = [veto for veto, _ in vetoes]
        self._joining = [rule.equal for rule in match.rule if rule.equal]
        self.clauses = Clauses(
            array_of(Clause, [clause(*veto) for veto in vetoes]),
            array_of(Clause, [clause(Veto(fields=fields), True) for fields in self._joining]),
        )
        self._marked = [
            (names.index(name), KINDS[config.fields[name].kind].has_country) for name in exclusive
        ]
        self.vetoing = {name for veto in self._vetoes for name in veto.fields}

    def marks(self, values: Values) -> Marks:
        """With these, repair keeps records apart that differ under a rule and were never compared."""
        if not self._marked:
            return ()
        marks = {
            mark_of(number, without_country(item) if has_country else item)
            for number, (field, has_country) in enumerate(self._marked, start=1)
            for item in filter(None, values[field].split(ITEM_BREAK))
        }
        return tuple(sorted(marks))

    def explain(self, outcomes: Array[Float], scored: Scored) -> Scored:
        veto, rule = _broken(plain(self.clauses), outcomes), _bound(plain(self.clauses), outcomes)
        if veto >= 0 and (self._vetoes[veto].firm or rule < 0):
            return replace(scored, verdict="vetoed", veto=self._vetoes[veto].fields)
        return (
            replace(scored, verdict="match", rule=self._joining[rule], relation=None) if rule >= 0 else scored
        )


@kernel
def ruled(clauses: Clauses, outcomes: Array[Float], edge: int, is_near: bool) -> int:
    """What the graph holds for a pair that has this edge by its score.

    A veto also leaves its mark on one that `is_near`: it would have had an edge but for the veto's fields.
    """
    if _bound(clauses, outcomes) >= 0:
        edge = BINDS
    veto = _broken(clauses, outcomes) if edge != NO_EDGE or is_near else -1
    if veto >= 0 and clauses.vetoes[veto].is_firm:
        return BARRED
    return REPELS if veto >= 0 and edge != BINDS else edge


@kernel
def _broken(clauses: Clauses, outcomes: Array[Float]) -> int:
    """The first veto that the pair breaks, or -1."""
    for at in range(len(clauses.vetoes)):
        veto, is_broken = clauses.vetoes[at], True
        for outcome in outcomes[veto.start : veto.excuses]:
            is_unknown = outcome == BOTH_MISSING or (outcome == MISSING and not veto.if_one_missing)
            is_broken = is_broken and outcome < veto.below and not is_unknown
        for outcome in outcomes[veto.excuses : veto.end]:
            is_broken = is_broken and outcome < veto.below
        if is_broken:
            return at
    return -1


@kernel
def _bound(clauses: Clauses, outcomes: Array[Float]) -> int:
    """The first rule that joins the pair, or -1."""
    for at in range(len(clauses.joining)):
        agrees = True
        for outcome in outcomes[clauses.joining[at].start : clauses.joining[at].end]:
            agrees = agrees and outcome == 1
        if agrees:
            return at
    return -1
