"""How F1 holds over orders of arrival under one model, and when the data is altered and learned anew.

python -m benchmarks.robustness [SET...]
"""

import random
import sys
from multiprocessing import Pool

from benchmarks.labelled import figure, learned_for, load, print_table, resolved

SETS = ["fake_1000", "restaurant", "chicago_ece", "cora", "abt_buy", "affiliations", "crm", "suppliers"]
SHUFFLES = 5


def altered(name):
    upserts, truth = load(name)
    return figure(resolved(upserts, learned_for(name, upserts)), truth)


def trial(name):
    (upserts, truth), rng = load(name), random.Random(0)
    config = learned_for(name, upserts)
    orders = [figure(resolved(rng.sample(upserts, len(upserts)), config), truth) for _ in range(SHUFFLES)]
    return [
        name,
        max(orders) - min(orders),
        altered(f"{name}:nameless"),
        f"{altered(f'{name}:distinct'):.1%}",
    ]


if __name__ == "__main__":
    load("flats")
    with Pool(2) as pool:
        rows = pool.map(trial, sys.argv[1:] or SETS, chunksize=1)
    print_table(["Set", "Range over orders", "F1 with nameless columns", "Merged, with no duplicates"], rows)
