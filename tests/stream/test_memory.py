import platform
import subprocess
import sys

import pytest

SCATTERED = """
from pathlib import Path
from onefold.stream.worker.memory import release_freed

def resident():
    return int(Path("/proc/self/statm").read_text().split()[1])

before = resident()
buffers = [b"x" * 50_000 for _ in range(2_000)]
grown = resident() - before
buffers = buffers[49::50]
release_freed()
print((resident() - before) / grown)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked")
def test_memory_that_is_freed_between_live_buffers_goes_back_to_the_system():
    assert float(subprocess.check_output([sys.executable, "-c", SCATTERED])) < 0.2
