"""Does a model that was learned on a few records hold for a hundred times as many?

python -m benchmarks.growth [RECORDS]
"""

import sys
from multiprocessing import Pool

from benchmarks.labelled import print_table
from onefold import Resolver, Upsert, learn, measure
from stream.people import people


def upserts(count, seed):
    return (Upsert(id, fields) for id, fields, _ in people(count, seed))


def trial(total, learned_on):
    config = learn(upserts(learned_on, seed=0 if learned_on == total else 1)).config
    with Resolver(config) as resolver:
        resolver.load(upserts(total, seed=0))
        quality = measure(
            dict(resolver.memberships()), {f"main:{id}": entity for id, _, entity in people(total)}
        )
        return [f"{learned_on:,}", *quality[:3], f"{resolver.tally.comparisons / total:.0f}"]


if __name__ == "__main__":
    total = int(sys.argv[1]) if sys.argv[1:] else 300_000
    with Pool(2) as pool:
        rows = pool.starmap(trial, [(total, total // 100), (total, total)])
    print_table(["Learned on", "Precision", "Recall", "F1", "Comparisons for each record"], rows)
