"""What true verdicts and learning again do to F1, however few or one-sided they are.

The pairs are the review queue's, and after those the next nearest to the threshold.

python -m benchmarks.verdicts [SET...]
"""

import sys
from multiprocessing import Pool

from benchmarks.labelled import figure, learned_for, load, print_table, resolved
from onefold import Judge, Resolver
from onefold.clustering.edges import BARRED, unpack_edges

SETS = ["cora", "chicago_ece", "fake_1000", "crm"]
COUNTS = (5, 20, 100)
SIDES = {"same": {True}, "different": {False}, "mixed": {True, False}}


def doubtful_pairs(resolver):
    graph, view = resolver.engine.graph, resolver.engine.view
    edges = sorted(
        (abs(view.score(edge)), other, vertex)
        for vertex, row in graph.vertices.scan()
        for other, edge in unpack_edges(row.edges).items()
        if edge != BARRED
    )
    queued = [doubt.records for doubt in resolver.review(1_000)]
    pairs = queued + [view.ends(view.faces(near), view.faces(far)) for _, near, far in edges]
    return list(dict.fromkeys(tuple(sorted(pair)) for pair in pairs))


def changes_in_f1(name, counts=COUNTS):
    """F1 with no verdicts, and its change for each count and side."""
    upserts, truth = load(name)
    with Resolver(learned_for(name, upserts)) as resolver:
        resolver.load(upserts)
        before, pairs = figure(dict(resolver.memberships()), truth), doubtful_pairs(resolver)
    changes = []
    for count in counts:
        for side in SIDES.values():
            chosen = [(a, b) for a, b in pairs if (truth[a] == truth[b]) in side][:count]
            judged = [Judge((a, b), "same" if truth[a] == truth[b] else "different") for a, b in chosen]
            # As a rebuild gives them.
            stored = judged + sorted(upserts, key=lambda upsert: f"{upsert.source}:{upsert.id}")
            changes.append(figure(resolved(stored, learned_for(name, stored)), truth) - before)
    return before, changes


if __name__ == "__main__":
    names = sys.argv[1:] or SETS
    load(names[0])
    with Pool(2) as pool:
        results = zip(names, pool.map(changes_in_f1, names, chunksize=1), strict=True)
    rows = [[name, before, *(f"{change:+.3f}" for change in changes)] for name, (before, changes) in results]
    print_table(["Set", "F1", *(f"{count} {side}" for count in COUNTS for side in SIDES)], rows)
