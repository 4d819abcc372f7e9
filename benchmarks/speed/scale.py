"""Rate, memory and disk as generated people grow. It needs Linux.

Each size is loaded in a process of its own. They take turns, so a machine whose speed drifts slows all alike.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import harmonic_mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import invented_people, table
from benchmarks.speed.clock import timed
from onefold import Resolver, Upsert, learn
from onefold.clustering.evaluation.people import people
from onefold.clustering.kernels.marking import compile_kernels

# The records of each load, and those that its model is learned from.
LOADS = ((100_000, 100_000), (1_000_000, 100_000), (10_000_000, 10_000_000))
POINTS = 50
CAPPED = 100_000  # records more, after the largest load, with half the page cache
HEADER = [
    "Records",
    "Learned from",
    "Mean rate",
    "At the end",
    "Comparisons each",
    "Heap",
    "Page cache",
    "Disk",
    "F1",
    "With half that cache",
]


class Load(NamedTuple):
    records: int
    learned_from: int
    rate: float
    curve: list  # records so far, and the rate since the last point
    comparisons: float
    heap: float  # the most that was seen, in MB, as are the next two
    cache: float  # the mapped pages in use, and RocksDB's files
    disk: float
    f1: float
    capped_rate: float | None


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def megabytes(kind, file="/proc/self/status"):
    return int(re.search(rf"{kind}:\s*(\d+)", Path(file).read_text())[1]) / 1024


def size_of(files):
    return sum(file.stat().st_size for file in files) / 2**20


def learned(records):
    return learn(invented_people(records, seed=0)).config


def loaded(config, records, learned_from, own_turn, next_turn):
    """Making up the people is not timed."""
    compile_kernels()
    more = CAPPED if records == LOADS[-1][0] else 0
    rows, truth, curve = people(records + more, seed=0), np.zeros(records + more, np.int32), []
    heap = mapped = 0

    def seconds_for(count):
        nonlocal heap, mapped
        seconds, stretch = 0, islice(rows, count)
        while batch := list(islice(stretch, 1_000)):
            truth[[int(id) - 1 for id, _, _ in batch]] = [int(entity[1:]) for _, _, entity in batch]
            seconds += timed(resolver.apply, [Upsert(id, fields) for id, fields, _ in batch])
            heap, mapped = max(heap, megabytes("RssAnon")), max(mapped, megabytes("RssFile"))
        return seconds

    with TemporaryDirectory() as folder, Resolver(config, folder) as resolver:
        for _ in range(POINTS):
            own_turn.acquire()
            try:
                rate = records / POINTS / seconds_for(records // POINTS)
            finally:
                next_turn.release()
            curve.append((resolver.record_count, rate))
            print(f"{curve[-1][0]:,} records, {rate:,.0f}/s, {heap:,.0f} MB", file=sys.stderr, flush=True)
        cache, disk = mapped + size_of(Path(folder).glob("*.sst")), size_of(Path(folder).rglob("*"))
        mean, comparisons = harmonic_mean(rate for _, rate in curve), resolver.tally.comparisons / records
        load = Load(
            records,
            learned_from,
            mean,
            curve,
            comparisons,
            heap,
            cache,
            disk,
            pairwise_f1(resolver, truth[:records]),
            None,
        )
        print(load._replace(curve=[]), file=sys.stderr, flush=True)
        if more:
            # The system, which must have no swap, is left only so much for all its page cache.
            ballast = np.ones(int((megabytes("MemAvailable", "/proc/meminfo") - cache / 2) * 2**20), np.int8)
            load = load._replace(capped_rate=more / seconds_for(more))
            del ballast
    return load


def pairwise_f1(resolver, truth):
    """`measure` would need both clusterings as dicts."""
    found = np.zeros(len(truth), np.int64)
    for record, entity in resolver.memberships():
        found[int(record.partition(":")[2]) - 1] = hash(entity)

    def pairs(labels):
        sizes = np.unique(labels, return_counts=True)[1]
        return int(sizes @ (sizes - 1)) // 2

    return 2 * pairs(found ^ truth) / (pairs(found) + pairs(truth))


def cells(load):
    return [
        f"{load.records:,}",
        f"{load.learned_from:,}",
        *(f"{rate:,.0f}/s" for rate in (load.rate, load.curve[-1][1])),
        f"{load.comparisons:.1f}",
        *(f"{size:,.0f} MB" for size in (load.heap, load.cache, load.disk)),
        load.f1,
        f"{load.capped_rate:,.0f}/s" if load.capped_rate else "",
    ]


def report():
    configs = {sample: apart(learned, sample) for sample in {sample for _, sample in LOADS}}
    with (
        get_context("spawn").Manager() as manager,
        ProcessPoolExecutor(len(LOADS), get_context("spawn")) as processes,
    ):
        turns = [manager.Semaphore(int(at == 0)) for at in range(len(LOADS))]
        running = [
            processes.submit(
                loaded, configs[sample], records, sample, turns[at], turns[(at + 1) % len(LOADS)]
            )
            for at, (records, sample) in enumerate(LOADS)
        ]
        loads = [each.result() for each in running]
    return table(HEADER, list(map(cells, loads)))
