"""Onefold beside Splink on historical_50k: one change, batches, and a whole load."""

import os
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.labelled import folder, load, table
from benchmarks.speed.clock import timed
from benchmarks.speed.scale import apart
from benchmarks.speed.splink_loop import Splink
from benchmarks.speed.steps import BATCH, LOADED, ROUNDS, SET
from onefold import Delete, Resolver, Upsert, learn, measure
from onefold.clustering.kernels.marking import compile_kernels
from onefold.stream.cli.run import run

SINGLES, TURNS = 578, 17


def whole_load(path):
    """It runs in a process of its own, which has the kernels and no other cache."""
    compile_kernels()
    with TemporaryDirectory() as scratch:
        return timed(run, [str(path)], out=Path(scratch, "out.csv"), state=Path(scratch, "state"))


def as_command(path):
    """With the kernels compiled, and without."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "onefold", "run", path, "-o", Path(scratch, "out.csv")]
        return [
            timed(subprocess.run, command, check=True, env=os.environ | more)
            for more in ({}, {"XDG_CACHE_HOME": scratch})
        ]


def edits(resolver, upserts):
    """An update gives one field the value of another record."""
    rng = random.Random(0)
    updates = [
        Upsert(u.id, u.fields | dict([rng.choice(list(rng.choice(upserts).fields.items()))]))
        for u in rng.sample(upserts, SINGLES)
    ]
    return {
        "Update": [timed(resolver.apply, [update]) for update in updates],
        "Delete": [timed(resolver.apply, [Delete(u.id)]) for u in rng.sample(upserts, SINGLES)],
    }


def increments(path, config, upserts, truth, singles, theirs, batches):
    """Adds its times to the last three, and returns the F1 of both."""
    splink = Splink(path, LOADED)
    with (
        TemporaryDirectory() as state,
        Resolver(config, Path(state, "a")) as synced,
        Resolver(config, Path(state, "b"), durable=False) as unsynced,
    ):
        for resolver in (unsynced, synced):
            resolver.load(upserts[:LOADED])
        for at in range(LOADED, LOADED + SINGLES, SINGLES // TURNS):
            theirs.append(splink.add(1))
            for kind, resolver in (("Insert", unsynced), ("Insert, synced to the disk", synced)):
                singles[kind] += [timed(resolver.apply, [u]) for u in upserts[at : at + SINGLES // TURNS]]
        splink.add(SINGLES - TURNS)
        for at in range(LOADED + SINGLES, len(upserts), BATCH):
            batches.append((timed(synced.apply, upserts[at : at + BATCH]), splink.add(BATCH)))
        unsynced.apply(upserts[LOADED + SINGLES :])
        for kind, times in edits(unsynced, upserts).items():
            singles[kind] += times
        return [measure(found, truth).f1 for found in (dict(synced.memberships()), splink.entities())]


def report():
    """The two take turns, so a machine whose speed drifts slows both alike."""
    path = folder(SET) / "records.csv"
    upserts, truth = load(SET)
    loads = [
        (apart(whole_load, path), timed(lambda: Splink(path, len(upserts)).entities())) for _ in range(ROUNDS)
    ]
    whole, their_load = map(median, zip(*loads, strict=True))
    warm, cold = as_command(path)
    config, singles, theirs, batches = learn(upserts[:LOADED]).config, defaultdict(list), [], []
    for _ in range(ROUNDS):
        f1, their_f1 = increments(path, config, upserts, truth, singles, theirs, batches)
    their_single, (rate, their_rate) = (
        median(theirs),
        (BATCH / median(side) for side in zip(*batches, strict=True)),
    )
    rows = [
        [
            f"One {kind.lower()}: median, p99",
            f"{median(times) * 1e3:.2f} ms, {quantiles(times, n=100)[-1] * 1e3:.1f} ms",
            *(
                [f"{their_single * 1e3:.0f} ms", f"1/{their_single / median(times):.0f}"]
                if kind.startswith("Insert")
                else ["", ""]
            ),
        ]
        for kind, times in singles.items()
    ]
    rows += [
        ["Batches of 1,000", f"{rate:,.0f}/s", f"{their_rate:,.0f}/s", f"{rate / their_rate:.2f}"],
        [
            "The whole file, learning included",
            f"{whole:.1f} s",
            f"{their_load:.1f} s",
            f"{whole / their_load:.2f}",
        ],
        ["As a command; and the first time, which compiles", f"{warm:.1f} s; {cold:.0f} s", "", ""],
        ["F1 after the increments", f1, their_f1, ""],
    ]
    return table(["", "Onefold", "Splink", "Ratio"], rows)
