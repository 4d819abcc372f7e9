"""The long form of the fault test: 200,000 mixed changes through 56 faults, on a real broker.

python -m benchmarks.faults [SEED]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.broker import Broker, Service
from tests.support.faults import Chaos

if __name__ == "__main__":
    began = time.monotonic()
    with TemporaryDirectory() as folder:
        broker = Broker(Path(folder))
        broker.start()
        service = Service(broker, "faults", Path(folder))
        try:
            chaos = Chaos(service, seed=int(sys.argv[1]) if sys.argv[1:] else 0)
            chaos.run(length=200_000, faults=56)
        finally:
            service.close()
            broker.stop()
    print(f"Equal to an undisturbed run, after {dict(chaos.struck)}, in {time.monotonic() - began:.0f} s")
