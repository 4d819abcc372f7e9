import random
from collections import Counter

import pytest

from onefold.stream.runtime.tasks import Task
from onefold.stream.worker.assignor import Claim, share_out


def tasks(shards):
    loads = {
        "log": [8],
        "match": [10 + 55 / shards] * shards,
        "route": [7],
        "repair": [3 + 22 / shards] * shards,
    }
    return [
        Task("", "", inbox, 0, "", load, ())
        for inbox, each in (loads | {"changes": [17]}).items()
        for load in each
    ]


@pytest.mark.parametrize("shards", [2, 4, 8])
def test_workers_come_and_go_and_every_stage_stays_spread(shards):
    rng, work, owners, workers = random.Random(shards), tasks(shards), {}, ["0"]
    for step in range(1, 60):
        joins = len(workers) == 1 or (len(workers) < 9 and rng.random() < 0.5)
        workers = [*workers, str(step)] if joins else rng.sample(workers, len(workers) - 1)
        claims = {w: Claim(held := [slot for slot in owners if owners[slot] == w], held) for w in workers}
        owners = share_out(work, claims)
        assert set(owners) == set(range(len(work)))
        for inbox in ("match", "repair"):
            counts = Counter(owners[slot] for slot, task in enumerate(work) if task.inbox == inbox)
            assert max(counts.values()) - min(counts[worker] for worker in workers) <= 1
        settled = {w: Claim([slot for slot in owners if owners[slot] == w], []) for w in workers}
        assert share_out(work, settled) == owners


def test_after_a_restart_of_all_workers_tasks_go_back_to_their_stores():
    work = tasks(4)
    before = share_out(work, dict.fromkeys("abcd", Claim([], [])))
    renamed = dict(zip("abcd", "zyxw", strict=True))
    after = share_out(
        work, {renamed[w]: Claim([], [slot for slot in before if before[slot] == w]) for w in "abcd"}
    )
    assert after == {slot: renamed[worker] for slot, worker in before.items()}
