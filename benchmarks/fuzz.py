"""Sends generated messages through every stage of a sharded service, and accounts for each.

Some are damaged, and some are valid and lie at or just past a limit. No task may stop, a message must be
rejected just if the embedded engine refuses it, and the records must end as that engine has them.

python -m benchmarks.fuzz [MESSAGES [SEED]]
"""

import json
import random
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from onefold import InputError, Resolver, Settle
from onefold.clustering.records.changes import MAX_FIELDS, MAX_ID_BYTES, MAX_SOURCE_BYTES
from onefold.stream.events.decoders import decoder
from onefold.stream.events.native import MAX_MESSAGE_BYTES
from onefold.stream.events.values import MAX_DEPTH
from tests.support.broker import Broker, Service
from tests.support.cli import onefold
from tests.support.histories import TANGLE, tangle

ODD = [
    None,
    True,
    -1,
    2**70,
    1e308,
    "",
    " ",
    "\0",
    "\ud800",
    "a:b",
    "x" * 300,
    [],
    {},
    [[]],
    {"a": {"b": [1]}},
]
ODD += ["c", "d", "upsert", '{"$date": 1e99}', '{"_id": {"$numberLong": "x"}}']
MOST_MEGABYTES = 1_500  # for one worker with all eight tasks
SETTINGS = ["input.format=debezium", "sources.main.truncate=ignore"]
SCHEMA = {"type": "struct", "fields": [{"field": "op"}, {"field": "after", "fields": []}]}
SCHEMA["fields"][1]["fields"] += [
    {"field": "day", "name": "io.debezium.time.Date"},
    {"field": "sum", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}},
]


