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


@pytest.mark.parametrize("name", MEAN_F)
def test_each_method_reaches_the_thesis(data, tmp_path, name):
    """A rebuild to another method takes the edges that there are."""
    out, state = tmp_path / "out.csv", ("--state", tmp_path / "state")
    onefold("run", data / name / "records.csv", "--config", ROOT / f"examples/thesis/{name}.toml", *state)
    for method, mean in MEAN_F[name].items():
        onefold("rebuild", *state, "--set", f"repair.method={method}")
        onefold("export", *state, "-o", out)
        quality = json.loads(onefold("evaluate", out, data / name / "truth.csv", "--json"))
        assert quality["thesis_f"] >= mean - 0.04, method
