import pytest
from prometheus_client import CollectorRegistry, Histogram

from onefold.stream.monitoring import latencies


def test_they_are_counted_as_prometheus_would():
    ours = latencies.Latencies()
    theirs = Histogram("onefold_latency_seconds", "", buckets=latencies._BOUNDS, registry=CollectorRegistry())
    for now, produced in [
        (5_000, [4_999.5, 5_003, 1, 4_999.97, 5_000]),
        (6_000, []),
        (6_000, [5_990, 5_989]),
    ]:
        ours.observe(produced, now)
        for time in produced:
            theirs.observe(max(0, now - time))
    (found,), (wanted,) = ours.collect(), theirs.collect()
    values = [
        {(s.name, s.labels.get("le")): s.value for s in family.samples if "created" not in s.name}
        for family in (found, wanted)
    ]
    assert values[0] == pytest.approx(values[1])
