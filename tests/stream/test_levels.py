"""The agreement, kept and broken, on a real broker."""

import json

import pytest

from onefold import Upsert
from onefold.clustering.evaluation.people import people
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.faults import PEOPLE

UPSERTS = [Upsert(id, fields) for id, fields, _ in people(10_000)]


def test_a_burst_records_violations_and_raises_the_gauge_which_then_falls(service):
    terms = ("sla.run_changes=500", "sla.limit_seconds=0.2", "sla.steady_seconds=4", "sla.penalty=1")
    worker = service.start(PEOPLE, "service.shards=2", "service.repair_shards=2", *terms).ready()
    assert worker.metrics()["onefold_desired_workers"] == 1
    positions = service.client.send(UPSERTS)
    assert until(lambda: (desired := worker.metrics()["onefold_desired_workers"]) > 1 and desired) <= 4
    service.client.wait(positions)
    until(lambda: worker.metrics()["onefold_sla_runs_total"] == 20)
    until(lambda: worker.metrics()["onefold_desired_workers"] == 1)

    metrics, report = worker.metrics(), json.loads(onefold("report", "--json", *service.options))
    assert report["penalty"] == report["violations"] == metrics["onefold_sla_violations_total"] > 0
    assert report["cost"] == pytest.approx(metrics["onefold_sla_cost_total"])
    assert sum(run["comparisons"] for run in report["runs"]) == pytest.approx(
        metrics["onefold_comparisons_total"], abs=20
    )
    assert report["runs"][-1]["entities"] == metrics["onefold_entities"]
    assert metrics["onefold_duplicate_share"] == pytest.approx(1 - metrics["onefold_entities"] / len(UPSERTS))
    assert json.loads(worker.get("/v1/runs")[1])["runs"] == report["runs"]


def test_a_run_spans_a_crash_and_a_lost_disk(service):
    terms = ("sla.run_changes=100", "sla.limit_seconds=3600")
    worker = service.start(PEOPLE, *terms)
    service.apply(UPSERTS[:150])
    worker.kill()
    service.start(PEOPLE, *terms, state="empty")
    service.apply(UPSERTS[150:320])
    assert [(run["changes"], run["records"]) for _, run in service.read("runs")] == [
        (100, 100),
        (100, 200),
        (100, 300),
    ]
    assert "3 runs, 0 over the limit" in onefold("report", *service.options)
