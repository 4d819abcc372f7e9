"""`onefold`, but its first match shard does nothing until SIGUSR1."""

import signal
import threading

from stream.cli.main import main
from stream.pipeline.match import Matching

released = threading.Event()
signal.signal(signal.SIGUSR1, lambda *_: released.set())
step = Matching.step


def stalled(self, messages, now):
    if threading.current_thread().name == "match-0":
        released.wait()
    return step(self, messages, now)


Matching.step = stalled
main()
