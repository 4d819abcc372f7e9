"""Runs mixed changes through a sharded service while seeded faults strike it."""

import random
import shutil
import signal
import time
from collections import Counter
from itertools import count
from pathlib import Path

from onefold import Delete, Settle, Upsert, load_config
from onefold.clustering.evaluation.people import people
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.expected import assert_published

PEOPLE = Path(__file__).with_name("people.toml")
SHARDS = ("service.shards=2", "service.repair_shards=2")
SESSION = 3
FAULTS = ("kill", "freeze", "wipe", "corrupt", "join", "leave", "broker")


def mixed_changes(length, seed):
    """Inserts, with edits, deletes, returns, and records that become another person's."""
    rng, rows, seen = random.Random(seed), people(length, seed), []
    for _ in range(length):
        draw = rng.random()
        if draw < 0.7 or not seen:
            id, fields, _ = next(rows)
            seen.append((id, fields))
        else:
            id, fields = rng.choice(seen)
            fields = fields | {"phone": ""} if draw < 0.8 else rng.choice(seen)[1] if draw < 0.85 else fields
        yield Delete(id) if draw > 0.9 else Upsert(id, fields)


class Chaos:
    def __init__(self, service, seed, brokers=()):
        """With several `brokers` they are killed; the service's only one is stopped."""
        self.service, self.rng, self.brokers, self.shards = service, random.Random(seed), brokers, SHARDS
        self.names = count()
        self.live = []
        self.struck = Counter()

    def run(self, length, faults):
        """Each fault strikes while the changes that were just sent are under way."""
        changes = list(mixed_changes(length, self.rng.randrange(1000)))
        order = [FAULTS[number % len(FAULTS)] for number in range(faults)]
        self.rng.shuffle(order)
        order.insert(faults // 2, "rebuild")
        self.join()
        self.join()
        share = -(-length // len(order))
        for number, fault in enumerate(order):
            for worker in self.live:
                worker.ready()
            self.service.client.send(changes[number * share : (number + 1) * share])
            time.sleep(self.rng.uniform(0, 0.8))
            getattr(self, fault)()
            self.struck[fault] += 1
            print(f"{number + 1} of {len(order)}: {fault}", flush=True)
        self.service.apply([])
        assert_published(self.service, load_config(PEOPLE), [*changes, Settle()])
        assert not self.service.read("rejected")
        for worker in self.live:
            worker.stop()

    def start(self, state):
        self.live.append(
            self.service.start(PEOPLE, *self.shards, f"service.session_seconds={SESSION}", state=state)
        )

    def victim(self):
        return self.live.pop(self.rng.randrange(len(self.live)))

    def join(self):
        self.start(f"state-{next(self.names)}")
        if len(self.live) > 4:
            self.live.pop(0).stop()

    def leave(self):
        self.victim().stop()
        if len(self.live) < 2:
            self.join()

    def kill(self, damage=lambda state: None):
        worker = self.victim()
        worker.kill()
        damage(worker.state)
        self.start(worker.state.name)

    def wipe(self):
        self.kill(shutil.rmtree)

    def corrupt(self):
        def scribble(state):
            for store in sorted(state.glob("*/*")):
                files = sorted([*store.glob("*.sst"), *store.glob("*.log"), *store.glob("MANIFEST*")])
                if files := [file for file in files if file.stat().st_size]:
                    with (file := self.rng.choice(files)).open("r+b") as opened:
                        opened.seek(self.rng.randrange(file.stat().st_size))
                        opened.write(self.rng.randbytes(64))

        self.kill(scribble)

    def freeze(self):
        worker = self.victim()
        tasks = worker.tasks()
        worker.process.send_signal(signal.SIGSTOP)
        until(lambda: tasks <= {task for other in self.live for task in other.tasks()})
        worker.process.send_signal(signal.SIGCONT)
        self.live.append(worker)

    def broker(self):
        broker = self.rng.choice(self.brokers or [self.service.broker])
        broker.kill() if self.brokers else broker.stop()
        broker.start()
        until(broker.is_in_sync, 180)

    def rebuild(self):
        """To other shard counts, with changes between the stages."""
        while self.live:
            self.victim().kill()
        until(lambda: not self.service.topics.workers())
        self.shards = ("service.shards=3", "service.repair_shards=3")
        onefold("rebuild", *self.service.options, *(part for each in self.shards for part in ("--set", each)))
        self.join()
        self.join()
