import os
import signal
import subprocess
import sys

from onefold import Resolver, Settle, rebuild
from tests.support.broker import ROOT
from tests.support.cli import onefold
from tests.support.expected import assert_events_give_the_memberships
from tests.support.histories import TANGLE, judged_history, tangle
from tests.support.oracle import clusters

_CHANGES, _CONTRADICTING = judged_history(8, 1_100, 300, share=0.1, letters="abcde")
CHANGES = [change for at, change in enumerate(_CHANGES) if at not in _CONTRADICTING]


def assert_same(service, resolver):
    memberships = dict(resolver.memberships())
    assert dict(service.client.memberships()) == memberships
    assert list(service.client.goldens()) == list(resolver.goldens())
    assert list(service.client.judgements()) == list(resolver.judgements())
    entities = dict(service.read("entities"))
    assert {id: set(v["members"]) for id, v in entities.items() if v and "members" in v} == clusters(
        memberships
    )
    for id in [id for id, value in entities.items() if value and "merged_into" in value][:15]:
        survivor = resolver.entity(id)
        assert service.client.entity(id).get("entity") == (survivor and survivor.id)


def test_shards_and_matching_change_with_ids_kept_and_only_differences_sent(service, tmp_path):
    mirror = tmp_path / "mirror"  # the same history and rebuilds, embedded

    def proceed(changes):
        worker = service.start(None)
        service.apply(changes)
        with Resolver(state=mirror) as resolver:
            resolver.apply([*changes, Settle()])
            assert_same(service, resolver)
        assert_events_give_the_memberships(service)
        worker.stop()

    Resolver(tangle(), mirror).close()
    service.start(TANGLE).ready().stop()
    proceed(CHANGES[:400])
    sent = len(service.read("memberships")), len(service.read("entities"))
    assert "; 0 changed" in onefold(
        "rebuild", *service.options, "--set", "service.shards=2", "--set", "service.repair_shards=3"
    )
    assert (len(service.read("memberships")), len(service.read("entities"))) == sent
    assert "onefold rebuild" in service.start(TANGLE).failure()
    proceed(CHANGES[400:800])

    # Killed with its differences sent and not committed, and then run again.
    sent = len(service.read("memberships"))
    options = [
        *service.options,
        "--set",
        "match.threshold=0.8",
        "--set",
        "service.shards=1",
        "--set",
        "service.repair_shards=1",
        "--set",
        "golden.default=newest",
    ]
    command = [sys.executable, ROOT / "tests/support/crashing.py", "rebuild", *options]
    assert (
        subprocess.run(command, env=os.environ | {"CRASH": "MainThread send 2"}).returncode == -signal.SIGKILL
    )
    assert (
        len(service.broker.read(f"{service.name}.memberships", "read_uncommitted"))
        > sent
        == len(service.read("memberships"))
    )
    moved = rebuild(mirror, tangle("match.threshold=0.8", "golden.default=newest")).moved
    assert f"; {moved} changed" in onefold("rebuild", *options)
    assert len(service.read("memberships")) - sent == moved > 0
    proceed(CHANGES[800:])

    internal = [
        topic
        for topic in service.broker.admin.list_topics().topics
        if topic.startswith(f"{service.name}.log")
    ]
    assert len(internal) == 2
