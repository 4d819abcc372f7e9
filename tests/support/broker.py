"""A real broker, real worker processes, and an independent reader of their topics."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import uuid
from functools import cached_property
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource
from prometheus_client.parser import text_string_to_metric_families

from onefold import Client, Settle
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.topics import Topics

ROOT = Path(__file__).parents[2]
SHORT_LIVED = "-XX:TieredStopAtLevel=1"  # or Java spends more time on optimising than that saves
QUIET = {"log_level": 0}
PROPERTIES = """
create.topic.policy.class.name=HostedPolicy
group.min.session.timeout.ms=1500
log.cleaner.backoff.ms=300
log.initial.task.delay.ms=1000
log.retention.check.interval.ms=1000
log.segment.delete.delay.ms=100
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=90):
    """The first true value of `condition`. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return value


def fetch(url, body, headers):
    """The status and the text; None if nothing answers."""
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


class Broker:
    """It has Kafka's default size limits, and refuses the topic settings that a hosted service would."""

    def __init__(self, folder, properties="", joining=None):
        self.folder = folder
        self.properties = properties
        self.port, self.controller_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.admin = AdminClient({"bootstrap.servers": self.address, **QUIET})
        self.cluster = joining.cluster if joining else f"A{uuid.uuid4().hex[:20]}A"
        if joining:
            self.properties += (
                f"\nnode.id={self.port}\nprocess.roles=broker\nlisteners=PLAINTEXT://{self.address}\n"
                f"controller.quorum.voters=1@127.0.0.1:{joining.controller_port}\n"
            )

    def start(self):
        kit = ROOT / "deploy/local-kafka"
        jars = subprocess.check_output([kit / "jars", kit / "pom.xml"], text=True).strip()
        if not (self.folder / "HostedPolicy.class").exists():
            policy = Path(__file__).with_name("HostedPolicy.java")
            subprocess.run(["javac", "-proc:none", "-cp", f"{jars}/*", "-d", self.folder, policy], check=True)
        settings = {
            "KAFKA_CLASSPATH": str(self.folder),
            "KAFKA_CLUSTER_ID": self.cluster,
            "KAFKA_CONTROLLER_PORT": str(self.controller_port),
            "KAFKA_PROPERTIES": PROPERTIES + self.properties,
        }
        with (self.folder / "broker.log").open("a") as log:
            self.process = subprocess.Popen(
                [kit / "start", str(self.port), self.folder],
                env=os.environ | settings,
                stdout=log,
                stderr=log,
            )
        until(self._is_up, 300)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "broker.log").read_text()
        try:
            return self.admin.list_topics(timeout=1).brokers
        except KafkaException:
            return False

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def is_in_sync(self):
        topics = self.admin.list_topics(timeout=30).topics.values()
        return all(len(p.isrs) == len(p.replicas) for topic in topics for p in topic.partitions.values())

    def configure(self, topic, settings):
        entries = [
            ConfigEntry(key, str(value), incremental_operation=AlterConfigOpType.SET)
            for key, value in settings.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

    def read(self, topic, isolation="read_committed"):
        consumer = Consumer(
            {
                "bootstrap.servers": self.address,
                "group.id": "test",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "isolation.level": isolation,
                "fetch.wait.max.ms": 10,
                **QUIET,
            }
        )
        messages = []
        for partition in sorted(self.admin.list_topics(topic, timeout=30).topics[topic].partitions):
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING)])
            while not (
                message := until(lambda: [m] if (m := consumer.poll(1)) is not None else None)[0]
            ).error():
                messages.append(message)
        consumer.close()
        return messages


class Worker:
    def __init__(self, service, state, options, launcher, env):
        self.port, self.patience = free_port(), service.patience
        self.state = service.folder / state
        self.log = service.folder / f"worker-{len(service.workers)}.log"
        command = [sys.executable, *launcher, "serve", *service.options, "--state", service.folder / state]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--http", f"127.0.0.1:{self.port}", *options],
                env=os.environ | env,
                stdout=log,
                stderr=log,
            )

    def get(self, path, headers=None):
        return fetch(f"http://127.0.0.1:{self.port}{path}", None, headers or {})

    def ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            return self.get("/readyz")[0] == 200

        until(is_ready, self.patience)
        return self

    def tasks(self):
        return set(re.findall(r'onefold_lag_messages\{task="(.*?)"', self.get("/metrics")[1]))

    def metrics(self):
        """Each metric, summed over its labels."""
        totals = {}
        for family in text_string_to_metric_families(self.get("/metrics")[1]):
            for sample in family.samples:
                totals[sample.name] = totals.get(sample.name, 0) + sample.value
        return totals

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def failure(self):
        """What it said before it gave up."""
        assert self.process.wait(90) == 1, self.log.read_text()
        return self.log.read_text()


class Service:
    """One dataset on the broker."""

    def __init__(self, broker, name, folder):
        self.broker = broker
        self.name = name
        self.folder = folder
        self.options = ["--brokers", broker.address, "--name", name]
        self.workers = []
        self.patience = 180
        self.siblings = []

    def start(self, config, *overrides, state="state", launcher=("-m", "onefold"), env=None, options=()):
        if config:
            settings = ("service.session_seconds=3", "service.idle_settle_seconds=0", *overrides)
            options = ["--config", config, *(part for setting in settings for part in ("--set", setting))]
        self.workers.append(Worker(self, state, options, launcher, env or {}))
        return self.workers[-1]

    def sibling(self, name, prefix=""):
        """Another dataset, which is closed with this one."""
        (self.folder / name).mkdir()
        self.siblings.append(Service(self.broker, f"{prefix}{self.name}-{name}", self.folder / name))
        self.siblings[-1].patience = self.patience
        return self.siblings[-1]

    @cached_property
    def client(self):
        return Client(self.broker.address, self.name, timeout=self.patience)

    @cached_property
    def topics(self):
        return Topics(Dataset(self.broker.address, self.name))

    def apply(self, changes):
        self.client.wait(self.client.send([*changes, Settle()]))

    def send_raw(self, role, messages):
        producer = Producer(
            {
                "bootstrap.servers": self.broker.address,
                "message.max.bytes": 8 << 20,
                "batch.size": 500_000,
                "queue.buffering.max.messages": 0,
                **QUIET,
            }
        )
        errors = []
        for key, value in messages:
            producer.produce(
                f"{self.name}.{role}", value, key, on_delivery=lambda error, _: errors.append(error)
            )
        assert producer.flush(60) == 0
        assert not any(errors)

    def read(self, role):
        """A topic's committed messages, as keys and parsed values."""
        return [
            (
                message.key() and message.key().decode(errors="replace"),
                message.value() and json.loads(message.value()),
            )
            for message in self.broker.read(f"{self.name}.{role}")
        ]

    def close(self):
        for sibling in self.siblings:
            sibling.close()
        for worker in self.workers:
            worker.kill()
            print(f"--- {worker.log.name}\n{worker.log.read_text()}", file=sys.stderr)
        for name in self.__dict__.keys() & {"client", "topics"}:
            getattr(self, name).close()
