"""Onefold beside Splink on historical_50k: one change, batches, and a whole load."""

import os
import random
import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.labelled import folder, load, table
from benchmarks.speed.clock import timed
from benchmarks.speed.splink_loop import Splink
from onefold import Delete, Resolver, Upsert, learn, measure
from onefold.stream.cli.run import run

SET = "historical_50k"
LOADED, SINGLES, BATCH = 47_000, 578, 1_000


def incremental(upserts, truth, durable):
    rng = random.Random(0)
    config = learn(upserts[:LOADED]).config
    with TemporaryDirectory() as state, Resolver(config, state, durable=durable) as resolver:
        resolver.load(upserts[:LOADED])
        singles = {"Insert": [timed(resolver.apply, [u]) for u in upserts[LOADED : LOADED + SINGLES]]}
        starts = range(LOADED + SINGLES, len(upserts), BATCH)
        batches = [timed(resolver.apply, upserts[at : at + BATCH]) for at in starts]
        f1 = measure(dict(resolver.memberships()), truth).f1
        # An update gives one field the value of another record.
        updates = [
            Upsert(u.id, u.fields | dict([rng.choice(list(rng.choice(upserts).fields.items()))]))
            for u in rng.sample(upserts, SINGLES)
        ]
        singles["Update"] = [timed(resolver.apply, [update]) for update in updates]
        singles["Delete"] = [timed(resolver.apply, [Delete(u.id)]) for u in rng.sample(upserts, SINGLES)]
    return singles, BATCH / median(batches), f1


def report():
    path = folder(SET) / "records.csv"
    upserts, truth = load(SET)
    their_load = median(timed(lambda: Splink(path, len(upserts)).entities()) for _ in range(3))
    splink = Splink(path, LOADED)
    their_single = median(splink.add(1) for _ in range(15))
    splink.add(SINGLES - 15)
    their_rate = BATCH / median(splink.add(BATCH) for _ in range(3))
    their_f1 = measure(splink.entities(), truth).f1
    del splink
    with TemporaryDirectory() as scratch:
        whole = timed(run, [str(path)], out=Path(scratch, "out.csv"), state=Path(scratch, "state"))
        command = [sys.executable, "-m", "onefold", "run", path, "-o", Path(scratch, "out.csv")]
        warm, cold = (
            timed(subprocess.run, command, check=True, env=os.environ | more)
            for more in ({}, {"XDG_CACHE_HOME": scratch})
        )
    singles, _, _ = incremental(upserts, truth, durable=False)
    synced, rate, f1 = incremental(upserts, truth, durable=True)
    singles["Insert, synced to the disk"] = synced["Insert"]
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
            f"{whole / their_load:.1f}",
        ],
        ["As a command; and the first time, which compiles", f"{warm:.1f} s; {cold:.0f} s", "", ""],
        ["F1 after the increments", f1, their_f1, ""],
    ]
    return table(["", "Onefold", "Splink", "Ratio"], rows)
