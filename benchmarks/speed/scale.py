"""Rate, memory and disk as generated people grow. Each size is loaded in a process of its own."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.growth import upserts
from onefold import Resolver, learn

SIZES = (100_000, 1_000_000)
LARGE = 5_000_000
POINTS = 50


class Load(NamedTuple):
    records: int
    rate: float
    curve: list  # records so far, and the rate since the last point
    megabytes: float
    disk: float
    comparisons: float


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def learned(records):
    return learn(upserts(records, seed=0)).config


def loaded(config, records):
    """Making up the people is not timed."""
    people, curve, total = upserts(records, seed=0), [], 0
    with TemporaryDirectory() as folder:
        with Resolver(config, folder) as resolver:
            for _ in range(POINTS):
                seconds, stretch = 0, islice(people, records // POINTS)
                while batch := list(islice(stretch, 1_000)):
                    began = time.perf_counter()
                    resolver.apply(batch)
                    seconds += time.perf_counter() - began
                total += seconds
                curve.append((resolver.record_count, records / POINTS / seconds))
                print(f"{curve[-1][0]:,} records, {curve[-1][1]:,.0f}/s", file=sys.stderr, flush=True)
        disk = sum(file.stat().st_size for file in Path(folder).iterdir())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Load(
        records, records / total, curve, megabytes, disk / records, resolver.tally.comparisons / records
    )


def measure():
    return [apart(loaded, apart(learned, records), records) for records in SIZES]


def measure_large():
    return apart(loaded, apart(learned, SIZES[-1]), LARGE)
