"""A worker's Prometheus metrics. Counters count what it has committed; no label holds a field's value."""

import threading
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.metrics import disable_created_metrics

from clustering.blocking.index import BlockIndex
from clustering.entities.directory import Directory
from clustering.records.ledger import Ledger
from clustering.steps import Tally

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
}
_LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(namespace="onefold", registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, namespace="onefold", registry=registry)

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, namespace="onefold", registry=registry)

        self.rejected = counter("rejected", "Messages sent to the rejected topic")
        self.step_seconds = counter("step_seconds", "Time spent in each step of the engine", "step")
        self.latency = Histogram(
            "onefold_latency_seconds",
            "From a change's timestamp to the commit of its result",
            buckets=_LATENCY_BUCKETS,
            registry=registry,
        )
        self._tallied = {field: counter(*described) for field, described in _TALLIED.items()}
        for step in ("sequence", "match", "repair"):
            self._tallied[f"{step}_seconds"] = self.step_seconds.labels(step)
        self._records = gauge("records", "Live records held by this worker")
        self._entities = gauge("entities", "Entities held by this worker")
        self._deferred = gauge("deferred_clusters", "Clusters that wait for the next settle")
        self._overflowing = gauge("overflowing_blocks", "Blocks that are over the limit, and divided", "rule")
        self._lag_messages = gauge("lag_messages", "Offsets of its inbox that a task has yet to read", "task")
        self._lag_seconds = gauge(
            "lag_seconds", "Age of the oldest input that a task has yet to process", "task"
        )
        self.restore_remaining = gauge(
            "restore_remaining", "Changelog offsets that a task has yet to replay", "task"
        )
        self.task_seconds = counter("task_cpu_seconds", "CPU time of each task's thread", "task")
        self.restarts = counter("task_restarts", "Times that a task started again after a doubt or damage")
        self.moved = counter("moved_vertices", "Vertices moved between repair shards")
        self.desired_workers = gauge("desired_workers", "The workers that the dataset's load needs")
        self.desired_workers.set(1)
        self.duplicate_share = gauge("duplicate_share", "The share of records beyond one for each entity")
        self._runs = counter("sla_runs", "Runs that have ended")
        self._violations = counter("sla_violations", "Runs that were over the limit")
        self._cost = counter("sla_cost", "The cost of the runs' workers and penalties")
        self.ready = gauge("ready", "1 while /readyz says so")
        self._lock = threading.Lock()
        self._held: dict[str, tuple[tuple[int, ...], dict[str, int]]] = {}
        self._rules: set[str] = set()

    def count(self, tally: Tally) -> None:
        """Move the tally's counts into the counters."""
        for field, counter in self._tallied.items():
            counter.inc(getattr(tally, field))
            setattr(tally, field, 0)

    def hold(
        self,
        task: str,
        ledger: Ledger | None = None,
        index: BlockIndex | None = None,
        entities: Directory | None = None,
    ) -> None:
        """Show the size of the state that a task holds. The gauges are sums over this worker's tasks."""
        sizes = index.overflowing() if index else {}
        held = (
            ledger.count if ledger else 0,
            *((entities.count, entities.deferred_count) if entities else (0, 0)),
        )
        with self._lock:
            self._held[task] = (held, sizes)
            totals = map(sum, zip(*(held for held, _ in self._held.values()), strict=True))
            for gauge, total in zip((self._records, self._entities, self._deferred), totals, strict=True):
                gauge.set(total)
            self._rules.update(sizes)
            for rule in self._rules:
                self._overflowing.labels(rule).set(sum(own.get(rule, 0) for _, own in self._held.values()))

    def held(self) -> tuple[int, int]:
        """This worker's records and entities."""
        with self._lock:
            return sum(own[0] for own, _ in self._held.values()), sum(
                own[1] for own, _ in self._held.values()
            )

    def run(self, violation: bool, cost: float) -> None:
        self._runs.inc()
        self._violations.inc(violation)
        self._cost.inc(cost)

    def observe(self, produced: list[float], now: float) -> None:
        """Move the times at which changes were produced into the latency histogram."""
        for time in produced:
            self.latency.observe(max(0.0, now - time))
        produced.clear()

    def lag(self, task: str, messages: int, seconds: float) -> None:
        self._lag_messages.labels(task).set(messages)
        self._lag_seconds.labels(task).set(max(0.0, seconds))

    def forget_task(self, task: str) -> None:
        self.hold(task)
        for gauge in (self._lag_messages, self._lag_seconds, self.restore_remaining):
            with suppress(KeyError):
                gauge.remove(task)
