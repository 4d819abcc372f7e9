"""A worker beside one of the last release. They take turns on one broker, each with its own model."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled import saved, table
from benchmarks.speed.service import applied, dataset, sets, warm_broker
from onefold import learn
from tests.support.release import COMMIT, unpack_release

TURN = 100_000


def learned_by(release, upserts, folder):
    """The path of its configuration."""
    with (folder / "records.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", *upserts[0].fields])
        writer.writeheader()
        writer.writerows({"id": upsert.id, **upsert.fields} for upsert in upserts)
    command = [sys.executable, *release["launcher"], "init", file.name, "--out", folder / "config.toml"]
    subprocess.run(command, env=os.environ | release["env"], stdout=sys.stderr, check=True)
    return folder / "config.toml"


def rates(new, release, upserts):
    old, seconds = new.sibling("old", prefix="open-"), [0, 0]  # that release needs all of its topic settings
    old.start(learned_by(release, upserts, old.folder), "service.session_seconds=10", **release).ready()
    new.start(saved(learn(upserts), new.folder), "service.session_seconds=10").ready()
    for service in (new, old):
        service.apply([])
    for start in range(0, len(upserts), TURN):
        for side, service in enumerate((new, old)):
            seconds[side] += applied(service, upserts[start : start + TURN])
    return [len(upserts) / each for each in seconds]


def report():
    rows = []
    with TemporaryDirectory() as code, TemporaryDirectory() as folder, warm_broker(Path(folder)) as broker:
        release = unpack_release(Path(code)) or sys.exit(f"the history lacks {COMMIT}")
        for number, (name, upserts) in enumerate(sets()):
            with dataset(broker, f"release{number}") as service:
                now, then = rates(service, release, upserts)
            rows.append([name, f"{now:,.0f}/s", f"{then:,.0f}/s", f"{now / then:.1f}"])
            print(rows[-1], file=sys.stderr, flush=True)
    return table(["Set", "One worker", "Of version 0.1", "Ratio"], rows)
