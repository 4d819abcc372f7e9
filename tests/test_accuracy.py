"""With no configuration and no labels, the smaller labelled sets meet their targets."""

import json

import pytest

from benchmarks.labelled import CLEAN, TARGETS
from tests.support.cli import onefold


@pytest.mark.parametrize("name", sorted(TARGETS.keys() - {"historical_50k", "musicbrainz_20k", "febrl4"}))
def test_the_target_is_met(data, tmp_path, name):
    onefold(
        "run", data / name / "records.csv", "-o", tmp_path / "out.csv", *["--clean-sources"] * (name in CLEAN)
    )
    assert (
        json.loads(onefold("evaluate", tmp_path / "out.csv", data / name / "truth.csv", "--json"))["f1"]
        >= TARGETS[name]
    )
