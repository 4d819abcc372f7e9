"""Any number of shards and workers gives what the embedded engine gives."""

import json
import shutil
import signal
import time

from onefold import Judge, Resolver, Settle, Upsert
from tests.support.broker import ROOT, until
from tests.support.cli import onefold
from tests.support.expected import assert_answers_alike, assert_client_alike, assert_published
from tests.support.histories import TANGLE, history, judged_history, tangle


def shards(match, repair):
    return f"service.shards={match}", f"service.repair_shards={repair}"


def start(service, config, settings, count):
    workers = [service.start(config, *settings, state=f"state-{number}") for number in range(count)]
    until(lambda: all(worker.ready().tasks() for worker in workers))
    return workers


def total(workers, metric):
    return sum(worker.metrics()[f"onefold_{metric}"] for worker in workers)


def test_entities_ids_and_answers_equal_the_embedded_engines(service):
    match, repair, workers = 4, 4, 3
    engine = (
        "repair.max_work=60",
        "repair.settle_every=97",
        "sources.a.clean=true",
    )
    changes, contradicting = judged_history(
        match, 1_000, 200, letters="abcdefgh", sources=("a", "main"), share=0.1
    )
    changes += [Judge(("a:1", "a:x"), verdict) for verdict in ("same", "different")]
    contradicting.append(len(changes) - 1)
    running = start(service, TANGLE, (*engine, *shards(match, repair)), workers)
    for at in range(0, len(changes), 50):  # small batches, so that groups meet after they have been placed
        positions = service.client.send(changes[at : at + 50])
        if at % 150 == 0:
            service.client.wait(positions)
    service.apply([])
    assert [message["offset"] for _, message in service.read("rejected")] == contradicting
    changes = [change for at, change in enumerate(changes) if at not in contradicting]
    assert_published(service, tangle(*engine), [*changes, Settle()])

    with Resolver(tangle(*engine)) as resolver:
        outcomes = resolver.apply([*changes, Settle()])
        ids = sorted({entity for outcome in outcomes for _, entity in outcome.memberships if entity})
        assert total(running, "entities") == resolver.entity_count
        assert total(running, "records") == resolver.record_count
        assert_answers_alike(service, resolver, ids)
        assert_client_alike(service.client, resolver)
        entity = resolver.entity(next(resolver.goldens()).entity)
    assert total(running, "moved_vertices_total") > 0
    for worker in running:
        assert json.loads(worker.get(f"/v1/records/{entity.members[0]}")[1])["entity"] == entity.id
        worker.stop()
    assert "DAMAGED" not in onefold("check", "--state", running[0].state)


def test_tasks_spread_and_return_to_their_stores_and_unused_stores_go(service):
    settings = shards(3, 3)
    workers = start(service, TANGLE, settings, 3)

    def spread():
        held = [{task.split("-")[0] for task in worker.tasks()} for worker in workers]
        return (
            all(stages >= {"match", "repair"} for stages in held)
            and sum(len(w.tasks()) for w in workers) == 10
        )

    until(spread)
    service.apply(history(seed=1, length=300))
    before = [{task for task in worker.tasks() if task.startswith(("match", "repair"))} for worker in workers]
    workers[2].stop()
    until(lambda: len(workers[0].tasks() | workers[1].tasks()) == 10)
    assert workers[0].tasks() >= before[0]
    assert workers[1].tasks() >= before[1]

    for store in list(workers[2].state.glob("*/*/CURRENT")):
        if store.parent.name not in before[2]:  # if it joined first, it once held every task
            shutil.rmtree(store.parent)
    workers[2] = service.start(TANGLE, *settings, state="state-2")
    until(spread)
    assert workers[2].tasks() >= before[2]

    workers[0].stop()
    workers[0] = service.start(TANGLE, *settings, "service.keep_store_seconds=0", state="state-0")
    until(lambda: {path.parent.name for path in workers[0].state.glob("*/*/CURRENT")} == workers[0].tasks())


def test_a_stalled_stage_holds_back_its_input(service):
    worker = service.start(TANGLE, *shards(2, 1), launcher=[ROOT / "tests/support/stalling.py"]).ready()
    service.client.send(Upsert(str(number), {"sex": f"x{number}"}) for number in range(40_000))
    until(lambda: worker.metrics()["onefold_changes_total"] > 0)

    def is_still():
        batches = len(service.broker.read(f"{service.name}.log"))
        time.sleep(2)
        return len(service.broker.read(f"{service.name}.log")) == batches and batches

    assert until(is_still) * 250 < 35_000
    assert worker.metrics()["onefold_changes_total"] < 20_000
    worker.process.send_signal(signal.SIGUSR1)
    service.apply([])
    assert worker.metrics()["onefold_records"] == 40_000
