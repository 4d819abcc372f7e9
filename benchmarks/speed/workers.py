"""How the CPU time divides as workers and shards are added."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.labelled import saved, table
from benchmarks.speed.service import applied, assistant_of, dataset, sets, warm_broker
from onefold import learn
from tests.support.broker import until

# Workers, and the settings that they run with.
SHAPES = {1: (1, 1, 1), 2: (1, 2, 2), 4: (1, 4, 2), 8: (1, 4, 2)}
SETTINGS = ("shards", "repair_shards", "partitions")


def spent(worker):
    """In all, its second process included, and by each task's own thread."""
    tasks = re.findall(r'task_cpu_seconds_total\{task="(.*?)"\} (\S+)', worker.get("/metrics")[1])
    total = worker.metrics()["onefold_process_cpu_seconds_total"] + assistant_of(worker)[0]
    return {"": total} | {task: float(s) for task, s in tasks}


def trial(service, learned, count, upserts):
    """What each worker spent."""
    config = saved(learned, service.folder)
    settings = [f"service.{key}={value}" for key, value in zip(SETTINGS, SHAPES[count], strict=True)]
    workers = [
        service.start(config, "service.session_seconds=30", *settings, state=f"{n}") for n in range(count)
    ]
    until(lambda: all(worker.ready().tasks() for worker in workers), 300)
    service.apply([])
    before = list(map(spent, workers))
    applied(service, upserts)
    return [
        {task: seconds - earlier.get(task, 0) for task, seconds in spent(worker).items()}
        for worker, earlier in zip(workers, before, strict=True)
    ]


def rows_for(broker, name, upserts):
    learned, single = learn(upserts), None
    for count, shape in SHAPES.items():
        with dataset(broker, f"workers{len(upserts)}-{count}") as service:
            workers = trial(service, learned, count, upserts)
        each = [{task: round(s / len(upserts) * 1e6) for task, s in worker.items()} for worker in workers]
        print(*each, sep="\n", file=sys.stderr, flush=True)
        totals = sorted((worker[""] for worker in each), reverse=True)
        repair = [s for worker in workers for task, s in worker.items() if task.startswith("repair")] or [1]
        single = single or totals[0]
        yield [
            name if count == 1 else "",
            count,
            ", ".join(map(str, shape)),
            ", ".join(map(str, totals)),
            f"{totals[0] / single:.0%}",
            f"{max(repair) / sum(repair):.0%}",
        ]


def report():
    with TemporaryDirectory() as folder, warm_broker(Path(folder)) as broker:
        rows = [row for name, upserts in sets() for row in rows_for(broker, name, upserts)]
    header = ["Set", "Workers", "Shards, repair shards, partitions", "Each worker's CPU µs for a change"]
    return table([*header, "Busiest, of one worker's", "Busiest repair shard, of all"], rows)
