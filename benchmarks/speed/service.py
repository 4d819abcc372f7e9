"""One worker through a real broker, beside the embedded engine: rate, latency and restore."""

import threading
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition

from benchmarks.labelled import load, saved, table
from benchmarks.speed.clock import timed
from onefold import Resolver, learn
from onefold.stream.events.native import encode_change
from onefold.stream.planning import sizing
from tests.support.broker import Broker, Service

SET = "historical_50k"
LOADED, TIMED = 36_000, 42_000  # the rest arrives at half the rate
QUERIES_A_SECOND = 20


def embedded(config, upserts, state):
    """The seconds for the first stretch, and for the second."""
    with Resolver(config, state) as resolver:
        return [timed(resolver.load, stretch) for stretch in (upserts[:LOADED], upserts[LOADED:TIMED])]


def applied(service, upserts):
    """The seconds from the first being sent to the last being applied."""
    messages = list(map(encode_change, upserts))
    began = time.perf_counter()
    service.send_raw("changes", messages)
    service.apply([])
    return time.perf_counter() - began


def latencies(service, upserts, rate):
    """From produce to membership, and of queries that are asked meanwhile."""
    settings = {"bootstrap.servers": service.broker.address, "log_level": 0}
    producer = Producer(settings)
    consumer = Consumer({**settings, "group.id": "benchmark", "fetch.wait.max.ms": 100})
    consumer.assign([TopicPartition(f"{service.name}.memberships", 0, OFFSET_END)])
    producer.list_topics(f"{service.name}.changes")
    consumer.poll(1)
    sent, changes, queries = {}, [], []

    def ask():
        while len(changes) < len(upserts):
            began = time.perf_counter()
            service.client.record(upserts[0].id)
            queries.append(time.perf_counter() - began)
            time.sleep(1 / QUERIES_A_SECOND)

    def receive(until):
        while (message := consumer.poll(max(0, until - time.perf_counter()))) is not None:
            if produced := sent.pop(message.key(), None):
                changes.append(time.perf_counter() - produced)

    asking, start = threading.Thread(target=ask), time.perf_counter()
    asking.start()
    for number, (key, value) in enumerate(map(encode_change, upserts)):
        receive(start + number / rate)
        sent[key] = time.perf_counter()
        producer.produce(f"{service.name}.changes", value, key)
    while sent:
        receive(time.perf_counter() + 0.1)
    asking.join()
    consumer.close()
    return changes, queries


def spread(times):
    return f"{median(times) * 1e3:.0f} ms, {quantiles(times, n=100)[-1] * 1e3:.0f} ms"


def report():
    upserts, _ = load(SET)
    learned = learn(upserts)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        alone = embedded(learned.config, upserts, folder / "embedded")
        measured = sizing.measure(learned.config, upserts[: sizing.SAMPLE])
        planned = TIMED / sizing.plan(measured, TIMED, 1, learned.config.sla).load_seconds
        broker = Broker(folder)
        broker.start()
        service = Service(broker, "speed", folder)
        try:
            worker = service.start(config := saved(learned, folder), "service.session_seconds=10").ready()
            service.apply([])
            loading = applied(service, upserts[:LOADED])
            late = applied(service, upserts[LOADED:TIMED])
            rate = (TIMED - LOADED) / late
            changes, queries = latencies(service, upserts[TIMED:], rate / 2)
            worker.stop()
            began = time.perf_counter()
            service.start(config, "service.session_seconds=10", state="empty").ready()
            restoring = time.perf_counter() - began
        finally:
            service.close()
            broker.stop()
    resolving, mean = loading + late + (len(upserts) - TIMED) / rate, TIMED / (loading + late)
    rows = [
        [f"{TIMED:,} records, embedded", f"{TIMED / sum(alone):,.0f}/s"],
        ["The same, through one worker", f"{mean:,.0f}/s, {sum(alone) / (loading + late):.0%} of that"],
        ["The same, as `onefold plan` predicts", f"{planned:,.0f}/s, {planned / mean - 1:+.0%}"],
        [
            f"The last {TIMED - LOADED:,} of them, through the worker",
            f"{rate:,.0f}/s, {alone[1] / late:.0%} of embedded",
        ],
        ["At half that rate, produce to membership: median, p99", spread(changes)],
        ["A query meanwhile: median, p99", spread(queries)],
        [
            "Starting on an empty disk",
            f"{restoring:.1f} s, {resolving / restoring:.1f} times as fast as resolving",
        ],
    ]
    return table(["", "Measured"], rows)
