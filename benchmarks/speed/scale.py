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

from benchmarks.labelled import invented_people, table
from onefold import Resolver, learn, measure
from onefold.clustering.evaluation.people import people

SIZES = (100_000, 1_000_000)
LARGE = 5_000_000
POINTS = 50
HEADER = ["Records", "Mean rate", "At the end", "Comparisons each", "Bytes each", "Peak memory"]


class Load(NamedTuple):
    records: int
    rate: float
    curve: list  # records so far, and the rate since the last point
    megabytes: float
    disk: float
    comparisons: float
    f1: float | None


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def learned(records):
    return learn(invented_people(records, seed=0)).config, peak_megabytes()


def loaded(config, records):
    """Making up the people is not timed."""
    changes, curve, total = invented_people(records, seed=0), [], 0
    with TemporaryDirectory() as folder:
        with Resolver(config, folder) as resolver:
            for _ in range(POINTS):
                seconds, stretch = 0, islice(changes, records // POINTS)
                while batch := list(islice(stretch, 1_000)):
                    began = time.perf_counter()
                    resolver.apply(batch)
                    seconds += time.perf_counter() - began
                total += seconds
                curve.append((resolver.record_count, records / POINTS / seconds))
                print(f"{curve[-1][0]:,} records, {curve[-1][1]:,.0f}/s", file=sys.stderr, flush=True)
            megabytes, comparisons = peak_megabytes(), resolver.tally.comparisons / records
        disk = sum(file.stat().st_size for file in Path(folder).iterdir())
        with Resolver(state=folder) as resolver:
            truth = {f"main:{id}": entity for id, _, entity in people(records)} if records < LARGE else None
            f1 = truth and measure(dict(resolver.memberships()), truth).f1
    return Load(records, records / total, curve, megabytes, disk / records, comparisons, f1)


def cells(load):
    rates = (f"{rate:,.0f}/s" for rate in (load.rate, load.curve[-1][1]))
    return [
        f"{load.records:,}",
        *rates,
        f"{load.comparisons:.1f}",
        f"{load.disk:,.0f}",
        f"{load.megabytes:,.0f} MB",
    ]


def report(plot):
    """Each size has the model that is learned for it."""
    models = [apart(learned, records) for records in SIZES]
    loads = [apart(loaded, config, records) for (config, _), records in zip(models, SIZES, strict=True)]
    draw(loads, plot)
    rows = [[*cells(load), f"{peak:,.0f} MB", load.f1] for load, (_, peak) in zip(loads, models, strict=True)]
    return table([*HEADER, "In learning", "F1"], rows)


def report_large(plot):
    load = apart(loaded, apart(learned, SIZES[-1])[0], LARGE)
    draw([load], plot)
    return table(HEADER, [cells(load)])


def draw(loads, path):
    from matplotlib import pyplot, rcParams  # not in the processes whose memory is measured

    rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(7, 2.8), layout="constrained")
    for load in loads:
        axes.plot(*zip(*load.curve, strict=True), label=f"A load of {load.records:,}")
    axes.set(xlabel="Records held", ylabel="Changes a second", xlim=0, ylim=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
