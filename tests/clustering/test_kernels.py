"""The containers that kernels use, the derived files, and that compiling changes no result."""

import random
import shutil
import signal
import subprocess
import sys

import pytest

from onefold import InputError, Judge, Resolver, Settle, Upsert, load_config
from onefold.clustering.blocking.index import Block
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from onefold.clustering.kernels import arena, keyed, marking
from onefold.clustering.kernels.arrays import Int32, Int64, array_of, plain, zeros
from onefold.clustering.matching import matcher
from onefold.clustering.matching.holdings import Holdings
from onefold.clustering.repair import repairer
from onefold.clustering.repair.loading import add_clusters
from onefold.clustering.repair.mirror import Mirror
from onefold.clustering.repair.topology import Topology
from onefold.clustering.storage.derived import FOLDER
from tests.support.broker import ROOT
from tests.support.histories import history, judged_history, learned, people_history, tangle


def test_a_keyed_table_is_a_dict():
    rng, known = random.Random(0), {}
    table = plain(keyed.Keyed(zeros(Block, 400), zeros(Int32, keyed.HEADER + 400)))
    for _ in range(5_000):
        key = rng.randrange(1, 380) << rng.choice((0, 20))
        assert keyed.find(table, key) == known.get(key, 0)
        if key in known:
            keyed.remove(table, known.pop(key))
        elif len(known) < 399:
            known[key] = keyed.add(table, key)
    assert len(set(known.values())) == len(known) == table.buckets[keyed.COUNT]


def test_an_arena_keeps_stretches_apart_uses_them_again_and_wipes_them():
    rng, words, held = random.Random(0), plain(zeros(Int64, 6_000)), {}
    for mark in range(10**9, 10**9 + 3_000):
        start, length, old = held.pop(name := rng.randrange(20), (0, 0, 0))
        assert set(words[start : start + length]) <= {old}
        arena.release(words, start, length)
        start = arena.allocate(words, length := rng.randrange(100))
        for at in range(start, start + length):
            words[at] = mark
        held[name] = (start, length, mark)
    assert {word for word in words if word >= 10**9} == {mark for _, length, mark in held.values() if length}


def test_the_tests_run_with_bounds_checks():
    with Resolver(tangle()) as resolver, pytest.raises(IndexError, match="out of bounds"):
        add_clusters(resolver.engine.repairer.topology.net, array_of(Int64, [0]))


def without_contradictions(seed, **options):
    changes, rejected = judged_history(seed, **options)
    return [change for at, change in enumerate(changes) if at not in rejected]


@pytest.mark.parametrize(
    "settings",
    [
        ["blocking.limit=3", "sources.a.clean=true"],
        ["repair.method=merge-center", "repair.cover=connected", "repair.refine=true"],
        ["repair.method=star", "repair.max_work=10"],
        ["repair.budget=0", "repair.filter=random", "repair.settle_every=17"],
        None,
    ],
)
def test_interpreted_kernels_give_what_compiled_ones_do(settings, monkeypatch):
    config = tangle(*settings) if settings else learned("blocking.keys=[['sketch(4)'], ['suffix(phone, 3)']]")
    changes = without_contradictions(3, sources=("a", "main")) if settings else list(people_history(3, 80))

    def outcomes():
        with Resolver(config) as resolver:
            return resolver.apply([*changes, Settle()]), resolver.engine.matcher.holdings.digest()

    compiled = outcomes()
    for entry in marking._ENTRIES:
        assert entry.compiled
        monkeypatch.setattr(entry, "compiled", None)
    assert outcomes() == compiled


@pytest.mark.slow
def test_a_small_input_is_resolved_without_numba_or_kafka():
    program = "import sys, onefold.stream.cli.main as m; m.app(standalone_mode=False)"
    program += "; assert not {'numba', 'kafka'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program, "run", ROOT / "examples/customers.csv"], check=True)


@pytest.fixture
def fills(monkeypatch):
    """The derived files that have been made from the store."""
    made = []
    for owner in (Holdings, Topology):
        monkeypatch.setattr(
            owner, "_fill", lambda self, fill=owner._fill: (made.append(type(self)), fill(self))
        )
    return made


CHANGES = without_contradictions(5, length=300, records=60, share=0.1)
CONFIG = tangle("blocking.limit=4", "repair.max_work=30")


def expected(start):
    with Resolver(CONFIG) as resolver:
        resolver.apply(CHANGES[:start])
        return resolver.apply(CHANGES[start:])


@pytest.mark.parametrize("mishap", [None, "removed", "cut short", "of another time"])
def test_derived_files_are_used_only_as_they_were_closed(tmp_path, fills, mishap):
    state, wanted = tmp_path / "state", expected(200)
    for part in (CHANGES[:100], CHANGES[100:200]):
        if state.exists():
            shutil.copytree(state / FOLDER, tmp_path / "earlier")
        with Resolver(CONFIG, state) as resolver:
            resolver.apply(part)
    if mishap in ("removed", "of another time"):
        shutil.rmtree(state / FOLDER)
    if mishap == "of another time":
        shutil.copytree(tmp_path / "earlier", state / FOLDER)
    if mishap == "cut short":
        (state / FOLDER / "match/texts").write_bytes(b"")
        (state / FOLDER / "repair/edges").write_bytes(b"")
    fills.clear()
    with Resolver(CONFIG, state) as resolver:
        assert resolver.apply(CHANGES[200:]) == wanted
        assert fills == ([Holdings, Topology] if mishap else [])
        assert not list(problems(resolver.engine.store))


