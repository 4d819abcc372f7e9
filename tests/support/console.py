"""A store that is served over HTTP, and the people in it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from onefold import Resolver, Upsert, load_config
from tests.support.broker import fetch, free_port, until
from tests.support.faults import PEOPLE

SCRIPT = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
FORMULA = '=HYPERLINK("http://example.org")'
ADA = {"given_name": "Ada", "surname": "Byrne", "born": "1985-03-14", "email": "ada@example.org"}
RECORDS = [
    Upsert("1", ADA | {"note": SCRIPT, SCRIPT: FORMULA}),
    Upsert("<b>2", ADA | {"surname": "Byrn"}),
    Upsert("3", {"given_name": "Tom", "surname": "Okafor", "born": "1970-01-02", "phone": "020 7946 0001"}),
    Upsert("4", {"given_name": "Tim", "surname": "Okafor", "born": "1970-11-28", "phone": "020 7946 0001"}),
]


def stored(folder, records=RECORDS, config=None):
    with Resolver(config or load_config(PEOPLE), folder / "store") as resolver:
        resolver.load(records)
    return folder / "store"


def call(url, body=None, **headers):
    headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
    return fetch(url, body and json.dumps(body).encode(), headers)


@contextmanager
def served(state, **env):
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "onefold", "serve", "--state", state, "--http", address]
    process = subprocess.Popen(command, env=os.environ | env)
    try:
        until(lambda: call(f"http://{address}/readyz")[0] == 200)
        yield f"http://{address}"
    finally:
        process.terminate()
    assert process.wait(60) == 0
