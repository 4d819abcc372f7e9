"""Exactly once, through crashes and restores, on a real broker."""

import shutil
import signal
import time
from itertools import product

import pytest

from onefold import Settle, Upsert
from tests.support.broker import ROOT, until
from tests.support.expected import assert_published, published
from tests.support.histories import TANGLE, history, tangle

CRASHING = [ROOT / "tests/support/crashing.py"]
STEPS = ("step", "send", "state", "offset", "commit", "store")
SMALL_BLOCKS = "blocking.limit=8"  # so that the restored index must be divided as the lost one was


def changes(length):
    return list(history(seed=4, length=length, records=150, letters="abcd"))


def assert_undisturbed(service, sent):
    memberships, entities = published(tangle(SMALL_BLOCKS), [*sent, Settle()])
    assert service.read("memberships") == memberships
    assert service.read("entities") == entities


@pytest.mark.parametrize("task", ["resolve", "intake-changes-0"])
def test_sigkill_after_each_step_of_a_commit(service, task):
    everything = changes(700)
    for number, step in enumerate(STEPS):
        worker = service.start(TANGLE, SMALL_BLOCKS, launcher=CRASHING, env={"CRASH": f"{task} {step} 1"})
        service.client.send(everything[number * 100 : (number + 1) * 100])
        service.send_raw("changes", [(None, f"bad {number}")])
        assert worker.process.wait(120) == -signal.SIGKILL
    service.start(TANGLE, SMALL_BLOCKS)
    service.apply(everything[600:])

    assert_undisturbed(service, everything)
    assert [value["value"] for _, value in service.read("rejected")] == [f"bad {n}" for n in range(6)]
    written = f"{service.name}.{'memberships' if task == 'resolve' else 'rejected'}"
    assert len(service.broker.read(written, "read_uncommitted")) > len(service.broker.read(written))


def test_sigkill_on_either_side_of_each_stages_commit(service):
    """All tasks commit by the same code, so it is enough that these die just before it and just after."""
    everything, settings = changes(900), ("service.shards=2", "service.repair_shards=2")
    everything[::10] = [Upsert(f"alone{n}", {}) for n in range(90)]  # so that each shard has work
    crashes = product(("sequence", "match-1", "route", "repair-0"), ("state", "commit"))
    for number, (task, step) in enumerate(crashes):
        worker = service.start(TANGLE, *settings, launcher=CRASHING, env={"CRASH": f"{task} {step} 1"})
        service.client.send(everything[number * 100 : (number + 1) * 100])
        assert worker.process.wait(120) == -signal.SIGKILL
    service.start(TANGLE, *settings)
    service.apply(everything[800:])
    assert_published(service, tangle(), [*everything, Settle()])


def test_an_empty_disk_and_a_store_that_is_behind(service):
    everything = changes(900)
    for part, state in enumerate(["a", "b", "a"]):
        worker = service.start(TANGLE, SMALL_BLOCKS, state=state)
        service.client.wait(service.client.send(everything[part * 300 : (part + 1) * 300]))
        worker.kill()
    shutil.rmtree(service.folder / "a")
    worker = service.start(TANGLE, SMALL_BLOCKS, state="a")
    service.apply([])
    assert_undisturbed(service, everything)
    assert worker.metrics()["onefold_changes_total"] == 0  # restored, not resolved again


def test_restore_and_export_after_real_compaction(service):
    everything, broker = changes(900), service.broker
    changelog, memberships = f"{service.name}.log-changelog", f"{service.name}.memberships"
    worker = service.start(TANGLE, SMALL_BLOCKS, state="outdated")
    service.client.wait(service.client.send(everything[:200]))
    worker.stop()

    worker = service.start(TANGLE, SMALL_BLOCKS, state="first")
    for start in range(200, 600, 50):
        service.client.wait(service.client.send(everything[start : start + 50]))
    eager = {"segment.ms": 100, "min.cleanable.dirty.ratio": 0, "delete.retention.ms": 100}
    for topic in (changelog, memberships):
        broker.configure(topic, eager)
    sent = everything[:600]

    def tombstones_are_gone():
        time.sleep(0.3)
        sent.append(Upsert(f"filler{len(sent)}", {}))  # a segment is closed only by a later write
        service.client.wait(service.client.send(sent[-1:]))
        return all(m.value() is not None for topic in (changelog, memberships) for m in broker.read(topic))

    until(tombstones_are_gone)
    worker.stop()

    for state, part in (("empty", everything[600:750]), ("outdated", everything[750:])):
        worker = service.start(TANGLE, SMALL_BLOCKS, state=state)
        service.client.wait(service.client.send(part))
        sent += part
        expected = dict(published(tangle(SMALL_BLOCKS), sent)[0])
        assert dict(service.client.memberships()) == {k: v["entity"] for k, v in expected.items() if v}
        worker.stop()
    assert "too old to catch up" in worker.log.read_text()
