from pathlib import Path

import pytest

from onefold import Resolver, load_config
from onefold.clustering.storage.store import Store
from onefold.stream.runtime.restore import sweep
from tests.support.faults import PEOPLE

pytestmark = pytest.mark.slow


def test_a_relative_state_folder_is_under_the_working_directory(service, monkeypatch):
    folder = service.folder
    monkeypatch.chdir(folder)
    monkeypatch.setattr(service, "folder", Path())
    service.start(PEOPLE).ready().stop()
    assert Store.exists(folder / "state" / service.name / "resolve")


def test_a_store_that_a_task_left_before_restoring_is_swept_and_a_users_own_is_not(tmp_path):
    Store(tmp_path / "match-0").close()
    Resolver(load_config(PEOPLE), tmp_path / "mine").close()
    sweep(tmp_path, in_use=[], seconds=-1)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
