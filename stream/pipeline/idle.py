"""Has deferred repairs finished once changes stop coming."""

import time

from clustering.entities.directory import Directory
from clustering.records.changes import Settle
from stream.formats.native import encode_change
from stream.pipeline.stage import Output, Site


class IdleSettle:
    """It asks for the settle as a user would, so that the changes topic alone decides the result."""

    def __init__(self, site: Site, directory: Directory) -> None:
        self._quiet = site.config.service.idle_settle_seconds
        self._request = Output(site.dataset.topic("changes"), b"settle", encode_change(Settle())[1], 0)
        self._directory = directory
        self._busy_at = time.time()

    def __call__(self, busy: bool, now: float) -> list[Output]:
        due = not busy and 0 < self._quiet < now - self._busy_at and self._directory.deferred_count
        if busy or due:
            self._busy_at = now
        return [self._request] if due else []
