"""The docs' worked examples print what they show."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.broker import ROOT, free_port


def without_timings(text):
    return [re.sub(r"in [\d.]+ s", "", line).rstrip() for line in text.splitlines()]


def follow(page, kind, folder, **settings):
    """The commands in a page's blocks of one kind. Those that end in & are stopped at the end."""
    (folder / "examples").symlink_to(ROOT / "examples")
    env = os.environ | settings | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    blocks = re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    commands = re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]
    assert commands
    with ExitStack() as held:
        for command, _, shown in (text.partition("\n") for text in commands):
            options = {"shell": True, "cwd": folder, "env": env | {"COLUMNS": "110"}}
            if command.endswith("&"):
                held.callback(held.enter_context(subprocess.Popen(f"exec {command[:-1]}", **options)).kill)
            else:
                printed = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, **options)
                printed = printed.replace(settings.get("ONEFOLD_NAME", "people"), "people")
                assert without_timings(printed) == without_timings(shown), command


@pytest.mark.slow
@pytest.mark.parametrize("page", ["tutorial.md", "audit.md", "warehouse.md", "trust.md"])
def test_each_command_prints_what_is_shown(tmp_path, page):
    follow(page, "console", tmp_path)


def test_and_so_does_each_on_the_service(tmp_path, service):
    where = {"ONEFOLD_BROKERS": service.broker.address, "ONEFOLD_NAME": service.name}
    follow("warehouse.md", "console service", tmp_path, **where, ONEFOLD_HTTP=f"127.0.0.1:{free_port()}")
    assert "has not seen" not in (tmp_path / "worker.log").read_text()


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
