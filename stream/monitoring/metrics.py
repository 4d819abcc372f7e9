"""A worker's Prometheus metrics. Counters count what it has committed; no label holds a field's value."""

import threading
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple, get_args, get_type_hints

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.metrics import disable_created_metrics

from onefold.clustering.records.drift import Drift, DriftWatch
from onefold.clustering.steps import Tally
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.monitoring.runs import Run

disable_created_metrics()  # type: ignore[no-untyped-call]

_TALLIED = {
    "changes": ("changes", "Upserts, deletes and judgements processed"),
    "ignored": ("ignored", "Changes that were stale, or changed nothing"),
    "comparisons": ("comparisons", "Pairs scored"),
    "merges": ("merges", "Entities merged into another"),
    "splits": ("splits", "Entities that a new one split from"),
    "moves": ("moves", "Records that moved between two entities that both remain"),
    "covered": ("cover_clusters", "Clusters in covers, before the filter"),
    "kept": ("filtered_cover_clusters", "Clusters in covers, after the filter"),
    "edge_visits": ("edge_visits", "Edges visited by repair"),
    "transferred": ("moved_vertices", "Vertices moved between repair shards"),
}
_DRIFT_KINDS, _DRIFT_SECONDS = get_args(get_type_hints(Drift)["kind"]), 1
_LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Sizes(NamedTuple):
    records: int
    entities: int
    deferred: int


class TaskMeter:
    """What one task has done since its last commit."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.tallies: list[Tally] = []
        self.seconds: dict[str, float] = defaultdict(float)  # by the step of the engine
        self.produced: list[float] = []  # when each change that is now applied was produced
        self.runs: list[Run] = []
        self.drift: DriftWatch | None = None  # if it has the ledger
        self.looked_at = 0.0  # for drift

    def spend(self, step: str, seconds: float) -> None:
        self.seconds[step] += seconds


class Metrics:
    """It is the `Observer` of a worker's runners."""

    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(namespace="onefold", registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, namespace="onefold", registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, namespace="onefold", registry=registry)

        self._rejected = counter("rejected", "Messages sent to the rejected topic")
        self._step_seconds = counter("step_seconds", "Time spent in each step of the engine", "step")
        self._latency = Histogram(
            "onefold_latency_seconds",
            "From a change's timestamp to the commit of its result",
            buckets=_LATENCY_BUCKETS,
            registry=registry,
        )
        self._tallied = {field: counter(*described) for field, described in _TALLIED.items()}
        for step in ("sequence", "match", "repair"):
            self._tallied[f"{step}_seconds"] = self._step_seconds.labels(step)
        self._records = gauge("records", "Live records held by this worker")
        self._entities = gauge("entities", "Entities held by this worker")
        self._deferred = gauge("deferred_clusters", "Clusters that wait for the next settle")
        self._overflowing = gauge("overflowing_blocks", "Blocks that are over the limit, and divided", "rule")
        self._drift = gauge("drifted_records", "Records that matching is not set up for", "kind")
        self._lag_messages = gauge("lag_messages", "Offsets of its inbox that a task has yet to read", "task")
        self._lag_seconds = gauge(
            "lag_seconds", "Age of the oldest input that a task has yet to process", "task"
        )
        self._restore_remaining = gauge(
            "restore_remaining", "Changelog offsets that a task has yet to replay", "task"
        )
        self._task_seconds = counter("task_cpu_seconds", "CPU time of each task's thread", "task")
        self._restarts = counter("task_restarts", "Times that a task started again after a doubt or damage")
        self.desired_workers = gauge("desired_workers", "The workers that the dataset's load needs")
        self.desired_workers.set(1)
        self.duplicate_share = gauge("duplicate_share", "The share of records beyond one for each entity")
        self._runs = counter("sla_runs", "Runs that have ended")
        self._violations = counter("sla_violations", "Runs that were over the limit")
        self._cost = counter("sla_cost", "The cost of the runs' workers and penalties")
        self.ready = gauge("ready", "1 while /readyz says so")
        self.sizes = Sizes(0, 0, 0)  # of all that this worker holds
        self._lock = threading.Lock()
        self._rules: set[str] = set()  # of blocking, that have ever overflowed
        self._meters: dict[str, TaskMeter] = {}
        self._sizes: dict[str, Sizes] = {}  # by task, as is the next
        self._divided: dict[str, dict[str, int]] = {}  # how many blocks of each rule

    def meter_for(self, task: str, store: Store) -> TaskMeter:
        """A new one, so what the task left uncommitted before a restart is not counted."""
        self._meters[task] = TaskMeter(store)
        return self._meters[task]

    def restarted(self) -> None:
        self._restarts.inc()

    def restoring(self, task: str, remaining: int) -> None:
        self._restore_remaining.labels(task).set(remaining)

    def stepped(self, task: str, cpu_seconds: float, rejected: int, now: float) -> None:
        self._task_seconds.labels(task).inc(cpu_seconds)
        self._rejected.inc(rejected)
        self.collect(task, now)

    def collect(self, task: str, now: float) -> None:
        """Empty a task's meter into the metrics."""
        meter = self._meters[task]
        for tally in meter.tallies:
            for field, counter in self._tallied.items():
                counter.inc(getattr(tally, field))
                setattr(tally, field, 0)
        for step, seconds in meter.seconds.items():
            self._step_seconds.labels(step).inc(seconds)
        for produced in meter.produced:
            self._latency.observe(max(0.0, now - produced))
        for run in meter.runs:
            self._runs.inc()
            self._violations.inc(1 if run.violation else 0)
            self._cost.inc(run.cost)
        for taken in (meter.seconds, meter.produced, meter.runs):
            taken.clear()
        store, divided = meter.store, meter.store.table(Tables.OVERFLOWING, str, int)
        sizes = Sizes(store.count("records"), store.count("entities"), store.count("deferred"))
        self._show_state(task, sizes, dict(divided.scan()) if store.count("match revision") else {})
        if meter.drift and now - meter.looked_at > _DRIFT_SECONDS:
            meter.looked_at = now
            self.show_drift(meter.drift.found())

    def show_drift(self, found: list[Drift]) -> None:
        """A record with several such columns or fields counts once."""
        most = {(drift.kind, drift.source): drift.records for drift in reversed(found)}
        for kind in _DRIFT_KINDS:
            self._drift.labels(kind).set(sum(count for (own, _), count in most.items() if own == kind))

    def _show_state(self, task: str, sizes: Sizes, divided: dict[str, int]) -> None:
        """The gauges are sums over this worker's tasks."""
        with self._lock:
            self._sizes[task], self._divided[task] = sizes, divided
            self.sizes = Sizes(*map(sum, zip(*self._sizes.values(), strict=True)))
            self._records.set(self.sizes.records)
            self._entities.set(self.sizes.entities)
            self._deferred.set(self.sizes.deferred)
            self._rules.update(divided)
            for rule in self._rules:
                self._overflowing.labels(rule).set(sum(own.get(rule, 0) for own in self._divided.values()))

    def lag(self, task: str, messages: int, seconds: float) -> None:
        self._lag_messages.labels(task).set(messages)
        self._lag_seconds.labels(task).set(max(0.0, seconds))

    def forget_task(self, task: str) -> None:
        self._show_state(task, Sizes(0, 0, 0), {})
        if task in self._meters and self._meters[task].drift:
            self.show_drift([])
        for gauge in (self._lag_messages, self._lag_seconds, self._restore_remaining):
            with suppress(KeyError):
                gauge.remove(task)
