import signal

import pytest

from onefold import Settle, Upsert, load_config
from tests.support.broker import ROOT, until
from tests.support.cli import onefold
from tests.support.expected import assert_published, by_key, published
from tests.support.faults import FAULTS, PEOPLE, Chaos, mixed_changes


@pytest.mark.timeout(600)
def test_nothing_is_lost_doubled_or_different_through_every_kind_of_fault(service):
    chaos = Chaos(service, seed=1)
    chaos.run(length=14_000, faults=len(FAULTS))
    assert chaos.struck.keys() == {*FAULTS, "rebuild"}


@pytest.mark.parametrize(("room", "cause"), [(200_000, "[Errno 27]"), (20_000_000, "IO error")])
def test_a_full_disk_stops_the_worker_and_damages_nothing(service, room, cause):
    """With little room it is a derived file that cannot grow, and with more RocksDB's log."""
    changes = list(mixed_changes(1_500, seed=2))
    changes += [Upsert(f"long{n}", {"notes": "x" * 500_000}) for n in range(50) if room > 200_000]
    service.client.send(changes)
    full = service.start(PEOPLE, launcher=[ROOT / "tests/support/full_disk.py"], env={"ROOM": str(room)})
    assert f"cannot be written: {cause}" in full.failure()
    assert "DAMAGED" not in onefold("check", "--state", full.state)
    service.start(PEOPLE)
    service.apply([])
    assert by_key(service.read("memberships")) == by_key(
        published(load_config(PEOPLE), [*changes, Settle()])[0]
    )


def test_a_corrupt_store_is_reported_by_check_and_rebuilt_by_its_worker(service):
    changes = list(mixed_changes(3_000, seed=3))
    worker = service.start(PEOPLE)
    service.client.wait(service.client.send(changes[:2_000]))
    worker.stop()
    for file in (worker.state / service.name / "resolve").glob("*.sst"):
        file.write_bytes(bytes(1_000) + file.read_bytes()[1_000:])
    assert "Corruption" in onefold("check", "--state", worker.state, fails=True, output=True)
    worker = service.start(PEOPLE)
    service.apply(changes[2_000:])
    assert_published(service, load_config(PEOPLE), [*changes, Settle()])
    assert "Corruption" in worker.log.read_text()


def test_a_worker_waits_for_a_predecessor_that_still_holds_its_store(service):
    changes = list(mixed_changes(400, seed=4))
    first = service.start(PEOPLE)
    service.client.wait(service.client.send(changes[:200]))
    first.process.send_signal(signal.SIGSTOP)
    second = service.start(PEOPLE)
    until(lambda: "is in use by another process" in second.log.read_text())
    assert second.get("/readyz")[0] == 503
    first.kill()
    service.apply(changes[200:])
    assert_published(service, load_config(PEOPLE), [*changes, Settle()])
