"""The thesis's settings give the thesis's quality."""

import json

import pytest

from tests.support.broker import ROOT
from tests.support.cli import onefold

pytestmark = pytest.mark.slow

# Mean F in tables 8.11 and 8.12. For Merge-Center on Cora it is the F of a batch run on this graph: the
# thesis's recall there is more than the graph's connected components hold.
MEAN_F = {
    "cora": {"greedy": 0.764, "center": 0.741, "merge-center": 0.803, "star": 0.790},
    "dblpm4": {"greedy": 0.894, "center": 0.873, "merge-center": 0.922, "star": 0.842},
}


@pytest.mark.parametrize(("name", "method"), [(name, method) for name in MEAN_F for method in MEAN_F[name]])
def test_each_method_reaches_the_thesis(data, tmp_path, name, method):
    config, out = ROOT / f"examples/thesis/{name}.toml", tmp_path / "out.csv"
    onefold(
        "run", data / name / "records.csv", "--config", config, "--set", f"repair.method={method}", "-o", out
    )
    quality = json.loads(onefold("evaluate", out, data / name / "truth.csv", "--json"))
    assert quality["thesis_f"] >= MEAN_F[name][method] - 0.04
