"""A dataset's tasks with lists in place of topics. The stages and their stores are the real ones."""

import json
import random
import time
from collections import defaultdict

from onefold import Settle
from onefold.clustering.config.schema import Kafka
from onefold.clustering.storage.store import Store
from onefold.stream.assembly import make_processor
from onefold.stream.events.native import encode_change
from onefold.stream.kafka.agreement import Agreements
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.runtime.processor import SpoiltStepError
from onefold.stream.runtime.tasks import tasks_of
from onefold.stream.stages.stage import Setup


class InMemory:
    """The seed decides which task goes next, and how many messages it is given.

    `crashes` is the share of steps that are lost before their commit, some of them with the task's disk.
    """

    def __init__(self, config, seed=0, crashes=0.0):
        self._setup, self._rng, self._crashes = (
            Setup(Dataset(), config, learned=self._learned),
            random.Random(seed),
            crashes,
        )
        self._hears, self._heard, self._agreements, self._model = seed % 2 == 0, 0, Agreements(), None
        self.metrics = Metrics()
        self.tasks = {task.name: task for task in tasks_of(Dataset(), config, lambda topic: 1)}
        self.stores, self._processors, self._changelogs = {}, {}, defaultdict(dict)
        self.topics = defaultdict(list)
        self.crashed, self._stuck_at = set(), {}
        for task in self.tasks.values():
            self._start(task)

    @property
    def assistance(self):
        return self._setup.assistance

    def _learned(self):
        """Intake hears of a new model late, or with an odd seed never."""
        if self._hears and (messages := self.topics.get((Dataset().topic("config"), 0), [])[self._heard :]):
            self._heard += len(messages)
            self._agreements.hear(messages)
            self._model = self._agreements.find("learned").settings(Kafka())
        return self._model

    def send(self, changes):
        self.send_raw("changes", map(encode_change, changes))

    def send_raw(self, role, messages):
        for key, value in messages:
            self._append(Dataset().topic(role), 0, key, value.encode() if isinstance(value, str) else value)

    def apply(self, changes):
        self.send([*changes, Settle()])
        self.run()

    def run(self, without=()):
        """Until no task has a message left, other than those named."""
        while busy := [t for t in self.tasks.values() if t.name not in without and self._can_go_on(t)]:
            self._step(self._rng.choice(busy))

    def hurry(self, *names, but_for=0):
        """These tasks deal only with what is urgent, but for so many messages, as if each had a backlog."""
        for name in names:
            self._step(self.tasks[name], but_for if self.tasks[name].is_internal else None, reads_all=True)
        for name in names * 8:
            self._step(self.tasks[name], 0 if self.tasks[name].is_internal else None, reads_all=True)

    def read(self, role):
        self.run()
        return self.published(role)

    def published(self, role):
        messages = self.topics[Dataset().topic(role), 0]
        return [(m.key and m.key.decode(), m.value and json.loads(m.value)) for m in messages]

    def metric(self, name, **labels):
        return self.metrics.registry.get_sample_value(f"onefold_{name}", labels)

    def _append(self, topic, partition, key, value, produced=0):
        messages = self.topics[topic, max(partition, 0)]
        messages.append(Message(len(messages), key, value, produced or time.time(), {}))

    def _unread(self, task):
        return self.topics[task.inbox, task.partition][self.stores[task.name].count("input") :]

    def _can_go_on(self, task):
        return self._unread(task) and self._stuck_at.get(task.name) != len(
            self.topics[task.inbox, task.partition]
        )

    def _step(self, task, most=None, reads_all=False):
        store, processor, unread = self.stores[task.name], self._processors[task.name], self._unread(task)
        messages = (
            unread if reads_all else unread[: self._rng.choice((1, 3, 50, 200, *[None] * task.is_internal))]
        )
        try:
            urgent = processor.hurry(messages, time.time())
            result = processor.step(messages[:most], time.time())
        except SpoiltStepError:
            return self._restart(task, keeps_disk=True)
        if self._rng.random() < self._crashes:
            self.crashed.add(task.name)
            return self._restart(task, keeps_disk=self._rng.random() < 0.7)
        store.add("input", result.taken)
        self._commit(task)
        if result.needs_more and len(messages) == len(unread):
            self._stuck_at[task.name] = len(self.topics[task.inbox, task.partition])
        for topic, key, value, partition, produced in urgent + result.outputs:
            self._append(topic, partition, key, value, produced)
        return self.metrics.collect(task.name, time.time())

    def _commit(self, task):
        logged = self.stores[task.name].pending(local=False)
        self._changelogs[task.name].update(logged)
        self.stores[task.name].commit(logged)

    def _restart(self, task, keeps_disk):
        if keeps_disk:
            self.stores[task.name].forget()
        else:
            self.stores.pop(task.name).close()
        self._start(task)

    def _start(self, task):
        is_new = task.name not in self.stores
        store = self.stores[task.name] = Store() if is_new else self.stores[task.name]
        if is_new:
            store.write_all(self._changelogs[task.name].items())
        processor = make_processor(self._setup, self.metrics, lambda: 1, task, store)
        processor.start()
        self._processors[task.name] = processor

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for store in self.stores.values():
            store.close()
