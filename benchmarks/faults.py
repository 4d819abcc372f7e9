"""The long form of the fault test: 200,000 mixed changes through 200 faults and a rebuild, on three brokers.

python -m benchmarks.faults [SEED [FAULTS]]
"""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.broker import SHORT_LIVED, Broker, Service
from tests.support.faults import Chaos

REPLICATED = """
offsets.topic.replication.factor=3
transaction.state.log.replication.factor=3
transaction.state.log.min.isr=2
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=5000
"""


def main(seed=0, faults=200):
    os.environ["JAVA_TOOL_OPTIONS"] = SHORT_LIVED
    began, brokers = time.monotonic(), []
    with ExitStack() as held:
        for _ in range(3):
            folder = Path(held.enter_context(TemporaryDirectory()))
            brokers.append(broker := Broker(folder, REPLICATED, joining=brokers[0] if brokers else None))
            broker.start()
            held.callback(broker.kill)
        service = Service(brokers[0], "faults", Path(held.enter_context(TemporaryDirectory())))
        held.callback(service.close)
        chaos = Chaos(service, seed, brokers)
        chaos.run(length=1_000 * faults, faults=faults)
        (partition,) = broker.admin.list_topics().topics["faults.memberships"].partitions.values()
        assert len(partition.replicas) == 3
    print(f"Equal to an undisturbed run, after {dict(chaos.struck)}, in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
