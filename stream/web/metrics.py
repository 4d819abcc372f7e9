"""A worker's Prometheus metrics. Counters count what it has committed; no label holds a field's value."""

from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.metrics import disable_created_metrics

from clustering.resolver import Resolver
from clustering.steps import Tally

disable_created_metrics()  # type: ignore[no-untyped-call]

_TALLIED = {
    "changes": ("changes", "Upserts and deletes processed"),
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

    def count(self, tally: Tally) -> None:
        """Move the tally's counts into the counters."""
        for field, counter in self._tallied.items():
            counter.inc(getattr(tally, field))
            setattr(tally, field, 0)

    def hold(self, resolver: Resolver | None) -> None:
        """Show the size of the state that this worker holds."""
        self._records.set(resolver.record_count if resolver else 0)
        self._entities.set(resolver.entity_count if resolver else 0)
        self._deferred.set(resolver.repairer.directory.deferred_count if resolver else 0)
        if resolver is None:
            self._overflowing.clear()
        else:
            for rule, count in resolver.matcher.index.overflowing().items():
                self._overflowing.labels(rule).set(count)

    def lag(self, task: str, messages: int, seconds: float) -> None:
        self._lag_messages.labels(task).set(messages)
        self._lag_seconds.labels(task).set(max(0.0, seconds))

    def forget_task(self, task: str) -> None:
        with suppress(KeyError):
            self._lag_messages.remove(task)
            self._lag_seconds.remove(task)
