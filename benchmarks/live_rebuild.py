"""Rebuilds a dataset under a steady flow. Gives the longest gap in its memberships, and checks the result.

python -m benchmarks.live_rebuild [RECORDS [CHANGES_A_SECOND]]
"""

import re
import subprocess
import sys
import time
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled import invented_people, saved
from benchmarks.speed.service import applied, dataset
from onefold import Resolver, Settle, learn, load_config
from tests.support.broker import Broker
from tests.support.flow import Flow
from tests.support.mirrored import rebuilt_at

SETTING = "match.threshold=0.9"


def trial(service, records, rate):
    people = invented_people(2 * records, seed=0)
    learned = learn(first := list(islice(people, records)))
    service.start(saved(learned, service.folder), "service.session_seconds=10").ready()
    applied(service, first)
    command = [sys.executable, "-m", "onefold", "rebuild", *service.options, "--set", SETTING]
    with Flow(service.client, people, rate) as flow:
        began = time.time()
        report = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
        seconds = time.time() - began
        time.sleep(10)
    service.apply([])
    messages = service.broker.read(f"{service.name}.memberships")
    times = sorted(at for message in messages if (at := message.timestamp()[1] / 1000) > began)
    gaps = sorted(later - earlier for earlier, later in pairwise(times))
    print(
        report,
        f"It took {seconds:.0f} s. The longest gaps: {gaps[-1]:.1f} s and {gaps[-2]:.1f} s",
        flush=True,
    )
    fork, after = int(re.search(r"as of change (\d+)", report)[1]), load_config(learned.config, [SETTING])
    rebuilt_at(fork, learned.config, after, [*first, Settle(), *flow.sent], service.folder / "mirror")
    with Resolver(state=service.folder / "mirror") as resolver:
        print(
            "Equal to a stopped rebuild:", list(service.client.memberships()) == list(resolver.memberships())
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        (broker := Broker(Path(folder))).start()
        try:
            with dataset(broker, "live") as service:
                trial(service, *(list(map(int, sys.argv[1:])) + [200_000, 200][len(sys.argv) - 1 :]))
        finally:
            broker.stop()
