"""Where an insert's time goes, in batches that follow most of historical_50k."""

import time
from collections import Counter
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.labelled import load, table
from benchmarks.speed.clock import timed
from onefold import Resolver, learn

SET, LOADED, BATCH, ROUNDS = "historical_50k", 47_000, 1_000, 3  # the comparison with Splink has them too
MOST_OF_IT = {
    "prepare": "Python: normalising new values, and splitting whole names",
    "sequence": "Python, and two reads of RocksDB",
    "match": "Kernels: finding candidates, and scoring them",
    "repair": "Kernels, the rows and ids, and handing the record to the text index",
    "commit": "Encoding and writing five rows",
    "All": "",
}


def timing(owner, name, seconds, step):
    """While it is entered, that method's time is added to the step's."""
    method = getattr(owner, name)

    def measured(*arguments):
        began = time.perf_counter()
        result = method(*arguments)
        seconds[step] += time.perf_counter() - began
        return result

    return patch.object(owner, name, measured)


def tallied(resolver):
    return {step: getattr(resolver.tally, f"{step}_seconds") for step in ("sequence", "match", "repair")}


def report():
    upserts, seconds = load(SET)[0], Counter()
    config, rest = learn(upserts[:LOADED]).config, upserts[LOADED:]
    for _ in range(ROUNDS):
        with TemporaryDirectory() as state, Resolver(config, state, clock=time.perf_counter) as resolver:
            resolver.load(upserts[:LOADED])
            seconds.subtract(tallied(resolver))
            with (
                timing(resolver.engine.prepare, "many", seconds, "prepare"),
                timing(resolver.engine.store, "commit", seconds, "commit"),
            ):
                for at in range(0, len(rest), BATCH):
                    seconds["All"] += timed(resolver.apply, rest[at : at + BATCH])
            seconds.update(tallied(resolver))
    each = 1e6 / (ROUNDS * len(rest))
    rows = [[step, round(seconds[step] * each), cause] for step, cause in MOST_OF_IT.items()]
    return table(["Step", "µs", "Most of it is"], rows)
