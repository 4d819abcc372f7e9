"""From a real table, through real Debezium, to entities."""

import csv
import io
import json
import random
from collections import defaultdict

from onefold import Position, Resolver, load_config
from onefold.clustering.edges import REPELS
from onefold.clustering.evaluation.people import people
from onefold.clustering.values.dates import read_date
from onefold.stream.events.decoders import decoder
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.oracle import BARRED, partition, stored_graph

TABLE = """
create table customers (
    id integer primary key, given_name text, surname text, born date, email text, phone text, address text,
    credit numeric(8, 2), seen timestamp, notes text
);
alter table customers alter notes set storage external;
create table shapes (
    region text, code text, day date, ms timestamp(3), us timestamp, zoned timestamptz, forever timestamp,
    price numeric(6, 2), loose numeric, doc jsonb, label text default 'unknown',
    big text, blob bytea, words text[], numbers integer[], uuids uuid[], primary key (region, code)
);
alter table shapes alter big set storage external, alter blob set storage external,
    alter words set storage external, alter numbers set storage external, alter uuids set storage external;
"""
FLATTENED = """
transforms=flat
transforms.flat.type=io.debezium.transforms.ExtractNewRecordState
"""
NO_SCHEMAS = """
key.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=false
value.converter.schemas.enable=false
"""


def literal(value):
    return "'" + value.replace("'", "''") + "'" if value else "null"


def inserts(rows, rng):
    for id, fields, _ in rows:
        born = read_date(fields["born"].lower())
        values = [fields["given_name"], fields["surname"], born if len(born) == 8 else ""]
        values += [fields["email"], fields["phone"], fields["address"], f"{rng.uniform(-500, 500):.2f}"]
        yield f"insert into customers values ({id}, {', '.join(map(literal, values))}, now(), null);"


def contested(state):
    """Two relatives and the records that match both. Which of them keeps those can depend on the order."""
    with Resolver(state=state) as resolver:
        edges = stored_graph(resolver)
    near = defaultdict(set)
    for (a, b), edge in edges.items():
        if edge not in (REPELS, BARRED):
            near[a].add(b)
            near[b].add(a)
    relatives = [pair for pair, edge in edges.items() if edge == REPELS]
    return {record for a, b in relatives if (both := near[a] & near[b]) for record in (a, b, *both)}


