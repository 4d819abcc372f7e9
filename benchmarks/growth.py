"""Does a model that was learned on a few records hold for a hundred times as many?

python -m benchmarks.growth [RECORDS [KIND]]
"""

import random
import string
import sys
from datetime import date, timedelta
from multiprocessing import Pool

from benchmarks.labelled import load, print_table
from onefold import Resolver, Upsert, learn, measure
from onefold.clustering.evaluation.people import people


def febrl_like(count, seed):
    """People whose values are drawn from febrl4's columns. Two records in five are garbled repeats."""
    rng, known = random.Random(seed), [upsert.fields for upsert in load("febrl4")[0] if upsert.source == "a"]

    def person():
        fields = {column: rng.choice(known)[column] for column in known[0]}
        born = date(1900, 1, 2) + timedelta(days=rng.randrange(36_500))
        return fields | {"date_of_birth": f"{born:%Y%m%d}", "soc_sec_id": str(rng.randrange(10**6, 10**7))}

    def garbled(fields):
        fields, other = dict(fields), person()
        for column in rng.sample(sorted(fields), rng.randint(1, 5)):
            value = fields[column] or ""
            at, key = (
                rng.randint(0, len(value)),
                rng.choice(string.digits if value.isdigit() else string.ascii_lowercase),
            )
            slips = [value[:at] + key + value[at + 1 :], value[:at] + value[at + 1 :]]
            fields[column] = rng.choices([*slips, "", other[column]], [4, 2, 2, 2])[0]
        return fields

    originals = [person() for _ in range(round(0.6 * count))]
    repeats = rng.choices(range(len(originals)), k=count - len(originals))
    rows = [*enumerate(originals), *((entity, garbled(originals[entity])) for entity in repeats)]
    rng.shuffle(rows)
    return [(str(id), fields, str(entity)) for id, (entity, fields) in enumerate(rows)]


KINDS = {"generated": people, "febrl-like": febrl_like}


def trial(kind, total, learned_on):
    def upserts(count, seed):
        return (Upsert(id, fields) for id, fields, _ in KINDS[kind](count, seed))

    config = learn(
        upserts(learned_on, seed=0 if learned_on == total else 1), {"match": {"learn_again": False}}
    ).config
    with Resolver(config) as resolver:
        resolver.load(upserts(total, seed=0))
        truth = {f"main:{id}": entity for id, _, entity in KINDS[kind](total, 0)}
        quality = measure(dict(resolver.memberships()), truth)
        return [kind, f"{learned_on:,}", *quality[:3], f"{resolver.tally.comparisons / total:.0f}"]


if __name__ == "__main__":
    total = int(sys.argv[1]) if sys.argv[1:] else 300_000
    trials = [
        (kind, total, learned_on) for kind in sys.argv[2:] or KINDS for learned_on in (total // 100, total)
    ]
    with Pool(2) as pool:
        rows = pool.starmap(trial, trials, chunksize=1)
    print_table(["People", "Learned on", "Precision", "Recall", "F1", "Comparisons for each record"], rows)
