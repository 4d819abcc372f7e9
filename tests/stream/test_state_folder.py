from pathlib import Path

from clustering.storage.store import Store
from tests.support.faults import PEOPLE


def test_a_relative_state_folder_is_under_the_working_directory(service, monkeypatch):
    folder = service.folder
    monkeypatch.chdir(folder)
    monkeypatch.setattr(service, "folder", Path())
    service.start(PEOPLE).ready().stop()
    assert Store.exists(folder / "state" / service.name / "resolve")
