import json
import re
import subprocess
import sys

import pytest

from tests.support.broker import ROOT, free_port
from tests.support.cli import onefold

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"
CONFIG = ("--config", EXAMPLES / "customers.toml")


def test_a_later_run_continues_from_the_state(tmp_path):
    table, changes, state = (
        EXAMPLES / "customers.csv",
        EXAMPLES / "changes.jsonl",
        ("--state", tmp_path / "s"),
    )
    at_once = onefold("run", table, changes, *CONFIG)
    assert "24 records in 14 entities" in onefold("run", table, *CONFIG, *state, "-o", tmp_path / "out.csv")
    quality = json.loads(
        onefold("evaluate", tmp_path / "out.csv", EXAMPLES / "customers-truth.csv", "--json")
    )
    assert quality["f1"] == 1
    assert onefold("run", changes, *state) == at_once == onefold("export", *state)
    answer = json.loads(onefold("query", "crm:1", *state))
    assert f"1,crm,{answer['entity']}" in at_once
    assert json.loads(onefold("query", "--entity", answer["entity"], *state)) == answer
    assert json.loads(onefold("query", "crm:nobody", *state)) == {"found": False}


def test_a_mistake_in_the_input_changes_nothing(tmp_path):
    (tmp_path / "in.csv").write_text("id,name\n" + "".join(f"{n},Ann\n" for n in range(1500)) + "x\n")
    (tmp_path / "out.csv").write_text("earlier")
    error = onefold("run", "in.csv", *CONFIG, "--state", "s", "-o", "out.csv", cwd=tmp_path, fails=True)
    assert "in.csv, line 1502" in error
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert not (tmp_path / "s").exists()


def test_errors_name_their_cause(tmp_path):
    (tmp_path / "in.csv").write_text("id,colour\n1,red\n")

    def error(*arguments):
        return onefold(*arguments, cwd=tmp_path, fails=True)

    assert "none of the configured fields" in error("run", "in.csv", *CONFIG)
    assert "also an input" in error("run", "in.csv", *CONFIG, "-o", "in.csv")
    assert "no such file" in error("run", "absent.csv", *CONFIG)
    assert "no store in" in error("export", "--state", "absent")
    assert "cannot be used" in error("query", "1", "--brokers", f"127.0.0.1:{free_port()}")


def test_the_demo():
    shown = subprocess.check_output([sys.executable, EXAMPLES / "demo.py"], text=True)
    assert "now leads to" in shown
    assert "own id again" in shown


def test_learning_editing_and_rebuilding(tmp_path):
    def run(*arguments, **options):
        return onefold(*arguments, cwd=tmp_path, **options)

    run("generate", 600, "-o", "in.csv")
    report = run("init", "in.csv", "-o", "c.toml")
    assert re.search(r"born +date +tells apart +\+1\d\.\d +-\d+\.\d +its values are dates", report)
    assert re.search(r"estimate, (39|40|41)% of all are duplicates", report)
    assert run("run", "in.csv", "--config", "c.toml") == run("run", "in.csv", "--state", "s")
    assert "c.toml exists" in run("init", "in.csv", "-o", "c.toml", fails=True)

    config = tmp_path / "c.toml"
    config.write_text(config.read_text().replace('kind = "date"', 'kind = "date"\nweight = 0.8'))
    run("init", "in.csv", "-o", "c.toml", "--config", "c.toml")
    assert "\nweight = 0.8\n" in config.read_text()
    assert "onefold rebuild" in run("run", "in.csv", "--config", "c.toml", "--state", "s", fails=True)
    before = set(run("export", "--state", "s").splitlines())
    assert "600 records" in run("rebuild", "--state", "s", "--config", "c.toml")
    assert len(before & set(run("run", "in.csv", "--config", "c.toml", "--state", "s").splitlines())) > 580
    assert "only one" in run("run", "in.csv", "--clean-sources", fails=True)


def test_a_small_file_needs_no_configuration(tmp_path):
    onefold("run", EXAMPLES / "customers.csv", "-o", tmp_path / "out.csv")
    assert (
        json.loads(onefold("evaluate", tmp_path / "out.csv", EXAMPLES / "customers-truth.csv", "--json"))[
            "f1"
        ]
        == 1
    )
