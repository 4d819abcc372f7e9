"""What an earlier release stored opens whole. Its own code made the files, by tests/releases/write.py."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from onefold import Delete, Resolver, StoreError, Upsert, load_config, measure
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from onefold.clustering.storage.store import Store
from tests.releases.write import history
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.histories import survivors
from tests.support.oracle import clusters
from tests.support.release import COMMIT, unpack_release

FILES = Path(__file__).parent / "releases/format-1"
TRUTH = {id: entity for id, _, entity in people(400, seed=7)}


@pytest.fixture(params=["learned", "weighted"])
def name(request):
    return request.param


def unpacked(name, folder):
    shutil.unpack_archive(FILES / f"{name}.tar.gz", folder / name, filter="data")
    return folder / name, json.loads((folder / name / "held.json").read_text())


def assert_whole(resolver, held):
    assert {name: [entry.version, entry.fields] for name, entry in resolver.engine.ledger.entries()} == held[
        "records"
    ]
    assert [[*judge.records, judge.verdict] for judge in resolver.judgements()] == held["judgements"]
    assert dict(resolver.memberships()) == held["memberships"]
    assert {id: resolver.entity(id).id for id in held["redirects"]} == held["redirects"] != {}
    assert not list(problems(resolver.engine.store))


@pytest.mark.parametrize("with_its_configuration", [False, True])
def test_a_store_opens_with_every_record_version_judgement_and_id(tmp_path, name, with_its_configuration):
    state, held = unpacked(name, tmp_path)
    config = load_config(FILES / f"{name}.toml") if with_its_configuration else None
    with Resolver(config, state) as resolver:
        assert_whole(resolver, held)
        fields = held["records"]["crm:50"][1]
        assert resolver.upsert("crm:25", fields, version=8) == []  # it was deleted at version 9
        resolver.apply([Upsert("new", fields | {"city": "Wells"}, "shop"), Upsert("not-yet", {}, "crm")])
        assert resolver.entity_of("shop:new").id == held["memberships"]["crm:50"]
        assert resolver.entity_of("crm:not-yet").id == held["memberships"]["crm:32"]
    assert not (state / ".onefold-staging").exists()


KILLED = """
import os, signal, sys
from onefold.clustering.storage import store as storage
from onefold.clustering.storage.store import Store
from onefold import Resolver

commit, left, storage.BATCH = Store.commit, int(sys.argv[2]), 700

def counted(store, *writes):
    global left
    commit(store, *writes)
    left -= str(store.path) == sys.argv[1]
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