KILLED = """
import os, signal, sys
from onefold import Resolver
from onefold.clustering.storage.store import Store
from tests.clustering.test_kernels import CHANGES, CONFIG

with Resolver(CONFIG, sys.argv[1]) as resolver:
    resolver.apply(CHANGES[100:200])
    Store.commit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    resolver.apply(CHANGES[200:])
"""


@pytest.mark.slow
def test_a_kill_with_the_derived_files_ahead_of_the_store(tmp_path):
    with Resolver(CONFIG, tmp_path) as resolver:
        resolver.apply(CHANGES[:100])
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=ROOT).returncode == -signal.SIGKILL
    with Resolver(CONFIG, tmp_path) as resolver:
        assert resolver.apply(CHANGES[200:]) == expected(200)


def test_an_interrupted_call_changes_nothing_and_a_refused_one_costs_no_remaking(fills, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    wanted = expected(200)
    with Resolver(CONFIG) as resolver:
        resolver.apply(CHANGES[:200])
        fills.clear()
        with pytest.raises(InputError):
            resolver.apply([*CHANGES[200:], Judge(("x", "y"), "same"), Judge(("x", "y"), "different")])
        assert resolver.review()
        assert not fills
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(Mirror, "store_edges", interrupt)
            resolver.apply(CHANGES[200:])
        assert resolver.apply(CHANGES[200:]) == wanted


def test_an_insert_writes_its_own_rows_and_its_clusters_however_many_neighbours_it_has():
    with Resolver(tangle()) as resolver:
        engine = resolver.engine
        resolver.apply(Upsert(letter, {"name": f"aaaaa{letter}"}) for letter in "bcdefghijk")
        list(engine.advance([engine.prepare(Upsert("z", {"name": "aaaaaz"}))]))
        assert len(engine.repairer.topology.edges(engine.ledger.number)) == 10
        assert sorted(key[:1] for key, _ in engine.store.pending(local=False) if key[:1] not in b"#S") == [
            b"c", b"d", b"p", b"r", b"v",
        ]  # fmt: skip


def test_churn_does_not_grow_the_derived_files():
    def size(resolver):
        return sum(file.stat().st_size for file in resolver.engine.store.path.glob(f"{FOLDER}/*/*"))

    with Resolver(tangle("blocking.limit=10")) as resolver:
        resolver.load(history(1, length=3_000, records=200))
        before = size(resolver)
        resolver.load(history(2, length=12_000, records=200))
        assert size(resolver) <= 1.2 * before


def test_a_doubling_is_swept_up_a_stretch_at_each_settle(monkeypatch):
    thin = [
        Upsert(id, {n: fields[n] for n in ("given_name", "surname", "city")})
        for id, fields, _ in people(1_400, seed=3)
    ]
    monkeypatch.setattr(repairer, "SWEEP", 500)
    with Resolver(learned()) as resolver:
        resolver.apply(thin)
        assert (resolver.engine.ledger.doublings, resolver.engine.directory.deferred_count) == (1, 0)
        repaired = [len(resolver.settle()) for _ in range(4)]
        assert [count > 0 for count in repaired[:2]] == [True, True]
        assert repaired[3] == 0
        assert not resolver.engine.repairer.has_deferred


def test_a_list_shares_the_characters_that_one_value_may_have():
    names = [" ".join(f"{letter}{'xyz' * 40}{word}" for word in "abcdefgh") for letter in "abcdefghijklmnop"]
    with Resolver(
        load_config({"fields": {"name": {"kind": "person"}}, "blocking": {"keys": [[]]}})
    ) as resolver:
        (value,) = resolver.engine.prepare.profile({"name": names}).values
        assert (value.count("\x1f"), len(value) <= 1_015) == (15, True)
        resolver.apply([Upsert("1", {"name": names}), Upsert("2", {"name": names[:15]})])
        assert resolver.entity_count == 1


def test_pairs_compared_on_two_threads_give_what_one_gives(monkeypatch):
    def outcomes(piece):
        monkeypatch.setattr(matcher, "_PIECE", piece)
        with Resolver(learned()) as resolver:
            return resolver.apply(people_history(3, 400)), list(resolver.engine.graph.vertices.scan())

    assert outcomes(3) == outcomes(10**9)


@pytest.mark.slow
def test_kernels_are_loaded_from_a_cache_that_cannot_be_written():
    program = "import os; can = os.access; os.access = lambda path, mode: mode != os.W_OK and can(path, mode)"
    program += "\nfrom onefold.clustering.kernels import marking, compiler; marking.compile_kernels()"
    program += "\nassert all(entry.compiled.stats.cache_hits for entry in marking._ENTRIES)"
    program += "\nassert str(marking.cache.folder()) not in marking._ENTRIES[0].compiled.stats.cache_path"
    subprocess.run([sys.executable, "-c", program], check=True)
