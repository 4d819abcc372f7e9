"""Why two records are, or are not, one entity."""

from itertools import pairwise, product
from typing import ClassVar, Literal

from msgspec import Struct

from onefold.clustering.edges import BINDS, REPELS
from onefold.clustering.marks import Marks, conflict
from onefold.clustering.matching.scorer import Part, Scored, probability
from onefold.clustering.queries.columns import WHOLE_RECORD
from onefold.clustering.queries.decided import Decision
from onefold.clustering.queries.reasons import SENTENCES, Reason, deciding, listed, mainly
from onefold.clustering.queries.view import View
from onefold.clustering.records.changes import Verdict

_OUTVOTERS = 3  # that are named, of each entity


class Link(Struct, frozen=True):
    records: tuple[str, str]
    by: Literal["match", "copy", "judgement"]
    score: int | None = None


class Explained(Struct, frozen=True, kw_only=True):
    """The weights of `fields` add up to `score`, and a pair matches from `threshold`."""

    records: tuple[str, str]
    found: bool
    same_entity: bool
    entities: list[str | None]
    reason: Reason
    message: str
    judged: Verdict | None
    score: int | None
    probability: float | None  # that they are the same, by their own values; None without a model
    relation: str | None  # such as "same household"
    threshold: int
    scale: int
    fields: list[Part]
    path: list[str]  # the records that join them, themselves included; empty if they are apart
    links: list[Link]
    values: list[dict[str, str]]  # of each record, as they came in
    entered: list[dict[str, str]]  # the same, by field
    names: list[str]  # of the two records
    sizes: list[int]  # of their entities
    members: list[list[str]]  # of those, as many as one decision can name
    deciding: list[str]  # the fields that weigh most for the verdict of their own values
    swapped: bool  # one has its given name and surname in each other's place
    outvoted_by: list[str]  # some records of either's entity that do not match the other
    decisions: list[Decision]  # from which `judged` follows


class Side(Struct, array_like=True, frozen=True):
    """One of the two records."""

    entity: str | None = None
    size: int = 0
    name: str = ""
    values: dict[str, str] = {}
    entered: dict[str, str] = {}
    members: list[str] = []


class PairSeen(Struct, array_like=True):
    threshold: int
    scale: int
    sides: dict[int, Side]  # by the record's place in the question
    edge: int | None = None
    is_judged: bool = False  # the edge may be that of another record in one of the vertices
    is_ruled: bool = False
    links: list[Link] = []
    obstacle: tuple[str, str] | None = None
    outvoters: list[str] = []
    # If this shard has just one of the two: a record for each of its entity's marks.
    marked: dict[int, list[tuple[Marks, str]]] = {}


class Explain(Struct, array_like=True, frozen=True, tag="explain"):
    PART: ClassVar = PairSeen

    records: tuple[str, str]
    vertices: tuple[int | None, int | None]
    judged: Verdict | None
    comparison: Scored | None = None
    share_a_block: bool = False
    share_a_clean_source: bool = False
    swapped: bool = False
    decisions: list[Decision] = []

    def look(self, view: View) -> PairSeen:
        rows = {at: row for at, v in enumerate(self.vertices) if v and (row := view.vertices.find(v))}
        sides = {at: _side(view, self.records[at], row.cluster) for at, row in rows.items()}
        seen = PairSeen(view.threshold, view.scale, sides)
        a, b = self.vertices
        if rows and a and b:
            edge, seen.is_judged = view.workspace().scores(a).get(b), any(row.judged for row in rows.values())
            seen.edge, seen.is_ruled = None if edge is None else view.score(edge), edge == BINDS
            if len(rows) == 1:
                seen.marked = {at: _marked(view, row.cluster) for at, row in rows.items()}
            elif rows[0].cluster == rows[1].cluster:
                seen.links = _links(view, self.records, _path(view, a, b))
            else:
                seen.obstacle = _obstacle(view, rows[0].cluster, rows[1].cluster)
                seen.outvoters = _outvoters(view, a, b) + _outvoters(view, b, a)
        return seen

    def conclude(self, parts: list[PairSeen]) -> Explained:
        seen = _together(parts)
        sides = [next((part.sides[at] for part in parts if at in part.sides), Side()) for at in (0, 1)]
        entities = [side.entity for side in sides]
        score, fields = (self.comparison.score, self.comparison.parts) if self.comparison else (None, [])
        chance = self.comparison.probability if self.comparison else None
        if score is not None and seen.edge is not None and seen.edge not in (REPELS, score):
            name = "(records judged the same)" if seen.is_judged else "(a value too common to count)"
            score, fields = (
                seen.edge,
                [*fields, Part("(a rule)" if seen.is_ruled else name, seen.edge - score)],
            )
            chance = None if chance is None else probability(score / seen.scale)
        reason, is_match = self._reason(entities, seen), score is not None and score >= seen.threshold
        decisive, outvoters = deciding(fields, for_a_match=is_match), seen.outvoters * (reason == "outvoted")
        return Explained(
            records=self.records,
            found=all(entities),
            same_entity=bool(entities[0]) and entities[0] == entities[1],
            entities=entities,
            reason=reason,
            message=SENTENCES[reason].format(
                mainly=mainly(decisive, for_a_match=is_match),
                outvoters=f", such as {listed(outvoters)}" if outvoters else "",
                veto=" and ".join(self.comparison.veto if self.comparison else ()),
                rule=" and ".join(self.comparison.rule if self.comparison else ()),
                relation=self.comparison.relation if self.comparison else None,
                obstacle=" and ".join(seen.obstacle or ()),
                unmet="what they share is too common"
                if self.share_a_block
                else "they have too little in common",
                absent=" or ".join(r for r, entity in zip(self.records, entities, strict=True) if not entity),
            ),
            judged=self.judged,
            score=score,
            probability=chance,
            relation=self.comparison.relation if self.comparison else None,
            threshold=seen.threshold,
            scale=seen.scale,
            fields=fields,
            path=[self.records[0], *(link.records[1] for link in seen.links)] if seen.links else [],
            links=seen.links,
            values=[side.values for side in sides],
            entered=[side.entered for side in sides],
            names=[side.name for side in sides],
            sizes=[side.size for side in sides],
            members=[side.members for side in sides],
            deciding=decisive,
            swapped=self.swapped,
            outvoted_by=outvoters,
            decisions=self.decisions,
        )

    def _reason(self, entities: list[str | None], seen: PairSeen) -> Reason:
        if self.comparison is None:
            return "not-found"
        if self.judged:
            return "judged-same" if self.judged == "same" else "judged-different"
        matches = seen.edge is not None and seen.edge >= seen.threshold
        if entities[0] == entities[1]:
            if self.vertices[0] == self.vertices[1]:
                return "copies"
            return "ruled-same" if self.comparison.rule else "matched" if matches else "linked"
        if self.share_a_clean_source:
            return "clean-source"
        if matches:
            return "barred" if seen.obstacle else "outvoted"
        if self.comparison.verdict == "vetoed" and (self.share_a_block or seen.obstacle):
            return "vetoed"
        if self.comparison.relation:
            return "related"
        if seen.edge is None and not self.share_a_block:
            return "never-compared"
        if seen.edge is None and self.comparison.verdict != "non-match":
            return "barred" if seen.obstacle else "never-compared"
        return "scored-too-low"


