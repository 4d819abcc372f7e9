"""Has deferred repairs finished once changes stop coming."""

import time

from onefold.clustering.records.changes import Settle
from onefold.clustering.repair.repairer import Repairer
from onefold.stream.events.native import encode_change
from onefold.stream.kafka.transactions import Output
from onefold.stream.stages.stage import Setup


class IdleSettle:
    """It asks for the settle as a user would, so that the changes topic alone decides the result."""

    def __init__(self, setup: Setup, repairer: Repairer) -> None:
        self._quiet = setup.config.service.idle_settle_seconds
        self._request = Output(setup.dataset.topic("changes"), b"settle", encode_change(Settle())[1], 0)
        self._repairer = repairer
        self._busy_at = time.time()

    def note_change(self, now: float) -> None:
        self._busy_at = now

    def request(self, now: float) -> list[Output]:
        """A settle, if one is due."""
        if not (0 < self._quiet < now - self._busy_at and self._repairer.has_deferred):
            return []
        self._busy_at = now
        return [self._request]
