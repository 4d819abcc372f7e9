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
TURNS, LEAST_TURN = 50, 10_000
CAPPED = 100_000  # records more, after the largest load, with half the page cache
HEADER = [
    "Records",
    "Learned from",
    "Mean rate",
    "In the last tenth",
    "Comparisons each",
    "Heap",
    "Page cache",
    "Disk",
    "F1",
]


class Load(NamedTuple):
    records: int
    learned_from: int
    rate: float
    last_rate: float  # over its last tenth
    comparisons: float
    heap: float  # the most that was seen, in MB, as are the next two
    cache: float  # the mapped pages in use, and RocksDB's files
    disk: float
    f1: float
    capped_rate: float = 0  # these two are of the largest load alone
    remaking_seconds: float = 0


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def megabytes(kind, file="/proc/self/status"):
    return int(re.search(rf"{kind}:\s*(\d+)", Path(file).read_text())[1]) / 1024


def size_of(files):
    return sum(file.stat().st_size for file in files) / 2**20


def learned(records):
    return learn(invented_people(records, seed=0)).config


def repeated(config, records, learned_from, own_turn, next_turn):
    """A small load is made several times over, so that it has as many turns as the others."""
    compile_kernels()
    share = max(LEAST_TURN, records // TURNS)
    loads = [
        loaded(config, records, learned_from, share, own_turn, next_turn)
        for _ in range(TURNS * share // records)
    ]
    return loads[0]._replace(
        rate=harmonic_mean(load.rate for load in loads),
        last_rate=harmonic_mean(load.last_rate for load in loads),
    )


def loaded(config, records, learned_from, share, own_turn, next_turn):
    """Making up the people is not timed."""
    more = CAPPED if records == LOADS[-1][0] else 0
    rows, truth, rates = people(records + more, seed=0), np.zeros(records + more, np.int32), []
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
        for _ in range(records // share):
            own_turn.acquire()
            try:
                rates.append(share / seconds_for(share))
            finally:
                next_turn.release()
            print(f"{resolver.record_count:,} records, {rates[-1]:,.0f}/s, {heap:,.0f} MB", file=sys.stderr)
        cache, disk = mapped + size_of(Path(folder).glob("*.sst")), size_of(Path(folder).rglob("*"))
        mean, comparisons = harmonic_mean(rates), resolver.tally.comparisons / records
        load = Load(
            records,
            learned_from,
            mean,
            harmonic_mean(rates[-len(rates) // 10 :]),
            comparisons,
            heap,
            cache,
            disk,
            pairwise_f1(resolver, truth[:records]),
        )
        print(load, file=sys.stderr, flush=True)
        if more:
            # The system, which must have no swap, is left only so much for all its page cache.
            ballast = np.ones(int((megabytes("MemAvailable", "/proc/meminfo") - cache / 2) * 2**20), np.int8)
            load = load._replace(capped_rate=more / seconds_for(more))
            del ballast
            load = load._replace(remaking_seconds=remaking_seconds(resolver))
    return load


def remaking_seconds(resolver):
    """Of a change that finds no derived files, as after a kill."""
    resolver.engine.store.discard_derived()
    _, fields, _ = next(people(1, seed=1))
    return timed(resolver.apply, [Upsert("next", fields)])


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
        *(f"{rate:,.0f}/s" for rate in (load.rate, load.last_rate)),
        f"{load.comparisons:.1f}",
        *(f"{size:,.0f} MB" for size in (load.heap, load.cache, load.disk)),
        load.f1,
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
                repeated, configs[sample], records, sample, turns[at], turns[(at + 1) % len(LOADS)]
            )
            for at, (records, sample) in enumerate(LOADS)
        ]
        loads = [each.result() for each in running]
    return (
        f"{table(HEADER, list(map(cells, loads)))}\n"
        f"With half that page cache, the next {CAPPED:,} records after the last row loaded at "
        f"{loads[-1].capped_rate:,.0f} a second. Making its derived files again, as after a kill, took "
        f"{loads[-1].remaking_seconds / 60:.1f} minutes."
    )
