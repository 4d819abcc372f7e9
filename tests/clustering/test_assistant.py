"""A load or a worker gives the same result whether its second process works, fails or never starts."""

import sys

import msgspec
import pytest

from onefold import InputError, Judge, Resolver, Settle, Upsert
from onefold.clustering import assistant, engine
from onefold.stream.stages import assistance
from tests.support.histories import learned, people_history, tangle
from tests.support.in_memory import InMemory

CHANGES = [
    *people_history(5, 100),
    Judge(("1", "2"), "different"),
    Upsert("3", {"surname": ["Ng", "Wu"], "born": 1.5, "city": None, "vip": True}, version=7, keep=["email"]),
    Settle(),
    *people_history(6, 100),
]


@pytest.fixture
def taken(monkeypatch):
    """The process, for each batch that it was asked for. Batches are small, and wait for it to start."""
    processes, start, take = [], assistant.Assistant.start, assistant.Assistant.take
    monkeypatch.setattr(engine, "BATCH", 10)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(assistant.Assistant, "start", lambda a: (start(a), a._process and a._pipe.poll(60)))
    monkeypatch.setattr(assistant.Assistant, "take", lambda a: processes.append(a._process) or take(a))
    return processes


@pytest.fixture
def results(taken, monkeypatch):
    """What the process gave for each batch; None where it declined or failed."""
    given, take = [], assistant.Assistant.take

    def noted(own):
        result = take(own)
        given.append(result and msgspec.msgpack.decode(result))
        return result

    monkeypatch.setattr(assistant.Assistant, "take", noted)
    return given


def stored(fill):
    with Resolver(learned()) as resolver:
        fill(resolver)
        return dict(resolver.memberships()), dict(resolver.engine.ledger.entries())


def applied(changes):
    return stored(lambda resolver: resolver.apply([*changes, Settle()]))


def test_it_does_all_but_the_first_batches_and_then_ends(taken, results):
    assert stored(lambda resolver: resolver.load(CHANGES)) == applied(CHANGES)
    assert len(taken) == 19
    assert all(results)
    assert taken[0].poll() is not None


def test_the_load_goes_on_when_it_is_killed(taken):
    def changes():
        yield from CHANGES[:100]
        taken[0].kill()
        yield from CHANGES[100:]

    assert stored(lambda resolver: resolver.load(changes())) == applied(CHANGES)
    assert len(taken) < 10


@pytest.mark.parametrize("program", ["/bin/false", "/no/such/program"])
def test_the_load_goes_on_when_it_cannot_start(taken, monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    assert stored(lambda resolver: resolver.load(CHANGES)) == applied(CHANGES)
    assert not taken


def test_the_batches_before_a_bad_change_are_kept(taken):
    def fill(resolver):
        with pytest.raises(InputError, match="the id is empty"):
            resolver.load([*CHANGES[:55], Upsert("", {})])
        resolver.settle()

    assert stored(fill) == applied(CHANGES[:50])
    assert taken[0].poll() is not None


def served(monkeypatch, between):
    """What the stages publish, with and without the process. `between` is called after half the changes."""
    monkeypatch.setattr(assistance, "WORTH_SENDING", 1)
    monkeypatch.setattr(assistance, "WORTH_A_PROCESS", 1)
    published = []
    for is_wanted in (True, False):
        service = InMemory(learned())
        service.assistance.tend(is_wanted=is_wanted)
        service.apply(CHANGES[:50])
        service.apply(CHANGES[50:100])
        if is_wanted:
            between(service)
        service.send_raw("changes", [(b"bad", "{")])
        service.apply(CHANGES[100:150])
        service.apply(CHANGES[150:])
        service.assistance.tend(is_wanted=False)
        published.append(
            (service.read("memberships"), service.read("entities"), len(service.read("rejected")))
        )
    return published


def test_a_worker_publishes_the_same_with_it(taken, results, monkeypatch):
    helped, alone = served(monkeypatch, lambda service: None)
    assert helped == alone
    assert len(set(taken)) == 1
    assert all(results)
    assert taken[0].poll() is not None


def test_a_worker_starts_another_when_it_is_killed(taken, monkeypatch):
    helped, alone = served(monkeypatch, lambda service: taken[0].kill())
    assert helped == alone
    assert len(set(taken)) == 2


def test_a_worker_ends_one_that_is_idle(taken, monkeypatch):
    def rest(service):
        service.assistance.tend(is_wanted=True)
        assert taken[0].poll() is None
        monkeypatch.setattr(assistance, "IDLE_SECONDS", 0)
        service.assistance.tend(is_wanted=True)
        assert taken[0].poll() is not None

    helped, alone = served(monkeypatch, rest)
    assert helped == alone


@pytest.mark.parametrize(("id", "aided"), [("key", [True] * 21), ("number", [False])])
def test_a_worker_reads_a_table_the_same_with_it_whether_or_not_the_key_holds_the_id(
    results, monkeypatch, id, aided
):
    monkeypatch.setattr(assistance, "WORTH_SENDING", 1)
    monkeypatch.setattr(assistance, "WORTH_A_PROCESS", 1)
    rows = [{"key": n, "number": n + 100, "name": "ab"[n % 2] * 6} for n in range(20)]
    events = [({"key": row["key"]}, {"op": "c", "after": row}) for row in rows]
    events += [({"key": 3}, {"op": "d"}), ({"key": 4}, {"op": "?"})]
    service = InMemory(tangle("input.format=debezium", f'sources.main.id=["{id}"]'))
    service.assistance.tend(is_wanted=True)
    for event in events:
        service.send_raw("changes", [tuple(map(msgspec.json.encode, event))])
        service.run()
    service.assistance.tend(is_wanted=False)
    live = {record for record, membership in dict(service.read("memberships")).items() if membership}
    assert live == {f"main:{row[id]}" for row in rows if row["key"] != 3}
    assert [rejected["offset"] for _, rejected in service.read("rejected")] == [21]
    assert list(map(bool, results)) == aided
