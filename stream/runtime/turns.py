"""Has a backlog of input prepared while the worker's stages wait for Kafka.

Python runs one thread at a time. Left to themselves, intake and a stage would compete while both have work,
and the core would then stand idle through the stage's commit.
"""

import threading

LONGEST_WAIT_SECONDS = 0.5


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._working: set[threading.Thread] = set()

    def work(self) -> None:
        with self._changed:
            self._working.add(threading.current_thread())

    def rest(self) -> None:
        with self._changed:
            self._working.discard(threading.current_thread())
            self._changed.notify_all()

    def wait_for_a_gap(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._working, LONGEST_WAIT_SECONDS)
