"""The docs' worked examples print what they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.broker import ROOT


def without_timings(text):
    return [re.sub(r"in [\d.]+ s", "", line).rstrip() for line in text.splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["tutorial.md", "audit.md", "warehouse.md"])
def test_each_command_prints_what_is_shown(tmp_path, page):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "110"}
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    commands = re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]
    assert commands
    for command, _, shown in (text.partition("\n") for text in commands):
        printed = subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=env, stderr=subprocess.STDOUT, text=True
        )
        assert without_timings(printed) == without_timings(shown), command


def test_the_notebook_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/usage.md").read_text(), re.DOTALL)[:2]:
        exec(block, names)
    result, frame = names["result"], names["result"].entities.set_index(["source", "id"])
    assert frame.entity["crm", "1"] == frame.entity["shop", "101"]
    assert frame.confidence.between(0, 1).all()
    assert result.config.fields["phone"].role == "shared"
    assert len(result.config.fields) == len(names["learned"].config.fields) > 3
    assert "<svg" in result._repr_html_()