def _side(view: View, record: str, id: str) -> Side:
    values, size = view.excerpt(record, WHOLE_RECORD), view.clusters[id].size
    return Side(id, size, view.name_of_record(record), values, view.entered(record), view.first_members(id))


def _outvoters(view: View, own: int, other: int) -> list[str]:
    """Records of one vertex's entity that do not match the other vertex."""
    members, matches = view.clusters[view.vertices[own].cluster].vertices, view.workspace().matches(other)
    return list(map(view.first_record, sorted(members - {own, *matches})[:_OUTVOTERS]))


def _marked(view: View, id: str) -> list[tuple[Marks, str]]:
    first: dict[Marks, int] = {}
    for vertex in sorted(view.clusters[id].vertices):
        first.setdefault(view.vertices[vertex].all_marks, vertex)
    return [(marks, view.first_record(vertex)) for marks, vertex in first.items() if marks]


def _together(parts: list[PairSeen]) -> PairSeen:
    """If the two are on different shards, one of those has their edge."""
    seen = max(parts, key=lambda part: (len(part.sides), part.edge is not None))
    seen.is_judged = any(part.is_judged for part in parts)
    sides = ([each for part in parts for each in part.marked.get(at, ())] for at in (0, 1))
    rivals = ((a, b) for (ours, a), (theirs, b) in product(*sides) if conflict(ours, theirs))
    seen.obstacle = seen.obstacle or next(rivals, None)
    return seen


def _path(view: View, start: int, end: int) -> list[int]:
    """The strongest of the shortest chains of matches within their entity; empty if it awaits a split."""
    import networkx  # it is slow to import, and nothing else needs it

    space, members = view.workspace(), view.clusters[view.vertices[start].cluster].vertices
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_node(start)
    layer = [start]
    while layer and end not in graph:
        edges = [
            (near, far, 1 / (space.lifts[space.edges[near][far]] - space.cost))
            for near in layer
            for far in sorted(space.matches(near))
            if far in members and far not in graph
        ]
        graph.add_weighted_edges_from(edges)
        layer = sorted({far for _, far, _ in edges})
    return list(networkx.dijkstra_path(graph, start, end)) if end in graph else []


def _links(view: View, records: tuple[str, str], path: list[int]) -> list[Link]:
    links, here = [], records[0]

    def go_within(vertex: int, record: str) -> None:
        if record != here:
            links.append(Link((here, record), "judgement" if view.vertices[vertex].judged else "copy"))

    for near, far in pairwise(path):
        leaving, arriving = view.ends(view.faces(near), view.faces(far))
        leaving = leaving if view.vertices[near].judged else here
        arriving = records[1] if far == path[-1] and not view.vertices[far].judged else arriving
        go_within(near, leaving)
        links.append(Link((leaving, arriving), "match", view.score(view.workspace().edges[near][far])))
        here = arriving
    if path:
        go_within(path[-1], records[1])
    return links


def _obstacle(view: View, one: str, other: str) -> tuple[str, str] | None:
    """Two records, one of each entity, that may not be together."""
    space, clusters = view.workspace(), view.clusters
    for vertex in sorted(clusters[one].vertices):
        if rivals := space.rivals(vertex, next(iter(clusters[other].vertices))):
            return view.first_record(vertex), view.first_record(min(rivals))
    return None
