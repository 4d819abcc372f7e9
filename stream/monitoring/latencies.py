"""The histogram of latencies. Prometheus's own takes one value at a time, which is slow for a batch."""

import math
import threading
from bisect import bisect_left
from collections.abc import Iterator

from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

_BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, math.inf)


class Latencies(Collector):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts, self._total = dict.fromkeys(_BOUNDS, 0), 0.0

    def observe(self, produced: list[float], now: float) -> None:
        """A change that is dated after now took no time."""
        times = sorted(produced)
        past = times[: bisect_left(times, now)]
        with self._lock:
            for bound in _BOUNDS:
                self._counts[bound] += len(times) - bisect_left(times, now - bound)
            self._total += max(0, now * len(past) - math.fsum(past))

    def collect(self) -> Iterator[HistogramMetricFamily]:
        with self._lock:
            buckets = [(floatToGoString(bound), count) for bound, count in self._counts.items()]  # type: ignore[no-untyped-call]
            total = self._total
        text = "From a change's timestamp to the commit of its result"
        yield HistogramMetricFamily("onefold_latency_seconds", text, buckets, total)
