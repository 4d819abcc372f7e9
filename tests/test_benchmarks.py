"""The benchmarks use names that are not public, and nothing else would notice when those change."""

import importlib
import pkgutil

import pytest

import benchmarks
from benchmarks import review

NEED_SPLINK = {f"benchmarks.speed.{name}" for name in ("__main__", "peers", "splink_loop")}
MODULES = {module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")} - NEED_SPLINK


@pytest.mark.parametrize("name", sorted(name for name in MODULES if ".invented." not in name))
def test_each_can_be_imported(name):
    assert importlib.import_module(name).__name__ == name


def test_true_answers_to_the_review_queue_raise_f1(data):
    _, _, before, judged, learned_again, _ = review.trial("restaurant")
    assert before < min(judged, learned_again)
