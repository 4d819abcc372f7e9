"""Pairwise F1 with no configuration and no labels, and how well it holds when the data is altered.

python -m benchmarks.accuracy [SET...]
"""

import random
import sys
from itertools import pairwise
from multiprocessing import Pool

from benchmarks.labelled import CLEAN, TARGETS, load, print_table
from onefold import Resolver, Upsert, learn, measure

SHUFFLES = 5


def name_of(upsert):
    return f"{upsert.source}:{upsert.id}"


def resolve(upserts, config):
    with Resolver(config) as resolver:
        resolver.load(upserts)
        return dict(resolver.memberships())


def f1(upserts, truth, config):
    found = resolve(upserts, config)
    return measure(found, {record: truth[record] for record in found}).f1


def best_column(upserts, truth):
    """The column whose words, taken alone, best tell duplicates from strangers."""
    by_entity = {}
    for upsert in upserts:
        by_entity.setdefault(truth[name_of(upsert)], []).append(upsert)
    duplicates = [group[:2] for group in by_entity.values() if len(group) > 1]
    strangers = [(a, b) for (a, _), (_, b) in pairwise(duplicates)]

    def overlap(column, pairs):
        sets = ([set(upsert.fields[column].lower().split()) for upsert in pair] for pair in pairs)
        return sum(len(a & b) / len(a | b) for a, b in sets if a and b) / len(pairs)

    return max(upserts[0].fields, key=lambda c: overlap(c, duplicates) - 3 * overlap(c, strangers))


def study(name):
    upserts, truth = load(name)
    base = {"match": {"clean_sources": name in CLEAN}}

    def altered(change):
        return learned([Upsert(upsert.id, change(upsert.fields), upsert.source) for upsert in upserts])

    def learned(records):
        return f1(records, truth, learn(records, base).config)

    config, rng = learn(upserts, base).config, random.Random(0)
    orders = [f1(rng.sample(upserts, len(upserts)), truth, config) for _ in range(SHUFFLES)]
    best = best_column(upserts, truth)
    without = (
        altered(lambda row: {c: row[c] for c in row if c != best}) if len(upserts[0].fields) > 1 else None
    )
    distinct = list({truth[name_of(upsert)]: upsert for upsert in upserts}.values())
    merged = 1 - len(set(resolve(distinct, learn(distinct).config).values())) / len(distinct)
    return [
        name,
        f1(upserts, truth, config),
        max(orders) - min(orders),
        altered(lambda row: {f"c{number}": value for number, value in enumerate(row.values())}),
        "-" if without is None else f"{without:.3f} ({best})",
        learned(rng.sample(upserts, len(upserts) // 5)),
        f"{merged:.1%}",
    ]


if __name__ == "__main__":
    names = sys.argv[1:] or list(TARGETS)
    load(names[0])
    with Pool(2) as pool:
        rows = pool.map(study, names, chunksize=1)
    header = ["Set", "F1", "Range over orders", "Nameless columns", "Best column removed", "A fifth"]
    print_table([*header, "Merged, with no duplicates"], rows)
