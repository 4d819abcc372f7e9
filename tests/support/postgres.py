"""A real PostgreSQL server, with Kafka Connect and Debezium reading from it."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.broker import ROOT, free_port, until


def binaries():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp())
        owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
        if owner:
            shutil.chown(self.folder, "postgres")
        data = ["-D", self.folder / "data"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self.folder, **owner}
        subprocess.run(
            [binaries() / "initdb", *data, "-U", "postgres", "-E", "UTF8", "--no-sync"], check=True, **quiet
        )
        settings = ["-p", str(self.port), "-h", "127.0.0.1", "-k", self.folder, "-c", "wal_level=logical"]
        self.processes = [subprocess.Popen([binaries() / "postgres", *data, *settings], **quiet)]
        self._client = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]
        until(lambda: not subprocess.run([binaries() / "pg_isready", "-q", *self._client]).returncode)

    def sql(self, statements):
        command = [binaries() / "psql", *self._client, "-qAt", "-v", "ON_ERROR_STOP=1"]
        return subprocess.run(command, input=statements, text=True, check=True, stdout=subprocess.PIPE).stdout

    def connect(self, broker, folder, connectors, sinks_of=None):
        """Each connector is the example's, with some more lines. The sinks read the dataset of that name."""
        files = []
        for example in (ROOT / "examples").glob("*-sink.properties") if sinks_of else ():
            text = example.read_text().replace(":5432", f":{self.port}").replace("=onefold.", f"={sinks_of}.")
            files.append(folder / example.name)
            files[-1].write_text(text)
        for name, lines in connectors.items():
            own = f"name={name}\nslot.name={name}\npublication.name={name}\n{lines}\n"
            own += f"database.port={self.port}\n"
            files.append(folder / f"{name}.properties")
            files[-1].write_text((ROOT / "examples/postgres.properties").read_text() + own)
        command = [ROOT / "deploy/local-connect/start", broker.address, folder / "connect", *files]
        self.processes.append(subprocess.Popen(command, env=os.environ | {"CONNECT_PORT": str(free_port())}))

    def close(self):
        for process in reversed(self.processes):
            process.send_signal(signal.SIGQUIT if process is self.processes[0] else signal.SIGKILL)
            process.wait()
        shutil.rmtree(self.folder)
