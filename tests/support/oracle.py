"""What tangle.toml means, worked out by brute force over all pairs of records, with none of the engine."""

from collections import defaultdict
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from onefold.clustering import edges as engine
from onefold.clustering.edges import unpack_edges

BARRED = "barred"


def graph(records):
    """The score of each pair of records that should have an edge."""
    edges = {}
    for (a, x), (b, y) in combinations(sorted(records.items()), 2):
        both_placed = bool(x["place"] and y["place"])
        same_ending = both_placed and (x["name"][-1], x["place"][0]) == (y["name"][-1], y["place"][0])
        if x["name"][0] == y["name"][0] or same_ending:
            score = Levenshtein.normalized_similarity(x["name"], y["name"])
            if both_placed:
                score = (3 * score + Levenshtein.normalized_similarity(x["place"], y["place"])) / 4
            if round(score * 10_000) >= 5_000:
                vetoed = x.get("sex") and y.get("sex") and x["sex"] != y["sex"]
                edges[a, b] = BARRED if vetoed else round(score * 10_000)
    return edges


def stored_graph(resolver):
    """The engine's graph, spelt out record by record."""
    stored, topology = resolver.engine.graph, resolver.engine.repairer.topology
    edges = {}
    for vertex, _ in stored.vertices.scan():
        records = list(stored.records([vertex]))
        edges.update(dict.fromkeys(combinations(records, 2), 10_000))
        for other, score in topology.edges(vertex).items():
            assert topology.edges(other)[vertex] == score
            assert unpack_edges(stored.vertices[max(vertex, other)].edges)[min(vertex, other)] == score
            for b in stored.records([other]):
                edges.update({(a, b): BARRED if score == engine.BARRED else score for a in records if a < b})
    return edges


def clusters(memberships):
    groups = defaultdict(set)
    for record, entity in dict(memberships).items():
        groups[entity].add(record)
    return dict(groups)


def partition(memberships):
    return {frozenset(group) for group in clusters(memberships).values()}


class Penalty:
    """Eq. 2.2, with the similarity that the configuration gives to weak and absent edges."""

    def __init__(self, edges, no_edge_cost):
        self.edges = edges
        self.absent = 0.5 - no_edge_cost
        self.cost = no_edge_cost

    def similarity(self, a, b):
        score = self.edges.get((min(a, b), max(a, b)), BARRED)
        if score == BARRED:
            return self.absent
        return score / 10_000 if score >= 6_500 else 0.5 - self.cost * (6_500 - score) / 1_500

    def __call__(self, entity_of):
        return sum(
            1 - self.similarity(a, b) if entity_of[a] == entity_of[b] else self.similarity(a, b)
            for a, b in combinations(entity_of, 2)
        )

    def allows(self, group):
        return all(self.edges.get(pair) != BARRED for pair in combinations(sorted(group), 2))

    def gain(self, these, those):
        """By how much the penalty falls when two sets of records are joined."""
        return sum(2 * self.similarity(a, b) - 1 for a in these for b in those)

    def improvements(self, entity_of):
        """Every merge of two clusters, and every split or move of one record, that would lower it."""
        groups = list(clusters(entity_of).values())
        for a, b in combinations(groups, 2):
            if self.gain(a, b) > 1e-3 and self.allows(a | b):
                yield "merge", a, b
        for group in groups:
            for record in group:
                held = self.gain([record], group - {record})
                for other in [set(), *groups]:
                    gains = other is not group and self.gain([record], other) > held + 1e-3
                    if gains and self.allows(other | {record}):
                        yield "move", record, other
