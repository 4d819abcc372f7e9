"""Each worker's CPU time and store size, as workers and shards are added. Also the time to fail over.

    python -m benchmarks.workers [SET]

With a labelled set it resolves that, and reports F1; with none, 40,000 generated people.
"""

import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled import load, print_table, saved
from onefold import Upsert, learn, measure
from onefold.clustering.evaluation.people import people
from tests.support.broker import Broker, Service, until

# Workers, match shards, repair shards.
SHAPES = [(1, 1, 1), (2, 2, 2), (4, 3, 1), (8, 6, 2)]


def cpu(worker):
    return worker.metrics()["onefold_process_cpu_seconds_total"]


def trial(service, config, shape, upserts, truth):
    count, match, repair = shape
    settings = (f"service.shards={match}", f"service.repair_shards={repair}", "service.session_seconds=10")
    workers = [service.start(config, *settings, state=f"{service.name}-{n}") for n in range(count)]
    until(lambda: all(worker.ready().tasks() for worker in workers))
    service.apply([])
    before = [cpu(worker) for worker in workers]
    service.apply(upserts)
    seconds = [cpu(worker) - earlier for worker, earlier in zip(workers, before, strict=True)]
    tasks = [sorted(worker.tasks()) for worker in workers]
    steps = [
        re.findall(r'task_cpu_seconds_total\{task="(.*?)"\} (\S+)', worker.get("/metrics")[1])
        for worker in workers
    ]
    f1 = measure(dict(service.client.memberships()), truth).f1
    if count == 2:
        began = time.monotonic()
        workers[0].kill()
        service.apply(upserts[:1])
        print(f"Fail-over after SIGKILL, restore included: {time.monotonic() - began:.1f} s", file=sys.stderr)
    for worker in workers[count == 2 :]:
        worker.stop()
    used = [dict(found) for found in steps]
    sizes = [
        sum(f.stat().st_size for task in own for f in (w.state / service.name / task).rglob("*"))
        for w, own in zip(workers, tasks, strict=True)
    ]
    return f1, [
        (
            spent,
            size,
            ", ".join(f"{task} {float(by_task[task]):.0f}" for task in own if "queries" not in task),
        )
        for spent, size, own, by_task in zip(seconds, sizes, tasks, used, strict=True)
    ]


def main():
    if sys.argv[1:]:
        upserts, truth = load(sys.argv[1])
    else:
        upserts = [Upsert(id, fields) for id, fields, _ in people(40_000)]
        truth = {f"main:{id}": entity for id, _, entity in people(40_000)}
    learned, rows, single = learn(upserts), [], None
    with TemporaryDirectory() as folder:
        config = saved(learned, Path(folder))
        broker = Broker(Path(folder))
        broker.start()
        try:
            for shape in SHAPES:
                service = Service(broker, f"workers{shape[0]}", Path(folder))
                service.patience = 1_800
                try:
                    f1, workers = trial(service, config, shape, upserts, truth)
                finally:
                    service.close()
                single = single or workers[0][0]
                for number, (seconds, size, tasks) in enumerate(sorted(workers, reverse=True)):
                    head = [shape[0], f"{shape[1]}, {shape[2]}", f1] if number == 0 else [""] * 3
                    rows.append(
                        [*head, f"{seconds:.1f}", f"{seconds / single:.0%}", f"{size / 1e6:.1f}", tasks]
                    )
        finally:
            broker.stop()
    print_table(
        [
            "Workers",
            "Shards",
            "F1",
            "CPU seconds",
            "Of one worker's",
            "Stores, MB",
            "Tasks, with CPU seconds",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
