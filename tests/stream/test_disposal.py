import threading

from stream.broker import disposal


def test_a_client_is_closed_before_the_caller_goes_on():
    closed = threading.Event()
    disposal.dispose(closed.set)
    assert closed.is_set()


def test_a_client_that_will_not_close_is_left_behind(monkeypatch):
    monkeypatch.setattr(disposal, "PATIENCE_SECONDS", 0.01)
    release, closed = threading.Event(), threading.Event()
    disposal.dispose(lambda: release.wait(60) and closed.set())
    assert not closed.is_set()
    release.set()
    assert closed.wait(60)
