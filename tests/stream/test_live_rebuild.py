"""Rebuilding while the workers run, and what else a second day asks of the service."""

import json
import re
import signal
import subprocess
import sys

from onefold import Resolver, Settle, load_config, rebuild
from tests.support.broker import ROOT, until
from tests.support.cli import onefold
from tests.support.expected import assert_events_give_the_memberships
from tests.support.faults import PEOPLE, mixed_changes
from tests.support.flow import Flow
from tests.support.mirrored import rebuilt_at

NEW = ["match.threshold=0.95", "service.shards=2", "service.repair_shards=2"]


def assert_same(service, resolver):
    assert dict(service.client.memberships()) == dict(resolver.memberships())
    assert list(service.client.goldens()) == list(resolver.goldens())
    assert_events_give_the_memberships(service)


def test_under_a_flow_and_through_kills_it_equals_a_stopped_rebuild(service, tmp_path):
    changes = mixed_changes(40_000, seed=7)
    first = [next(changes) for _ in range(1_500)]
    workers = [service.start(PEOPLE, state=f"state{number}") for number in range(2)]
    service.apply(first)
    options = [*service.options, *(part for setting in NEW for part in ("--set", setting))]
    command = [sys.executable, "-m", "onefold", "rebuild", *options]

    dry = onefold("rebuild", *options, "--dry-run")
    assert set(service.topics.generations().values()) == {0}
    with Flow(service.client, changes, 60) as flow:
        dying = [sys.executable, ROOT / "tests/support/dying_rebuild.py", "rebuild", *options]
        assert subprocess.run(dying, check=False).returncode == -signal.SIGKILL
        until(lambda: set(service.topics.generations().values()) == {0})
        rebuilding = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        until(lambda: rebuilding.poll() is not None or "catches up" in workers[1].log.read_text())
        workers[1].kill()
        report = rebuilding.communicate()[0]
        assert rebuilding.returncode == 0, report
        sent = len(flow.sent)
        until(lambda: len(flow.sent) > sent + 100)
    service.apply([])
    assert workers[0].process.poll() is None

    before, after = load_config(PEOPLE), load_config(PEOPLE, NEW)
    fork = int(re.search(r"as of change (\d+)", report)[1])
    result = rebuilt_at(fork, before, after, [*first, Settle(), *flow.sent], tmp_path / "mirror")
    assert f"; {result.moved:,} changed" in report
    with Resolver(state=tmp_path / "mirror") as resolver:
        assert_same(service, resolver)
        latest = dict(service.read("entities"))
        for id in [id for id, message in latest.items() if message and "merged_into" in message][-30:]:
            assert service.client.entity(id) == service.client.entity(latest[id]["merged_into"])
    with Resolver(before, tmp_path / "dry") as resolver:
        resolver.load(first)
    assert f"; {rebuild(tmp_path / 'dry', after).moved:,} would change" in dry
    assert len(set(service.topics.generations().values())) == 1


def test_an_empty_dataset_needs_no_configuration(service):
    changes = list(mixed_changes(250, seed=8))
    service.start(None).ready()
    service.apply(changes)
    with Resolver({}) as resolver:
        resolver.apply([*changes, Settle()])
        assert_same(service, resolver)
        assert service.client.config.model == resolver.config.model


def test_given_ids_snapshots_and_the_audit_by_their_commands(service, tmp_path):
    lines = (ROOT / "examples/legacy.csv").read_text().splitlines(keepends=True)
    options = ["-", "--entity-column", "customer", "--snapshot", "--wait", *service.options]
    (tmp_path / "by-email.toml").write_text('[fields.email]\nkind = "email"')
    service.start(tmp_path / "by-email.toml", "service.repair_shards=2")
    onefold("produce", *options, input="".join(lines))
    assert "lacks 4 of the 5" in onefold("produce", *options, input="".join(lines[:2]), fails=True)
    onefold("produce", *options, input="".join(lines[:5]))
    rows = [line.split(",") for line in onefold("export", "--confidence", *service.options).split()]
    assert [row[2] for row in rows] == ["entity", "C-100", "C-100", "C-300", "C-300"]
    assert json.loads(onefold("audit", "--json", *service.options))["estimated"]["precision"] > 0.5
