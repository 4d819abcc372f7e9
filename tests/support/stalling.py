"""`onefold`, but its first match shard does nothing until SIGUSR1, and stops again at the next."""

import signal
import threading

from onefold.stream.cli.main import main
from onefold.stream.stages.match import Matching

released = threading.Event()
signal.signal(signal.SIGUSR1, lambda *_: released.clear() if released.is_set() else released.set())
take = Matching.take


def stalled(self, *arguments):
    if threading.current_thread().name == "match-0":
        released.wait()
    return take(self, *arguments)


Matching.take = stalled
main()
