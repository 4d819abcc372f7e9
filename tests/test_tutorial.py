"""The tutorial's commands print what it shows."""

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
def test_each_command_prints_what_is_shown(tmp_path):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "110"}
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    commands = re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]
    assert commands
    for command, _, shown in (text.partition("\n") for text in commands):
        printed = subprocess.check_output(
            command, shell=True, cwd=tmp_path, env=env, stderr=subprocess.STDOUT, text=True
        )
        assert without_timings(printed) == without_timings(shown), command
