"""How the CPU time divides as workers and shards are added."""

import re
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled import saved, table
from benchmarks.speed.service import applied, assistant_of, dataset, sets, warm_broker
from onefold import learn
from tests.support.broker import until

# Workers, and the settings that they run with.
SHAPES = {1: (1, 1, 1), 2: (1, 2, 2), 4: (1, 4, 2), 8: (1, 4, 2)}
SETTINGS = ("shards", "repair_shards", "partitions")
TURN = 10_000  # changes


def spent(worker):
    """In all, its second process included, and by each task's own thread."""
    tasks = re.findall(r'task_cpu_seconds_total\{task="(.*?)"\} (\S+)', worker.get("/metrics")[1])
    total = worker.metrics()["onefold_process_cpu_seconds_total"] + assistant_of(worker)[0]
    return Counter({"": total} | {task: float(s) for task, s in tasks})


def started(service, learned, count):
    config = saved(learned, service.folder)
    settings = [f"service.{key}={value}" for key, value in zip(SETTINGS, SHAPES[count], strict=True)]
    workers = [
        service.start(config, "service.session_seconds=60", *settings, state=f"{n}") for n in range(count)
    ]
    until(lambda: all(worker.ready().tasks() for worker in workers), 300)
    service.apply([])
    return service


def rows_for(broker, name, upserts):
    """The datasets take turns, so a machine whose speed drifts slows all alike."""
    learned, costs = learn(upserts), {count: [Counter() for _ in range(count)] for count in SHAPES}
    with ExitStack() as held:
        services = {
            count: started(
                held.enter_context(dataset(broker, f"workers{len(upserts)}-{count}")), learned, count
            )
            for count in SHAPES
        }
        for start in range(0, len(upserts), TURN):
            for count, service in services.items():
                before = list(map(spent, service.workers))
                applied(service, upserts[start : start + TURN])
                for cost, worker, earlier in zip(costs[count], service.workers, before, strict=True):
                    cost.update(spent(worker) - earlier)
            rows = list(rows_of(name, costs, min(start + TURN, len(upserts))))
            print(start + TURN, rows, file=sys.stderr, flush=True)
    print(costs, file=sys.stderr)
    return rows


def rows_of(name, costs, changes):
    for count, workers in costs.items():
        totals = sorted((worker[""] for worker in workers), reverse=True)
        repair = [s for worker in workers for task, s in worker.items() if task.startswith("repair")] or [1]
        yield [
            name if count == 1 else "",
            count,
            ", ".join(map(str, SHAPES[count])),
            ", ".join(f"{total / changes * 1e6:.0f}" for total in totals),
            f"{totals[0] / costs[1][0]['']:.0%}",
            f"{max(repair) / sum(repair):.0%}",
        ]


def report():
    with TemporaryDirectory() as folder, warm_broker(Path(folder)) as broker:
        rows = [row for name, upserts in sets() for row in rows_for(broker, name, upserts)]
    header = ["Set", "Workers", "Shards, repair shards, partitions", "Each worker's CPU µs for a change"]
    return table([*header, "Busiest, of one worker's", "Busiest repair shard, of all"], rows)