def test_a_table_and_its_changes_end_in_the_entities_of_its_dump(service, postgres, tmp_path):
    rng, broker, name = random.Random(0), service.broker, service.name
    rows = [
        (number, fields, entity) for number, (_, fields, entity) in enumerate(people(700, seed=6), start=1)
    ]
    postgres.sql(TABLE + "\n".join(inserts(rows[:500], rng)))
    connectors = {
        "whole": "table.include.list=public.customers,public.shapes\nskipped.operations=none",
        "bare": NO_SCHEMAS,
        "flat": FLATTENED,
        "rewritten": f"{FLATTENED}transforms.flat.delete.tombstone.handling.mode=rewrite{NO_SCHEMAS}",
    }
    connectors = {source: f"topic.prefix={name}-{source}\n{lines}" for source, lines in connectors.items()}
    postgres.connect(broker, tmp_path, connectors)
    topics = {source: f"{name}-{source}.public.customers" for source in connectors}

    def holds(topic, text):
        exists = topic in broker.admin.list_topics(timeout=30).topics
        return [
            message for message in (broker.read(topic) if exists else ()) if text in (message.value() or b"")
        ]

    until(lambda: all(len(holds(topic, b"given_name")) == 500 for topic in topics.values()), 300)

    # The two commands of the tutorial, and a dataset for each other form of the same table.
    config, kept = tmp_path / "shop.toml", "fields.notes.weight=0"
    onefold("init", "--topic", topics["whole"], "-o", config, *service.options, "--set", kept,
            "--set", "match.veto=[{fields=['notes'], if_one_missing=true}]")  # fmt: skip
    assert 'format = "debezium"' in config.read_text()
    services = {"whole": service}
    workers = {"whole": service.start(config)}
    for source, format in (("bare", "debezium"), ("flat", "debezium-flat"), ("rewritten", "debezium-flat")):
        services[source] = service.sibling(source)
        settings = [f"sources.customers.topic={topics[source]}", f"sources.customers.format={format}"]
        workers[source] = services[source].start(
            config, *settings, "sources.customers.types={credit='decimal(2)', seen='microtimestamp'}"
        )

    # Two records are one entity only while both still have the large value.
    twin = "'Ottoline', 'Vane', '1973-02-03', 'ov@example.org', null, null, 1, now(), repeat('long ', 2000)"
    postgres.sql(
        "\n".join(inserts(rows[500:], rng))
        + f"""
        insert into customers values (9001, {twin}), (9002, {twin}), (9003, {twin});
        update customers set phone = '020 7946 0555' where id = 9001;
        update customers set id = 9500 where id = 9002;
        update customers set id = id + 1000 where id % 50 = 7 and id < 1000;
        update customers set email = null, surname = upper(surname) where id % 9 = 0;
        delete from customers where id % 11 = 0;
        insert into customers (id, notes) select n, 'Lastly' from generate_series(9601, 9612) n;
        insert into shapes values ('a|b', 'c', '1960-01-01',
            '1985-03-14 10:00:00.123', '1985-03-14 10:00:00.123456',
            '1985-03-14 10:00+00', 'infinity', -123.45, 0.125, '{{"a": 1}}', null, repeat('x', 9000),
            repeat('y', 9000)::bytea, array_fill('word'::text, array[3000]), array_fill(7, array[3000]),
            array_fill(gen_random_uuid(), array[1000]));
        update shapes set price = 123.45;
        """
    )
    dump = postgres.sql("copy (select * from customers order by id) to stdout csv header")
    (tmp_path / "dump.csv").write_text(dump)
    state = tmp_path / "dumped"
    result = csv.DictReader(
        io.StringIO(
            onefold("run", f"customers={tmp_path / 'dump.csv'}", "--config", config, "--state", state)
        )
    )
    ties = contested(state)
    assert len(ties) < 20
    expected = partition({f"customers:{row['id']}": row["entity"] for row in result})
    assert frozenset({"customers:9001", "customers:9003", "customers:9500"}) in expected

    for source, each in services.items():
        until(lambda source=source: len(holds(topics[source], b"Lastly")) == 12)
        last = {message.partition(): message.offset() for message in broker.read(topics[source])}
        each.client.wait(Position(topics[source], *position) for position in last.items())
        each.apply([])
        found = partition(each.client.memberships())
        assert set().union(*found) == set().union(*expected), source
        assert all(entity & ties for entity in found ^ expected), source
        assert not each.read("rejected")

    until(lambda: holds(f"{name}-whole.public.shapes", b'"op":"u"'))
    check_what_debezium_sent(broker, topics, f"{name}-whole.public.shapes")

    postgres.sql("truncate customers")
    assert 'sources.customers.truncate = "ignore"' in workers["whole"].failure()
    service.start(config, "sources.customers.truncate=ignore")
    postgres.sql("insert into customers (id, surname) values (1, 'Again')")
    until(lambda: service.client.record("customers:1").get("size") == 1 and holds(topics["whole"], b"Again"))


def check_what_debezium_sent(broker, topics, shapes):
    """The facts about Debezium that the decoder relies on."""
    whole = broker.read(topics["whole"])
    assert {message.partition() for message in whole} == {0, 1, 2}
    events = [json.loads(message.value())["payload"] for message in whole if message.value()]
    assert {event["op"] for event in events} == {"r", "c", "u", "d"}
    assert sum(message.value() is None for message in whole) == sum(event["op"] == "d" for event in events)
    assert all(event["before"]["surname"] is None for event in events if event["op"] == "d")
    headers = {header for message in whole for header in message.headers() or ()}
    assert {name for name, _ in headers} >= {"__debezium.newkey", "__debezium.oldkey"}
    moved = next(event for event in events if event["op"] == "c" and event["after"]["id"] == 9500)
    assert moved["after"]["notes"] == "__debezium_unavailable_value"
    assert b'"payload":null' in b"".join(message.value() or b"" for message in broker.read(topics["flat"]))
    assert {json.loads(message.value())["__deleted"] for message in broker.read(topics["rewritten"])} == {
        "true",
        "false",
    }

    decode = decoder(load_config({"fields": {"big": {}}, "input": {"format": "debezium"}}), "main")
    (created,), (updated,) = (decode(message.key(), message.value(), {}) for message in broker.read(shapes))
    assert created.id == "c|a\\|b"
    assert created.fields.items() >= {
        "day": "1960-01-01", "ms": "1985-03-14T10:00:00.123000", "us": "1985-03-14T10:00:00.123456",
        "zoned": "1985-03-14T10:00:00.000000Z", "forever": None, "price": "-123.45", "loose": "0.125",
        "doc": '{"a": 1}', "label": None,
    }.items()  # fmt: skip
    assert (updated.fields["price"], updated.keep) == ("123.45", ["big", "blob", "words", "numbers", "uuids"])
