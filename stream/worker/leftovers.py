"""Deletes the topics that a rebuild has left behind, since they hold records that no delete reaches."""

import logging
import time

from onefold.stream.kafka.agreement import current
from onefold.stream.kafka.dataset import SHADOW, Dataset
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import LIVE_REBUILD, REBUILD, fence

SESSIONS, LEAST_SECONDS = 6, 15  # for which a rebuild may be silent

log = logging.getLogger("onefold")


class Leftovers:
    """A rebuild that lives writes to its generation's log every second."""

    def __init__(self, topics: Topics, session_seconds: float) -> None:
        self._topics, self._patience = topics, max(LEAST_SECONDS, SESSIONS * session_seconds)
        self._seen: tuple[object, float] = (None, 0)  # what there was, and since when

    def look(self, dataset: Dataset) -> None:
        others = {
            topic: generation
            for topic, generation in self._topics.generations().items()
            if generation != dataset.generation or topic == dataset.topic(SHADOW)
        }
        logs = [t for t, n in others.items() if n > dataset.generation and t == f"{dataset.name}.log-{n}"]
        signs = (others, list(map(self._topics.extent, logs)))
        if not others or signs != self._seen[0]:
            self._seen = (signs, time.monotonic())
        elif time.monotonic() - self._seen[1] > self._patience:
            for owner in (LIVE_REBUILD, REBUILD):  # in this order, since a rebuild checks them in the other
                fence(dataset, owner)
            if (agreed := current(dataset)) and agreed.generation == dataset.generation:
                log.warning(
                    "deleting what a rebuild that was stopped has left: %s", ", ".join(sorted(others))
                )
                self._topics.delete(list(others))
