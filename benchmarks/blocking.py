"""Experiment IV of Nascimento (2017) on Cora: block sizes held between 50 and 150, beside table 8.14.

    python -m benchmarks.blocking [fields|words]

Table E.1 takes the first 4, 4, 2 and 2 bigrams of a record's first four parts. The parts are its fields,
or with `words`, what lies between its spaces.
"""

import sys
import time
from collections import defaultdict
from functools import partial
from math import sqrt

from benchmarks.labelled import load, print_table
from onefold.clustering.blocking.bulk.mkpcbs import mkpcbs
from onefold.clustering.blocking.transforms import TRANSFORMS
from onefold.clustering.evaluation.blocking import (
    aggregate_cardinality,
    pair_completeness,
    pair_quality,
    reduction_ratio,
)

FIELDS = ("authors", "title", "year", "venue")
BIGRAMS = (4, 4, 2, 2)
MIN_SIZE, MAX_SIZE = 50, 150
REPETITIONS = 3

# Name, shrink, exclude and λ; then the thesis's PC and RR with ARCS and with ECBS.
METHODS = [
    ("Default", "none", False, 0, "0.96, 0.72", "0.93, 0.72"),
    ("lECP", "lecp", False, 0.2, "0.94, 0.80", "0.94, 0.89"),
    ("lECP", "lecp", False, 0.4, "0.95, 0.85", "0.92, 0.85"),
    ("lBCP", "lbcp", False, 0.2, "0.92, 0.80", "0.88, 0.80"),
    ("lBCP", "lbcp", False, 0.4, "0.80, 0.86", "0.76, 0.86"),
    ("LBSP", "lbsp", False, 0.2, "0.92, 0.79", "0.89, 0.79"),
    ("LBSP", "lbsp", False, 0.4, "0.83, 0.85", "0.80, 0.84"),
    ("lBCE", "none", True, 0.2, "0.92, 0.77", "0.93, 0.80"),
    ("lBCE", "none", True, 0.4, "0.89, 0.84", "0.90, 0.85"),
    ("lECP + lBCE", "lecp", True, 0.2, "0.91, 0.84", "0.92, 0.85"),
    ("lECP + lBCE", "lecp", True, 0.4, "0.87, 0.91", "0.83, 0.91"),
]


def keys_of(fields, reading):
    """A record's bigrams under each of the four key functions."""
    parts = [fields.get(name) or "" for name in FIELDS]
    if reading == "words":
        parts = [*" ".join(parts).split(), "", "", "", ""]
    bigrams = TRANSFORMS["bigrams"].apply
    return [bigrams(part.lower(), count) for part, count in zip(parts, BIGRAMS, strict=False)]


def blocks_of(keys):
    blocks = defaultdict(set)
    for vertex, own in enumerate(keys):
        for function, bigrams in enumerate(own):
            for bigram in bigrams:
                blocks[function, bigram].add(vertex)
    return list(blocks.values())


def widest_window(count):
    """Eq. F.1 for one key function, and the smaller root of Eq. F.2."""
    full, rest = divmod(count, MAX_SIZE)
    comparisons = full * MAX_SIZE * (MAX_SIZE - 1) + rest * (rest - 1)
    return (2 * count + 1 - sqrt((2 * count + 1) ** 2 - 8 * (comparisons + count))) / 2


def sorted_neighbourhood(keys, window):
    """One pass for each key function. Each pair within the window is a block."""
    pairs = []
    for function in range(len(BIGRAMS)):
        order = [vertex for _, vertex in sorted((own[function], vertex) for vertex, own in enumerate(keys))]
        for distance in range(1, window):
            pairs += zip(order, order[distance:], strict=False)
    return pairs


def measured(prune, blocks, truth):
    start = time.process_time()
    for _ in range(REPETITIONS):
        pruned = prune()
    seconds = (time.process_time() - start) / REPETITIONS
    pc, pq, rr = (
        pair_completeness(pruned, truth),
        pair_quality(pruned, truth),
        reduction_ratio(blocks, pruned),
    )
    return pc, pq, rr, round(1000 * seconds)


def main(reading="fields"):
    if reading not in ("fields", "words"):
        sys.exit(__doc__)
    upserts, entity_of = load("cora")
    truth = {vertex: entity_of[f"{upsert.source}:{upsert.id}"] for vertex, upsert in enumerate(upserts)}
    keys = [keys_of(upsert.fields, reading) for upsert in upserts]
    blocks = blocks_of(keys)
    print(f"{len(keys)} records, {len(blocks)} blocks, {aggregate_cardinality(blocks)} comparisons\n")

    rows = [("No pruning", "", "", *measured(lambda: blocks, blocks, truth), "")]
    widest = widest_window(len(keys))
    for name, width, thesis in (
        ("√w / 2", sqrt(widest) / 2, "0.74, 0.83"),
        ("√w / 4", sqrt(widest) / 4, "0.51, 0.92"),
        ("w / 2", widest / 2, ""),
        ("w / 4", widest / 4, ""),
    ):
        figures = measured(partial(sorted_neighbourhood, keys, int(width)), blocks, truth)
        rows.append((f"Sorted Neighbourhood, {name} = {int(width)}", "", "", *figures, thesis))
    for name, shrink, exclude, strength, arcs, ecbs in METHODS:
        prune = partial(
            mkpcbs,
            blocks,
            shrink=shrink,
            exclude=exclude,
            strength=strength,
            min_size=MIN_SIZE,
            max_size=MAX_SIZE,
        )
        for scheme, thesis in (("arcs", arcs), ("ecbs", ecbs), ("cbs", "")):
            figures = measured(partial(prune, scheme=scheme), blocks, truth)
            rows.append((name, str(strength or ""), scheme.upper(), *figures, thesis))
    print_table(("Method", "λ", "Scheme", "PC", "PQ", "RR", "ms", "Thesis: PC, RR"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:2])
