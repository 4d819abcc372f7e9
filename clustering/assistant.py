"""A second process, which normalises one batch while the engine resolves another.

A thread would gain little, since both do most of their work in Python. The process only saves time: until
it has started, and if it fails, the batches are normalised here.
"""

import os
import subprocess
import sys
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from multiprocessing.connection import Connection, Pipe

import msgspec
from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Kafka
from onefold.clustering.garbage import uncollected
from onefold.clustering.matching.prepare import Checked, Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer

WORTH_A_PROCESS = 3  # batches
PATIENCE_SECONDS = 60  # for one batch

_encode = msgspec.msgpack.encode
_decode_checked = msgspec.msgpack.Decoder(list[Checked]).decode
_decode_ready = msgspec.msgpack.Decoder(list[Ready]).decode


def completed(
    config: Config, prepare: Preparer, batches: Iterable[list[Checked]]
) -> Generator[list[Ready], None, None]:
    """`map(prepare.complete, batches)`, which reads one batch ahead. Close it when you are done."""
    remaining = iter(batches)
    with closing(Assistant(config)) as assistant:
        ready, count = prepare.complete(next(remaining, [])), 1
        while ready:
            try:
                following, count = next(remaining, []), count + 1
            except Exception:
                yield ready
                raise
            if following and count == WORTH_A_PROCESS:
                assistant.start()
            is_given = bool(following) and assistant.give(following)
            yield ready
            taken = is_given and assistant.take()
            ready = _decode_ready(taken) if taken else prepare.complete(following)


class Assistant:
    def __init__(self, config: Config) -> None:
        self._config = replace(config, kafka=Kafka())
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
                    [sys.executable, "-P", "-m", __name__],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
        except OSError:
            self.close()

    def give(self, batch: list[Checked]) -> bool:
        """False if it cannot take that now."""
        try:
            if self._process and not self._is_ready and self._pipe.poll():
                self._pipe.recv_bytes()
                self._pipe.send_bytes(msgspec.json.encode(self._config))
                self._is_ready = True
            if self._is_ready:
                self._pipe.send_bytes(_encode(batch))
        except (OSError, EOFError):
            self.close()
        return self._is_ready

    def take(self) -> bytes | None:
        """The batch that it was given, completed, as MessagePack."""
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


@uncollected
def _assist(pipe: Connection) -> None:
    """It ends with the other end of the pipe."""
    pipe.send_bytes(b"ready")
    config = msgspec.json.decode(pipe.recv_bytes(), type=Config)
    prepare = Preparer(config, make_scorer(config))
    while True:
        pipe.send_bytes(_encode(prepare.complete(_decode_checked(pipe.recv_bytes()))))


if __name__ == "__main__":
    _assist(Connection(0))
