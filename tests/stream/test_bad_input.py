import json
import random

from confluent_kafka.admin import NewTopic

from onefold import Settle, load_config
from stream.formats.native import encode_change
from tests.support.broker import ROOT, until
from tests.support.expected import by_key, published
from tests.support.faults import PEOPLE, mixed_changes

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
    "c",
    "d",
    "upsert",
]
NATIVE = {
    "op": "upsert",
    "source": "junk",
    "id": "1",
    "version": 1,
    "fields": {"note": "x"},
    "keep": ["a"],
    "former": "2",
}
ENVELOPE = {
    "schema": {
        "type": "struct",
        "fields": [
            {"field": "op"},
            {"field": "after", "fields": [{"field": "n", "name": "io.debezium.time.Date"}]},
        ],
    },
    "payload": {"op": "u", "before": None, "after": {"id": 1, "n": 5551}},
}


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


def malformed(template, rng):
    raw = json.dumps(mutated(template, rng)).encode()
    at = rng.randrange(len(raw))
    return rng.choice(
        [raw, raw, raw, raw[:at], raw[:at] + rng.randbytes(2) + raw[at + 1 :], rng.randbytes(at)]
    )


def test_malformed_messages_are_rejected_or_applied_and_leave_the_good_ones_alone(service):
    rng, good, table = random.Random(0), list(mixed_changes(2_000, seed=5)), f"{service.name}.table"
    service.broker.admin.create_topics([NewTopic(table, config={"max.message.bytes": "9000000"})])[
        table
    ].result()
    source = f"sources.junk={{topic='{table}', format='debezium', truncate='ignore'}}"
    worker = service.start(PEOPLE, source, launcher=[ROOT / "tests/support/capped.py"]).ready()
    mixed = []
    for change in good:
        mixed += [encode_change(change), *((b"junk:1", malformed(NATIVE, rng)) for _ in range(30))]
    service.send_raw("changes", mixed)
    keys = [None, b'{"id":1}', b'{"id":2}', b"{}", b"[]", b"\xff"]
    over_limit = [
        b"[" * 900_000,
        b" " * 5_000_000,
        json.dumps({"op": "c", "after": {"id": 1, **dict.fromkeys(map(str, range(50_000)))}}),
    ]
    others = [(rng.choice(keys), malformed(ENVELOPE, rng)) for _ in range(40_000)] + [
        (None, value) for value in over_limit * 20
    ]
    service.send_raw("table", [*others, (b'{"id":"last"}', b'{"op":"c","after":{}}')])
    until(lambda: service.client.record("junk:last")["found"])
    service.apply([])

    rejected = [value for _, value in service.read("rejected")]
    assert not [value for value in rejected if "cannot be read" in value["reason"]]  # none by a fault of ours
    assert {value["offset"] for value in rejected if value["topic"] == table} >= set(range(40_000, 40_060))
    assert len(rejected) + worker.metrics()["onefold_changes_total"] == len(mixed) + len(others) + 1
    assert worker.metrics()["onefold_task_restarts_total"] == 0

    def groups(messages):
        entities = {
            key: values[-1] and values[-1]["entity"]
            for key, values in by_key(messages).items()
            if key.startswith("main:")
        }
        return sorted(
            sorted(keys) for entity, keys in by_key((e, k) for k, e in entities.items()).items() if entity
        )

    assert groups(service.read("memberships")) == groups(published(load_config(PEOPLE), [*good, Settle()])[0])
