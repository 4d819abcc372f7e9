import subprocess
import sys


def onefold(*arguments, fails=False, output=False, **options):
    """Run the command. Returns its standard output, or if it is meant to fail, its standard error."""
    command = [sys.executable, "-m", "onefold", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert bool(result.returncode) == fails, result.stderr
    return result.stderr if fails and not output else result.stdout
