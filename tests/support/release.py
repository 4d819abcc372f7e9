"""The last release's code, from the history."""

import shutil
import subprocess

from tests.support.broker import ROOT

COMMIT = "2dd6cf0"


def unpack_release(folder):
    """What `Service.start` needs to run it; None if the history lacks it."""
    command = ["git", "-C", ROOT, "archive", "-o", folder / "code.tar", COMMIT]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        return None
    shutil.unpack_archive(folder / "code.tar", folder, filter="data")
    return {"launcher": ("-P", "-m", "onefold"), "env": {"PYTHONPATH": str(folder)}}
