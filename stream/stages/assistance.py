"""Under load, a worker that resolves a whole dataset has a second process read its changes."""

import threading
import time

from onefold.clustering.assistant import Assistant, Job

WORTH_SENDING = 10  # messages in one batch
WORTH_A_PROCESS = 3_000  # messages in such batches
BACKLOG = 1_000  # messages in one batch. The next stage then has work in hand, while the process starts.
START_SECONDS, IDLE_SECONDS = 1, 30


class Assistance:
    """All of a worker's intake tasks share it. The worker says when it is wanted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._assistant: Assistant | None = None
        self._is_wanted = False
        self._unaided = 0  # messages, since it was last started or stopped
        self._asked_at = 0.0

    def result(self, job: Job, batch: object, size: int) -> bytes | None:
        """None if the caller is to do that itself."""
        if not self._is_wanted or size < WORTH_SENDING or not self._lock.acquire(blocking=False):
            return None
        try:
            if not self._assistant or job != self._assistant.job:
                self._stop()
                self._assistant = Assistant(job)
            assistant, self._asked_at = self._assistant, time.monotonic()
            if assistant.give(batch, START_SECONDS if size >= BACKLOG else 0):
                return assistant.take()
            self._unaided += size
            if self._unaided >= WORTH_A_PROCESS or size >= BACKLOG:
                self._unaided = 0
                assistant.start()
            return None
        finally:
            self._lock.release()

    def tend(self, *, is_wanted: bool) -> None:
        """Call it now and then. It ends a process that is idle, and never waits for one that is not."""
        self._is_wanted = is_wanted
        if (not is_wanted or time.monotonic() > self._asked_at + IDLE_SECONDS) and self._lock.acquire(False):
            self._stop()
            self._lock.release()

    def _stop(self) -> None:
        if self._assistant:
            self._assistant.close()
        self._assistant, self._unaided = None, 0
