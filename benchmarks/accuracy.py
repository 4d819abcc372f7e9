"""Accuracy with no configuration and no labels, and how often scored pairs are true.

python -m benchmarks.accuracy [BOARD or SET...]
"""

import sys
from multiprocessing import Pool
from statistics import fmean

import numpy as np

from benchmarks import invented
from benchmarks.labelled import BENCHMARKS, LISTS, TABLES, figure, is_list, learned_for, load, print_table
from onefold import Resolver, measure
from onefold.clustering.edges import BARRED, unpack_edges
from onefold.clustering.matching.odds import BIT
from onefold.clustering.matching.scorer import probability

BOARDS = {"benchmarks": BENCHMARKS, "tables": TABLES, "lists": LISTS, "invented": invented.NAMES}
DRAWS = 4
BANDS = ((0.5, 0.7), (0.7, 0.9), (0.9, 1.0))


def scored_pairs(resolver, truth):
    """The probability of each pair of records that has an edge, and whether it is true."""
    graph = resolver.engine.graph
    for vertex, row in graph.vertices.scan():
        for other, edge in unpack_edges(row.edges).items():
            if edge != BARRED:
                chance = probability(resolver.engine.view.score(edge) / BIT)
                for a in graph.records([vertex]):
                    yield from ((chance, truth[a] == truth[b]) for b in graph.records([other]))


def trial(name, seed):
    """Its size, its measures, and for each band the pairs, their summed probabilities and the true ones."""
    upserts, truth = load(name, seed)
    with Resolver(learned_for(name, upserts)) as resolver:
        resolver.load(upserts)
        found, pairs = dict(resolver.memberships()), list(scored_pairs(resolver, truth))
    bands = [[(1, p, true) for p, true in pairs if low < p <= high] for low, high in BANDS]
    measures = [figure(found, truth)] if is_list(truth) else measure(found, truth)[:3]
    return len(upserts), measures, [np.sum([(0, 0, 0), *band], axis=0) for band in bands]


def study(name):
    """Its row, its figure and its bands. A set that is reshaped at random is drawn several times."""
    sizes, measures, bands = zip(
        *(trial(name, seed) for seed in range(DRAWS if ":" in name else 1)), strict=True
    )
    means = np.mean(measures, axis=0).tolist()
    shown = means if len(means) > 1 else ["", "", f"{means[0]:.2%} merged"]
    return [name, f"{sizes[0]:,}", *shown], means[-1], bands[0]


if __name__ == "__main__":
    load("flats")
    for board in sys.argv[1:] or BOARDS:
        with Pool(2) as pool:
            rows, figures, bands = zip(*pool.map(study, BOARDS.get(board, [board]), chunksize=1), strict=True)
        mean = [["Mean", "", "", "", fmean(figures)]] if board in ("benchmarks", "tables") else []
        print_table(["Set", "Records", "Precision", "Recall", "F1"], [*rows, *mean])
        if board == "tables":
            totals = zip(BANDS, np.sum(bands, axis=0), strict=True)
            rows = [
                [f"{a} to {b}", f"{n:,.0f}", scored / n, true / n] for (a, b), (n, scored, true) in totals
            ]
            print_table(["Scored", "Pairs", "Mean probability", "True"], rows)
