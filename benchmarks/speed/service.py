"""One worker through a real broker, beside the embedded engine: rate, latency, restore and memory."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import harmonic_mean, median, quantiles
from tempfile import TemporaryDirectory

from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.labelled import invented_people, load, saved, table
from benchmarks.speed.clock import timed
from onefold import Client, Delete, Position, Resolver, Upsert, learn
from onefold.clustering.garbage import uncollected
from onefold.stream.assembly import unobserved
from onefold.stream.events.native import encode_change
from onefold.stream.planning import sizing
from tests.support.broker import Broker, Service

PEOPLE, BACKLOG, CHURN = 1_000_000, 200_000, 3_000_000
PACED = 0.2  # the share of a set that arrives at half the rate, up to 50,000 records
LOOKUPS_A_SECOND, ROUNDS = 20, 3


def sets():
    yield "historical_50k", load("historical_50k")[0]
    yield f"{PEOPLE:,} people", list(invented_people(PEOPLE, seed=0))


@contextmanager
def warm_broker(folder):
    """Java is slow, and busy compiling, for its first few hundred thousand messages and many commits."""
    broker, upserts = Broker(folder), list(invented_people(40_000, seed=1))
    broker.start()
    try:
        with dataset(broker, "warm") as service:
            service.start(saved(learn(upserts[:2_000]), service.folder)).ready()
            applied(service, upserts[:30_000])
            with looking_up(service, upserts, 40):
                paced(service, upserts[30_000:], 250)
        yield broker
    finally:
        broker.stop()


@contextmanager
def dataset(broker, name):
    with TemporaryDirectory() as folder:
        service = Service(broker, name, Path(folder))
        service.patience = 3_600
        try:
            yield service
        finally:
            service.close()


def applied(service, changes):
    """The seconds from the first being sent to the last being applied."""
    messages = list(map(encode_change, changes))
    began = time.perf_counter()
    service.send_raw("changes", messages)
    service.apply([])
    return time.perf_counter() - began


def lookups(address, name, records, start, end):
    """How long each took. It runs in a process of its own."""
    times = []
    with Client(address, name) as client:
        client.record(records[0])
        time.sleep(max(0, start - time.time()))
        while time.time() < end:
            times.append(timed(client.record, records[len(times) % len(records)]))
            time.sleep(1 / LOOKUPS_A_SECOND)
    return times


@contextmanager
def looking_up(service, upserts, seconds):
    """Gives a future of the times of lookups that are made in the next so many seconds."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        start, records = time.time() + 6, [upsert.id for upsert in upserts[:1_000]]
        future = process.submit(
            lookups, service.broker.address, service.name, records, start, start + seconds
        )
        time.sleep(start - time.time())
        yield future


@uncollected  # a search through a million records of its own would count as the service's delay
def paced(service, upserts, rate):
    """The time from produce to membership, for each."""
    settings = {"bootstrap.servers": service.broker.address, "log_level": 0}
    producer, messages = Producer(settings), list(map(encode_change, upserts))
    consumer = Consumer({**settings, "group.id": "benchmark", "fetch.wait.max.ms": 100})
    consumer.assign([TopicPartition(f"{service.name}.memberships", 0, OFFSET_END)])
    producer.list_topics(f"{service.name}.changes")
    consumer.poll(1)
    sent, times, start, count = {}, [], time.perf_counter(), 0
    while len(times) < len(messages):
        for key, value in messages[count : (count := int((time.perf_counter() - start) * rate))]:
            sent[key] = time.perf_counter()
            producer.produce(f"{service.name}.changes", value, key)
        for message in consumer.consume(10_000, 0.004):
            if produced := sent.pop(message.key(), None):
                times.append(time.perf_counter() - produced)
    consumer.close()
    return times


def spread(times, tail=lambda times: quantiles(times, n=100, method="inclusive")[-1]):
    return f"{median(times) * 1e3:.0f} ms, {tail(times) * 1e3:.0f} ms"


def embedded_rate(config, upserts):
    with TemporaryDirectory() as state, Resolver(config, state) as resolver:
        batches = (upserts[at : at + 1_000] for at in range(0, len(upserts), 1_000))
        return len(upserts) / sum(timed(resolver.apply, batch) for batch in batches)


def served_rates(service, upserts, stretch):
    """Of a dataset that has had no change yet: over all, and over the last stretch."""
    messages, ends = list(map(encode_change, upserts)), []
    service.client.entity("-")
    began = time.perf_counter()
    service.send_raw("changes", messages)
    for count in (len(upserts) - stretch, len(upserts)):
        service.client.wait([Position(f"{service.name}.changes", 0, count - 1)])
        ends.append(time.perf_counter())
    return len(upserts) / (ends[1] - began), stretch / (ends[1] - ends[0])


