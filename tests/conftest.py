import os
import shutil
import uuid
from pathlib import Path

import pytest

from onefold.clustering.kernels.marking import compile_kernels
from tests.support.broker import SHORT_LIVED, Broker, Service
from tests.support.postgres import Postgres, binaries


def pytest_configure():
    """Before any test's time starts. The processes that tests start then find the kernels compiled too."""
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    os.environ["JAVA_TOOL_OPTIONS"] = SHORT_LIVED
    compile_kernels()


@pytest.fixture(autouse=True)
def _no_settings_from_the_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("ONEFOLD_") and name != "ONEFOLD_DATA":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ONEFOLD_DATA"):
        pytest.skip("set ONEFOLD_DATA to the folder of labelled sets")
    return Path(os.environ["ONEFOLD_DATA"])


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    if not shutil.which("javac") or not shutil.which("mvn"):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the broker tests need a JDK 17 and Maven")
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def service(broker, tmp_path):
    service = Service(broker, f"test-{uuid.uuid4().hex[:8]}", tmp_path)
    yield service
    service.close()


@pytest.fixture
def postgres():
    if not binaries():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "this test needs PostgreSQL's server"
        )
    postgres = Postgres()
    yield postgres
    postgres.close()


def pytest_collection_modifyitems(items):
    """`make quick` leaves out what is marked slow."""
    for item in items:
        if {"broker", "data", "browser", "postgres"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
