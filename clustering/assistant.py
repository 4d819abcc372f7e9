"""A second process, for work that needs no store.

A thread would gain little, since the work is mostly Python. The process only saves time: until it has
started, and if it fails, its owner does the work itself.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple, NoReturn

import msgspec

from onefold.clustering.garbage import uncollected

PATIENCE_SECONDS = 60  # for one batch


class Job(NamedTuple):
    module: str  # which calls `assist` when it is run
    settings: bytes


class Assistant:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = False

    def start(self) -> None:
        """Unless it is running."""
        if self._process or os.cpu_count() == 1 or getattr(sys, "frozen", False):
            return
        try:
            self._pipe, theirs = Pipe()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", self.job.module],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
        except OSError:
            self.close()

    def give(self, batch: object, patience: float = 0) -> bool:
        """False if it cannot take that now, or within so many seconds of starting."""
        try:
            if self._process and not self._is_ready and self._pipe.poll(patience):
                self._pipe.recv_bytes()
                self._pipe.send_bytes(self.job.settings)
                self._is_ready = True
            if self._is_ready:
                self._pipe.send_bytes(msgspec.msgpack.encode(batch))
        except (OSError, EOFError):
            self.close()
        return self._is_ready

    def take(self) -> bytes | None:
        """The result for the batch that it was given. Both travel as MessagePack."""
        with suppress(OSError, EOFError):
            if self._pipe.poll(PATIENCE_SECONDS):
                return self._pipe.recv_bytes()
        self.close()
        return None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._pipe.close()
        self._process, self._is_ready = None, False


def assist(work_for: Callable[[bytes], Callable[[bytes], object]]) -> NoReturn:
    """`work_for` is given the job's settings. The process ends with the other end of the pipe."""
    pipe = Connection(0)
    pipe.send_bytes(b"ready")
    work = uncollected(work_for(pipe.recv_bytes()))
    while True:
        pipe.send_bytes(msgspec.msgpack.encode(work(pipe.recv_bytes())))