def behind_a_backlog(service, held, upserts):
    """The times of lookups for records that it holds."""
    again = [
        Upsert(u.id, u.fields, f"again{n}")
        for n in range(-(-BACKLOG // len(upserts)))
        for u in upserts[:BACKLOG]
    ]
    with looking_up(service, held, 20) as behind:
        service.send_raw("changes", map(encode_change, again[:BACKLOG]))
    service.workers[-1].kill()
    return spread(behind.result(), max)


def assistant_of(worker):
    """The CPU seconds and the resident bytes of its second process; zeros if it has none."""
    found = subprocess.run(
        ["pgrep", "-P", str(worker.process.pid)], capture_output=True, text=True, check=False
    )
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in found.stdout.split()]
    return (
        sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK"),
        sum(int(stat[21]) for stat in stats) * os.sysconf("SC_PAGE_SIZE"),
    )


def trial(service, upserts):
    """A small set is loaded several times, by the embedded engine and the service in turn, and pooled."""
    learned, stretch = learn(upserts), min(50_000, int(PACED * len(upserts)))
    first, rest, rates, changes, asked = upserts[:-stretch], upserts[-stretch:], [], [], []
    measured = sizing.measure(learned.config, upserts[: sizing.SAMPLE], unobserved)
    planned = len(first) / sizing.plan(measured, len(first), 1, learned.config.sla).load_seconds
    config, settings, whole = saved(learned, service.folder), ("service.session_seconds=10",), service
    for number in range(ROUNDS if len(upserts) < PEOPLE else 1):
        if service.workers:
            service.workers[-1].stop()
        service = whole.sibling(str(number))
        worker = service.start(config, *settings).ready()
        rates.append((embedded_rate(learned.config, first), *served_rates(service, first, stretch)))
        half = rates[-1][-1] / 2
        with looking_up(service, first, stretch / half) as meanwhile:
            changes += paced(service, rest, half)
        asked += meanwhile.result()
    alone, rate, last_rate = map(harmonic_mean, zip(*rates, strict=True))
    worker.stop()
    restoring = timed(lambda: service.start(config, *settings, state="empty").ready())
    behind, sharded = behind_a_backlog(service, first, upserts), whole.sibling("sharded")
    sharded.start(config, *settings, "service.repair_shards=2").ready()
    applied(sharded, first[:10_000])
    return {
        "Embedded, in batches of 1,000": f"{alone:,.0f}/s",
        "Through one worker": f"{rate:,.0f}/s, {rate / alone:.0%} of that",
        "As `onefold plan` predicts": f"{planned:,.0f}/s, {planned / rate - 1:+.0%}",
        "Half of its rate at the end": f"{last_rate / 2:,.0f}/s",
        "At that rate, produce to membership: median, p99": spread(changes),
        "A lookup meanwhile: median, p99": spread(asked),
        f"A lookup behind {BACKLOG:,} changes: median, longest": behind,
        "The same with two repair shards": behind_a_backlog(sharded, first, upserts),
        "Starting on an empty disk": f"{restoring:.0f} s",
    }


def report():
    columns = {}
    with TemporaryDirectory() as folder, warm_broker(Path(folder)) as broker:
        for number, (name, upserts) in enumerate(sets()):
            with dataset(broker, f"speed{number}") as service:
                columns[name] = trial(service, upserts)
                print(columns[name], file=sys.stderr, flush=True)
    rows = next(iter(columns.values()))
    return table(["", *columns], [[row, *(column[row] for column in columns.values())] for row in rows])


def churn(count, live):
    """Deletes, updates, and inserts of new people under new ids, with about so many records live."""
    rng, people, held = Random(0), invented_people(count, seed=0), []
    while True:
        if len(held) < live:
            held.append(person := next(people))
            yield person
        elif rng.random() < 0.5:
            yield Delete(held.pop(rng.randrange(len(held))).id)
        else:
            yield Upsert(
                (person := rng.choice(held)).id, person.fields | {"phone": rng.choice(held).fields["phone"]}
            )


def memory_report():
    changes, sizes = churn(CHURN, 20_000), []
    with (
        TemporaryDirectory() as folder,
        warm_broker(Path(folder)) as broker,
        dataset(broker, "churn") as service,
    ):
        worker = service.start(saved(learn(invented_people(20_000, seed=0)), service.folder)).ready()
        for _ in range(10):
            applied(service, islice(changes, CHURN // 10))
            sizes.append((worker.metrics()["onefold_process_resident_memory_bytes"], assistant_of(worker)[1]))
    names = ("The worker's resident MB", "Its second process's")
    rows = [[name, *(round(size[at] / 1e6) for size in sizes)] for at, name in enumerate(names)]
    return table(["Changes, in millions", *(f"{CHURN * n / 1e7:.1f}" for n in range(1, 11))], rows)