def mutated(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        at = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        if rng.random() < 0.2:
            del value[at]
        else:
            value[at] = mutated(value[at], rng)
        return value
    return rng.choice(ODD)


def damaged(event, rng):
    raw = json.dumps(mutated(event, rng)).encode()
    at = rng.randrange(len(raw))
    return rng.choice(
        [raw, raw, raw, raw[:at], raw[:at] + rng.randbytes(2) + raw[at + 1 :], rng.randbytes(at)]
    )


class Generator:
    def __init__(self, seed, records):
        self.rng, self.records = random.Random(seed), records

    def id(self):
        return str(self.rng.randrange(self.records))

    def fields(self):
        return {
            "name": "".join(self.rng.choices("abcdefghijkl", k=5)),
            "place": self.rng.choice(["pq", "qr", ""]),
        }

    def upsert(self, **more):
        return {"op": "upsert", "id": self.id(), "fields": self.fields()} | more

    def ordinary(self):
        """A key and an event."""
        rng, id = self.rng, self.id()
        row = self.fields() | {"day": 5551, "sum": "MDk=", "notes": "__debezium_unavailable_value"}
        verdict = rng.choice(["same", "different", "clear", "join", "take-out"])
        return rng.choice(
            [
                (None, self.upsert()),
                (None, self.upsert(version=rng.randrange(9), keep=["notes", "c1"], former=self.id())),
                (None, {"op": "delete", "id": id}),
                (
                    None,
                    {"op": "judge", "records": [id, str(int(id) ^ rng.randint(1, 3))], "verdict": verdict},
                ),
                (f'{{"id":{id}}}', {"schema": SCHEMA, "payload": {"op": "u", "after": row}}),
                (f'{{"id":{id}}}', {"op": rng.choice("cdtm"), "after": json.dumps(self.fields())}),
            ]
        )

    def at_a_limit(self, past):
        """A valid event, but for being `past` a limit by 0 or 1."""
        rng, deep, few = self.rng, 1, str(self.rng.randrange(5))
        for _ in range(MAX_DEPTH - 1 + past):
            deep = {"a": deep}

        def filled(size, filler):
            event = self.upsert(id=few)
            room = size - len(json.dumps(event | {"fields": event["fields"] | {"notes": ""}}))
            return event | {"fields": event["fields"] | {"notes": filler(room)}}

        return rng.choice(
            [
                lambda: self.upsert(id='"' * (MAX_ID_BYTES + past)),
                lambda: self.upsert(source="s" * (MAX_SOURCE_BYTES + past)),
                lambda: self.upsert(version=2**63 - 1 + past),
                lambda: self.upsert(fields={"deep": deep}),
                lambda: self.upsert(fields=dict.fromkeys(map(str, range(MAX_FIELDS + past)), 1)),
                lambda: self.upsert(fields={"n" * (1_000 + past): {"a": 1}}),
                lambda: self.upsert(fields={"n" * 990: dict.fromkeys(map(str, range(990 + 20 * past)), 1)}),
                lambda: self.upsert(
                    fields={"name": [c * (1_000 + past) for c in "abcdefghijklmnopq"[: 16 + past]]}
                ),
                lambda: filled(MAX_MESSAGE_BYTES + past, lambda room: rng.randbytes(room).hex()[:room]),
                lambda: self.upsert(
                    id=few, fields={f"c{past}": rng.randbytes(300_000).hex()}, keep=["c0", "c1"]
                ),
            ]
        )()

    def change(self):
        rng, (key, event) = self.rng, self.ordinary()
        if rng.random() < 0.015:
            return None, json.dumps(self.at_a_limit(rng.randint(0, 1))).encode()
        if rng.random() < 0.5:
            key = rng.choice([key, key, key, None, "{}", "[]", "a:b", "Struct{id=1}"])
            return key and key.encode(), damaged(event, rng) if rng.random() < 0.98 else None
        return key and key.encode(), json.dumps(event).encode()

    def query(self, number):
        rng = self.rng
        asked = rng.choice(
            [
                {"record": self.id(), "details": True, "cursor": "m"},
                {"entity": "e", "reply_to": "x"},
                {"explain": [self.id(), self.id()]},
                {"fields": self.fields(), "limit": 3},
                {"judgements": True, "limit": 5},
                {"text": self.fields()["name"], "cursor": "200 e"},
                {"decisions": True, "filter": self.id()},
                {"ruling": {"records": [self.id(), self.id()], "verdict": "join", "by": "Ann"}},
                {"largest": True},
                {"status": True},
            ]
        )
        if rng.random() < 0.015:
            asked = {"fields": self.at_a_limit(rng.randint(0, 1))["fields"]}
        asked["query_id"] = f"q{number}"
        return None, damaged(asked, rng) if rng.random() < 0.5 else json.dumps(asked).encode()


def embedded(changes):
    """The offsets that the embedded engine refuses, and its records."""
    config, refused = tangle(*SETTINGS), set()
    decode = decoder(config)
    with Resolver(config) as resolver:
        for offset, (key, value) in enumerate(changes):
            try:
                resolver.apply(decode(key, value, {}))
            except InputError:
                refused.add(offset)
        resolver.apply([Settle()])
        return refused, dict(resolver.memberships())


def fuzz(service, count, seed):
    """Returns how many messages met each end."""
    generate = Generator(seed, records=min(count // 10, 2_000))
    changes = [generate.change() for _ in range(count - count // 10)]
    queries = [generate.query(number) for number in range(count // 10)]
    shards = ["service.shards=2", "service.repair_shards=2"]
    worker = service.start(TANGLE, *SETTINGS, *shards).ready()
    for part in range(10):
        for role, messages in (("changes", changes), ("queries", queries)):
            service.send_raw(role, messages[part * len(messages) // 10 : (part + 1) * len(messages) // 10])
    refused, memberships = embedded(changes)
    service.apply([])
    service.client.review()  # it is answered after all other queries

    rejected = [value for _, value in service.read("rejected")]
    assert not [value["reason"] for value in rejected if "a fault" in value["reason"]]
    assert sorted(v["offset"] for v in rejected if v["topic"].endswith(".changes")) == sorted(refused)
    assert dict(service.client.memberships()) == memberships
    unasked = {value["offset"] for value in rejected if value["topic"].endswith(".queries")}
    answers = dict(service.read("answers"))
    for offset, (_, value) in enumerate(queries):
        assert offset in unasked or "a fault" not in answers[json.loads(value)["query_id"]].get("error", "")
    assert worker.metrics()["onefold_task_restarts_total"] == 0
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[1]) >> 10
    assert peak < MOST_MEGABYTES, peak
    worker.stop()
    onefold("check", "--state", worker.state)
    return {
        "changes applied": len(changes) - len(refused),
        "changes rejected": len(refused),
        "queries answered": len(queries) - len(unasked),
        "queries rejected": len(unasked),
        "MB resident at most": peak,
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        broker = Broker(Path(folder))
        broker.start()
        service = Service(broker, "fuzz", Path(folder))
        service.patience = 1_800
        try:
            print(fuzz(service, *[*map(int, sys.argv[1:]), 0][:2] if sys.argv[1:] else (100_000, 0)))
        finally:
            service.close()
            broker.stop()