Store.commit = counted
Resolver(state=sys.argv[1])
"""


@pytest.mark.slow
def test_a_migration_can_be_killed_after_any_commit(tmp_path):
    for commits in range(1, 100):
        state, held = unpacked("weighted", tmp_path / str(commits))
        code = subprocess.run([sys.executable, "-c", KILLED, state, str(commits)]).returncode
        with Resolver(state=state) as resolver:
            assert_whole(resolver, held)
        if code != -signal.SIGKILL:
            break
    assert (code, commits > 8) == (0, True)


def test_a_workers_store_is_not_taken_for_a_whole_one(tmp_path):
    state, _ = unpacked("weighted", tmp_path)
    with Store(state) as store:
        store.counts.put("input", 12)
        store.commit()
    with pytest.raises(StoreError, match="start the worker"):
        Resolver(state=state)


def test_check_goes_past_the_store_that_an_upgraded_worker_left(tmp_path):
    left, _ = unpacked("weighted", tmp_path / "dataset")
    with Store(left) as store:
        store.counts.put("input", 12)
        store.commit()
    assert f"{left}: not checked" in onefold("check", "--state", tmp_path, fails=True, output=True)

    live, _ = unpacked("learned", tmp_path / "dataset")
    live = live.rename(f"{left}.1")
    first, second = onefold("check", "--state", tmp_path).splitlines()
    assert first.startswith(f"{left}: not checked")
    assert second == f"{live}: sound"


def test_learning_again_gives_roles_and_keeps_ids(tmp_path):
    state, held = unpacked("learned", tmp_path)
    onefold("rebuild", "--state", state)
    with Resolver(state=state) as resolver:
        assert resolver.config.fields["given_name"].role == "individual"
        assert not resolver.config.match.veto
        found = dict(resolver.memberships())
        assert measure(found, {record: TRUTH[record.partition(":")[2]] for record in found}).f1 > 0.95
        assert sum(found[record] == id for record, id in held["memberships"].items()) > 0.97 * len(found)


def test_an_old_configuration_is_learned_again_in_place(tmp_path):
    for file in FILES.glob("learned.*"):
        shutil.copy(file, tmp_path)
    onefold("generate", 400, "--seed", 7, "-o", tmp_path / "people.csv")
    onefold(
        "init",
        tmp_path / "people.csv",
        "--config",
        tmp_path / "learned.toml",
        "-o",
        tmp_path / "learned.toml",
    )
    assert load_config(tmp_path / "learned.toml").fields["given_name"].kind == "given-name"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("release")) or pytest.skip(f"the history lacks {COMMIT}")


@pytest.mark.parametrize(("name", "shards"), [("learned", 2), ("weighted", 1)])
def test_a_dataset_is_migrated_by_the_workers_that_open_it(service, release, name, shards):
    service = service.sibling("old", prefix="open-")  # that release needs all of its topic settings
    config = FILES / f"{name}.toml"
    old = service.start(config, f"service.shards={shards}", **release).ready()
    service.apply(history(people))
    memberships, judgements = dict(service.client.memberships()), list(service.client.judgements())
    assert [value["format"] for _, value in service.read("config")] == [1]
    assert "stop all its workers" in service.start(None, state="early").failure()
    old.stop()

    fields = next(change.fields for change in history(people) if change.id == "50")
    service.client.send(
        [Upsert("new", fields | {"city": "Wells"}, "shop"), Upsert("25", fields, "crm", version=8)]
    )
    workers = [service.start(config, f"service.shards={shards}"), service.start(None, state="second")]
    for worker in workers:
        worker.ready()
    service.apply([])
    assert dict(service.client.memberships()) == memberships | {"shop:new": memberships["crm:50"]}
    assert list(service.client.judgements()) == judgements


@pytest.mark.parametrize("shards", [1, 2])
def test_changes_that_were_between_stages_are_not_lost_in_a_migration(service, release, shards):
    service = service.sibling("old", prefix="open-")
    config, settings = FILES / "learned.toml", (f"service.shards={shards}", f"service.repair_shards={shards}")
    rows = list(people(6_000, seed=8))
    changes = [Upsert(id, fields, version=1) for id, fields, _ in rows]
    for at in range(50, 6_000, 10):
        changes[at] = Delete(rows[at - 45][0], version=2)
        changes[at + 1] = Upsert(rows[at - 44][0], rows[at][1], version=2)
    old = service.start(config, *settings, **release).ready()
    service.client.send(changes)
    until(lambda: old.metrics()["onefold_entities"] > 0)
    old.kill()
    until(lambda: not service.topics.workers())
    before = dict(service.client.memberships())

    assert "; 0 changed entity" in onefold("rebuild", *service.options, "--set", settings[0])
    assert dict(service.client.memberships()) == before

    worker = service.start(config, *settings, state="new").ready()
    service.apply([])
    after, live = dict(service.client.memberships()), survivors(changes)
    assert 0 < len(before) < len(after)
    assert after.keys() == live.keys()
    for id, named in list(clusters(before).items())[:60]:
        assert service.client.entity(id) or named.isdisjoint(live)
    entities = {
        id: set(v["members"]) for id, v in dict(service.read("entities")).items() if v and "members" in v
    }
    assert entities == clusters(after)
    goldens = {golden.entity: golden.golden for golden in service.client.goldens()}
    assert all(live[v.record][name] == v.value for golden in goldens.values() for name, v in golden.items())
    assert worker.metrics()["onefold_records"] == len(live)
