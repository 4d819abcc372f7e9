import json
import re
from importlib.metadata import version

import pytest
from prometheus_client import generate_latest

from onefold.stream.monitoring.metrics import Metrics
from tests.support.broker import ROOT

MONITORING = ROOT / "deploy/monitoring"


def exported():
    types = re.findall(r"# TYPE (\S+) (\S+)", generate_latest(Metrics().registry).decode())
    return {name + ("_bucket" if kind == "histogram" else "") for name, kind in types}


@pytest.mark.parametrize("file", ["alerts.yml", "dashboard.json"])
def test_every_metric_that_is_named_exists(file):
    named = set(re.findall(r"onefold_\w+", (MONITORING / file).read_text()))
    assert len(named) > 4
    assert named <= exported()


def test_the_autoscaler_follows_a_metric_that_exists():
    (named,) = re.findall(r"onefold_\w+", (ROOT / "deploy/kubernetes/autoscaler.yaml").read_text())
    assert named in exported()


def test_every_metric_and_alert_is_documented():
    service, operations = ((ROOT / "docs" / page).read_text() for page in ("service.md", "operations.md"))
    for metric in exported():
        name = metric.removeprefix("onefold_").removesuffix("_bucket")
        assert name.startswith("process_") or f"`{name}" in service
    for alert in re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text()):
        assert f"`{alert}`" in operations


def test_the_dashboards_panels_do_not_overlap():
    panels = [panel["gridPos"] for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]]
    cells = [(p["x"] + x, p["y"] + y) for p in panels for x in range(p["w"]) for y in range(p["h"])]
    assert len(cells) == len(set(cells))


def test_the_image_has_the_extras_and_the_tag_that_the_manifest_names():
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    assert "'.[avro,msk]'" in dockerfile
    assert f"-t onefold:{version('onefold')} " in dockerfile
    assert f"image: onefold:{version('onefold')}\n" in (ROOT / "deploy/kubernetes/onefold.yaml").read_text()
