"""Measures runs inside the stages. The figures are stored with the rest, so a restart loses none."""

import time

import msgspec

from clustering.storage.store import Store
from stream.pipeline.messages import Lap
from stream.pipeline.stage import Output, Site
from stream.sla.runs import Run, Work, conclude


class Tallier:
    """Cuts the changes into runs, in the stage that sees them all in order."""

    def __init__(self, site: Site, store: Store) -> None:
        self._site, self._store = site, store
        self._work = store.table(b"u", int, Work)  # the open run, and those that wait for their publishers
        self._since = time.time()
        self._ended: list[Run] = []

    def count(self, produced: float, comparisons: float, cpu_seconds: float, records: int) -> int | None:
        """One change. Returns the number of its run, if that ends with it."""
        number = self._store.count("runs")
        work = self._work.find(number) or Work(oldest=produced)
        work.changes, work.records = work.changes + 1, records
        work.comparisons += comparisons
        work.cpu_seconds += cpu_seconds
        work.oldest, work.newest = min(work.oldest, produced), max(work.newest, produced)
        self._work.put(number, work)
        if not self._store.count("first start"):
            self._store.counts.put("first start", int(self._since))
        return self._store.add("runs", 1) - 1 if work.changes >= self._site.config.sla.run_changes else None

    def hear(self, lap: Lap, publishers: int) -> list[Output]:
        """One publisher's part of a run that has ended. With the last part, the run's message."""
        work = self._work[lap.run]
        work.seconds, work.heard = max(work.seconds, lap.seconds), work.heard + 1
        work.cpu_seconds += lap.cpu_seconds
        work.entities += lap.entities
        self._work.touch(lap.run)
        if work.heard < publishers:
            return []
        self._work.remove(lap.run)
        site, now = self._site, max(lap.published, self._since)
        run = conclude(
            work, site.config.sla, site.workers(), self._since, now, self._store.count("first start")
        )
        self._since = now
        self._ended.append(run)
        return [Output(site.dataset.topic("runs"), None, msgspec.json.encode(run), 0)]

    def committed(self) -> None:
        for run in self._ended if self._site.config.sla.live else ():
            self._site.metrics.run(run.violation, run.cost)
        self._ended.clear()


class Stopwatch:
    """Times a publishing stage's part of each run, from produce to the end of the step that publishes."""

    def __init__(self, store: Store) -> None:
        self._carried = store.table(b"t", int, tuple[float, float])  # of the run that is still open
        self._parts: list[tuple[float, Lap]] = []  # each with its oldest change
        self._oldest, self._cpu_seconds = 0.0, 0.0

    def note(self, produced: float, cpu_seconds: float) -> None:
        self._oldest = min(self._oldest or produced, produced)
        self._cpu_seconds += cpu_seconds

    def end(self, run: int, entities: int) -> None:
        self._parts.append((self._oldest, Lap(run, 0, self._cpu_seconds, time.time(), entities)))
        self._oldest = self._cpu_seconds = 0

    def laps(self) -> list[Lap]:
        """Call it as a step ends."""
        if not (self._parts or self._oldest):
            return []
        self.end(-1, 0)
        now, laps = time.time(), [lap for _, lap in self._parts]
        for oldest, lap in self._parts:
            lap.seconds = max(0, now - (oldest or now))
        seconds, cpu_seconds = self._carried.find(0) or (0.0, 0.0)
        laps[0].seconds, laps[0].cpu_seconds = (
            max(laps[0].seconds, seconds),
            laps[0].cpu_seconds + cpu_seconds,
        )
        self._parts.clear()
        self._carried.put(0, (laps[-1].seconds, laps[-1].cpu_seconds))
        return laps[:-1]
