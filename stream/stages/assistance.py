"""Under load, a worker that resolves a whole dataset has a second process normalise its changes."""

import threading
import time

from msgspec import Raw, msgpack

from onefold.clustering.assistant import Assistant
from onefold.clustering.config.schema import Config
from onefold.clustering.matching.prepare import Checked

WORTH_SENDING = 10  # changes in one batch
WORTH_A_PROCESS = 3_000  # changes in such batches
IDLE_SECONDS = 30

_split = msgpack.Decoder(list[Raw]).decode


class Assistance:
    """All of a worker's intake tasks share it. The worker says when it is wanted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._assistant: Assistant | None = None
        self._model = ""
        self._is_wanted = False
        self._unaided = 0  # changes, since it was last started or stopped
        self._asked_at = 0.0

    def complete(self, config: Config, model: str, changes: list[Checked]) -> list[Raw] | None:
        """What `Preparer.complete` gives, encoded; None if the caller is to do that itself.

        `model` is the configuration's fingerprint.
        """
        if not self._is_wanted or len(changes) < WORTH_SENDING or not self._lock.acquire(blocking=False):
            return None
        try:
            if not self._assistant or model != self._model:
                self._stop()
                self._assistant, self._model = Assistant(config), model
            assistant, self._asked_at = self._assistant, time.monotonic()
            if assistant.give(changes) and (taken := assistant.take()):
                return _split(taken)
            self._unaided += len(changes)
            if self._unaided >= WORTH_A_PROCESS:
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
