"""How many workers the load needs now."""

from collections import deque
from collections.abc import Sequence
from itertools import groupby

from onefold.clustering.config.schema import Config, Service
from onefold.stream.monitoring.runs import Run
from onefold.stream.planning.estimators import Default
from onefold.stream.planning.model import History, Workload, classes

_RECENT = 10  # runs, for the cost of a change
_SPARE = 1.25  # fewer workers must do even for this much more


def usable_workers(service: Service) -> int:
    """Beyond these, a worker would get no task that carries much of the load."""
    return 1 if service.shards == service.repair_shards == 1 else service.shards + service.repair_shards


class Advisor:
    """It rises at once, and falls only to what would have done, with room to spare, for some time."""

    def __init__(self, config: Config) -> None:
        self._sla, self._choices = config.sla, classes(usable_workers(config.service))
        self._arrived: deque[tuple[float, int]] = deque()
        self._ample: deque[tuple[float, int]] = deque()
        self._desired = 0

    def __call__(self, now: float, arrived: int, waiting: int, runs: Sequence[Run], workers: int) -> int:
        """`arrived` counts all input so far, and `waiting` what of it is not done."""
        limit, steady = self._sla.limit_seconds, self._sla.steady_seconds
        if not self._desired:  # a worker that has just started does not know that the others are idle
            self._desired = min(workers, len(self._choices))
            self._ample.append((now, self._desired))
        _slide(self._arrived, now, arrived, min(limit, steady))
        then, before = self._arrived[0]
        changes = waiting + limit * (arrived - before) / max(now - then, min(limit, steady))

        history = History(self._choices)
        # Runs that end in one step share its time unevenly, so each stretch of queued ones counts as one.
        for (queued, count), stretch in groupby(runs, lambda run: (run.queued, run.workers)):
            cpu_seconds, elapsed = map(sum, zip(*((r.cpu_seconds, r.elapsed) for r in stretch), strict=True))
            if queued and cpu_seconds and elapsed:
                history.add(Workload(1, cpu_seconds, elapsed), history.clamp(count))
        recent = runs[-_RECENT:]
        each = sum(run.cpu_seconds for run in recent) / max(1, sum(run.changes for run in recent))
        needed, ample = (
            Default().choose(Workload(changes * more, each, limit), history) for more in (1, _SPARE)
        )
        _slide(self._ample, now, ample, steady)
        self._desired = max(needed, min(self._desired, max(count for _, count in self._ample)))
        return self._desired


def _slide(window: deque[tuple[float, int]], now: float, value: int, seconds: float) -> None:
    """The window keeps one sample from before its start."""
    window.append((now, value))
    while len(window) > 1 and window[1][0] <= now - seconds:
        window.popleft()
