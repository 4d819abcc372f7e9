import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro
import pytest
from confluent_kafka.admin import NewTopic

from onefold import Delete, InputError, Resolver, Settle, Upsert
from onefold.stream.events.debezium import TruncateError
from onefold.stream.events.decoders import decoder
from onefold.stream.events.native import decode_change, encode_change
from tests.support.broker import until
from tests.support.cli import onefold
from tests.support.histories import TANGLE, tangle

GONE = "__debezium_unavailable_value"


def raw(value):
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def decode(format, key, value, *settings, headers=None):
    headers = {name: raw(header) for name, header in (headers or {}).items()}
    return decoder(tangle(f"input.format={format}", *settings))(raw(key), raw(value), headers)


def wrapped(payload):
    return {"schema": {"type": "struct", "fields": []}, "payload": payload}


@pytest.mark.parametrize(
    ("format", "key", "value"),
    [
        ("debezium", {"id": 7}, {"op": "d", "before": {"id": 7}}),
        ("debezium", wrapped({"id": 7}), {"op": "d", "before": None}),
        ("debezium", None, wrapped({"op": "d", "before": {"id": 7}})),
        ("debezium", {"id": 7}, None),
        ("debezium-flat", {"id": 7}, b"null"),
        ("debezium-flat", 7, wrapped(None)),
        ("debezium-flat", {"id": 7}, {"schema": None, "payload": None}),
        ("debezium-flat", {"id": 7}, {"id": 7, "name": None, "__deleted": "true"}),
    ],
)
def test_every_form_of_delete(format, key, value):
    assert decode(format, key, value) == [Delete("7")]


def test_rows():
    row = {"id": 7, "payload": "p", "schema": "s"}
    expected = [Upsert("7", {"payload": "p", "schema": "s"})]
    assert decode("debezium", wrapped({"id": 7}), {"op": "r", "after": row}) == expected
    assert decode("debezium-flat", {"id": 7}, row | {"__deleted": "false", "__op": "u"}) == expected
    assert decode("debezium-flat", {"id": 7}, {"payload": "p", "schema": "s"}) == expected
    assert decode("debezium", {"prefix": "x"}, {"op": "m", "message": {}}) == []
    assert decode("debezium", None, {"op": "t"}, "sources.main.truncate=ignore") == []


def test_keys():
    def id_of(key, *settings):
        return decode("debezium", key, {"op": "c", "after": {"ref": "r"}}, *settings)[0].id

    assert id_of({"a": "x|y", "b": "z"}) == id_of({"b": "z", "a": "x|y"}) != id_of({"a": "x", "b": "y|z"})
    assert id_of({"n": "MDk="}, "sources.main.types.n=decimal(0)") == "12345"
    assert id_of({"n": 0}) == "0"
    assert id_of(None, "sources.main.id=['ref']") == "r"
    with pytest.raises(InputError, match=r"sources\.main\.id"):
        id_of(None)


def test_dates_and_decimals_with_no_schema():
    row = {"born": 1985, "at": 479_642_400_000, "price": "z8c="}
    settings = ("fields.born.kind=date", "sources.main.types={at='timestamp', price='decimal(2)'}")
    (change,) = decode("debezium-flat", {"id": 1}, row, *settings)
    assert change.fields == {"born": "1975-06-09", "at": "1985-03-14T10:00:00", "price": "-123.45"}


def test_the_wrong_format_is_named():
    with pytest.raises(InputError, match="debezium-flat"):
        decode("debezium", {"id": 1}, {"name": "a"})
    with pytest.raises(InputError, match="in an envelope"):
        decode("debezium-flat", {"id": 1}, {"op": "c", "before": None, "after": {}, "source": {}})


@pytest.mark.parametrize("change", [Upsert("1", {"a": 1}, keep=["b"]), Delete("1"), Settle()])
@pytest.mark.parametrize("format", ["debezium", "debezium-flat"])
def test_the_changes_topic_takes_native_events_too(format, change):
    assert decode(format, *encode_change(change)) == [change]


@pytest.mark.parametrize("order", ["idcx", "icdx", "icxd", "cidx", "cixd", "cxid"])
@pytest.mark.parametrize("then_deleted", [False, True])
def test_a_changed_key_keeps_its_unavailable_values_in_any_order(order, then_deleted):
    events = {
        "d": decode("debezium", {"id": 1}, {"op": "d"}, headers={"__debezium.newkey": {"id": 2}}),
        "c": decode(
            "debezium",
            {"id": 2},
            {"op": "c", "after": {"name": GONE, "place": "q"}},
            headers={"__debezium.oldkey": {"id": 1}},
        ),
        "i": [Upsert("1", {"name": "aaaaaa", "place": "p"})],
        "x": [Delete("2")] * then_deleted,
    }
    with Resolver(tangle()) as resolver:
        resolver.apply(change for step in order for change in events[step])
        stored = {name: entry.fields for name, entry in resolver.engine.ledger.entries()}
    assert stored == ({} if then_deleted else {"main:2": {"name": "aaaaaa", "place": "q"}})


def test_run_reads_a_dump_of_the_topic(tmp_path):
    lines = [
        {"key": {"id": 1}, "value": {"op": "r", "after": {"id": 1, "name": "aaaaaa"}}},
        {"key": '{"id": 2}', "value": json.dumps({"op": "c", "after": {"id": 2, "name": "aaaaab"}})},
        {"key": {"id": 2}, "value": {"op": "u", "after": {"id": 2, "name": GONE, "place": "p"}}},
        {"key": {"id": 3}, "value": {"op": "c", "after": {"id": 3, "name": GONE}}},
        {"key": {"id": 4}, "value": None},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    arguments = ("run", tmp_path / "in.jsonl", "--config", TANGLE, "-o", tmp_path / "out.csv")
    assert "3 records in 2 entities" in onefold(*arguments, "--set", "input.format=debezium")
    assert "input.format=debezium" in onefold(*arguments, fails=True)


DECIMAL = "io.debezium.data.VariableScaleDecimal"
ROW = {
    "type": "record",
    "name": "Value",
    "fields": [
        {"name": "id", "type": "int"},
        {"name": "name", "type": "string"},
        {"name": "place", "type": ["null", {"type": "int", "connect.name": "io.debezium.time.Date"}]},
    ],
}
SCHEMAS = {
    1: {"type": "record", "name": "Key", "fields": [{"name": "id", "type": "int"}]},
    2: {
        "type": "record",
        "name": "Envelope",
        "fields": [
            {"name": "before", "type": ["null", ROW]},
            {"name": "after", "type": ["null", "Value"]},
            {"name": "op", "type": "string"},
        ],
    },
    3: {
        "type": "record",
        "name": "VariableScaleDecimal",
        "namespace": "io.debezium.data",
        "connect.name": DECIMAL,
        "fields": [{"name": "scale", "type": "int"}, {"name": "value", "type": "bytes"}],
    },
    4: {
        "type": "record",
        "name": "Sums",
        "fields": [
            {"name": "a", "type": DECIMAL},
            {"name": "b", "type": ["null", DECIMAL]},
            {"name": "c", "type": {"type": "array", "items": DECIMAL}},
        ],
    },
}
REFERENCES = {4: [{"name": DECIMAL, "subject": "decimals", "version": 3}]}


def avro(id, datum):
    fastavro.schemaless_writer(body := io.BytesIO(), SCHEMAS[id], datum)
    return b"\0" + id.to_bytes(4) + body.getvalue()


@pytest.fixture
def registry():
    """A stand-in with the two endpoints that are used."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            id = int(re.match(r"/(?:schemas/ids|subjects/decimals/versions)/(\d+)", self.path)[1])
            schema, references = SCHEMAS.get(id), REFERENCES.get(id)
            self.send_response(503 if server.down else 200 if schema else 404)
            self.end_headers()
            self.wfile.write(
                raw(
                    {"schema": json.dumps(schema), "references": references}
                    if schema
                    else {"error_code": 40403}
                )
            )

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.down, server.setting = False, f"kafka.registry_url=http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def created(id):
    return avro(1, {"id": id}), avro(
        2, {"before": None, "after": {"id": id, "name": "aaaaaa", "place": 5551}, "op": "c"}
    )


def test_avro(registry):
    assert decode("debezium", *created(1), registry.setting) == [
        Upsert("1", {"name": "aaaaaa", "place": "1985-03-14"})
    ]
    with pytest.raises(InputError, match="registry_url"):
        decode("debezium", *created(1))
    with pytest.raises(InputError, match="does not fit"):
        decode("debezium", created(1)[0], created(1)[1][:8], registry.setting)


def test_a_registry_outage_is_waited_out_and_nothing_is_rejected_for_it(service, registry):
    topic, registry.down = f"{service.name}.table", True
    worker = service.start(
        TANGLE, registry.setting, f"sources.crm={{topic='{topic}', format='debezium'}}"
    ).ready()
    service.broker.admin.create_topics([NewTopic(topic, 2)])[topic].result()  # after the worker has started
    service.send_raw("table", [created(1), (created(2)[0], b"\0\0\0\0\x09"), created(3)])
    until(lambda: "registry answers 503" in worker.log.read_text())
    registry.down = False
    until(lambda: service.client.record("crm:1").get("size") == 2)
    assert [value["reason"] for _, value in until(lambda: service.read("rejected"))] == [
        "the registry has no schema 9"
    ]


def stream_of(format, *settings):
    """A decoder that keeps what it has read."""
    read = decoder(tangle(f"input.format={format}", *settings), "main")
    return lambda key, value, **headers: read(
        raw(key), raw(value), {f"__debezium.{n}": raw(h) for n, h in headers.items()}
    )


def test_an_id_that_is_not_the_key():
    read = stream_of("debezium", "sources.main.id=['ref']")
    blank = {"op": "d", "before": {"pk": 1, "ref": 0}}  # as under the default replica identity
    with pytest.raises(InputError, match="the delete does not hold"):
        read({"pk": 1}, blank)
    assert read({"pk": 1}, {"op": "c", "after": {"pk": 1, "ref": 7}}) == [Upsert("7", {"pk": 1})]
    assert read({"pk": 1}, {"op": "u", "after": {"pk": 1, "ref": 8}}) == [
        Upsert("8", {"pk": 1}, former="7"),
        Delete("7", where={"pk": 1}),
    ]
    assert read({"pk": 1}, blank) == [Delete("8", where={"pk": 1})]
    assert read({"pk": 1}, None) == []
    assert read({"pk": 2}, {"op": "d", "before": {"pk": 2, "ref": 9}}) == [Delete("9", where={"pk": 2})]

    read({"pk": 3}, {"op": "c", "after": {"pk": 3, "ref": 5}})
    assert read({"pk": 3}, {"op": "d", "before": {"pk": 3, "ref": 0}}, newkey={"pk": 4}) == []


@pytest.mark.parametrize(
    ("rows", "left"),
    [("1A 2A 1B", {"A": 2, "B": 1}), ("1A 2B 1B 2A", {"A": 2, "B": 1}), ("1A 2A 1", {"A": 2})],
)
def test_an_id_that_passes_to_another_row_in_another_partition(rows, left):
    partitions = {pk: stream_of("debezium", "sources.main.id=['ref']") for pk in "12"}
    with Resolver(tangle()) as resolver:
        for pk, *ref in rows.split():
            event = {"op": "u", "after": {"pk": int(pk), "ref": ref[0]}} if ref else None
            resolver.apply(decode_change(*encode_change(c)) for c in partitions[pk]({"pk": pk}, event))
        assert {name[5:]: entry.fields["pk"] for name, entry in resolver.engine.ledger.entries()} == left


def test_a_changed_id_in_a_table_with_no_key():
    event = {"op": "u", "before": {"ref": 0, "name": "a"}, "after": {"ref": 2, "name": "a"}}
    assert decode("debezium", None, event, "sources.main.id=['ref']") == [
        Upsert("2", {"name": "a"}, former="0"),
        Delete("0"),
    ]


def test_routed_tables_stay_apart():
    def key(table, id):
        return {"id": id, "__dbz__physicalTableIdentifier": table}

    assert decode("debezium", key("eu", 1), {"op": "c", "after": {"id": 1}}) == [Upsert("eu|1", {})]
    moved = decode("debezium", key("us", 1), {"op": "d"}, headers={"__debezium.newkey": {"id": 2}})
    assert [change.id for change in moved] == ["us|2", "us|1"]


def typed(payload, **fields):
    return {
        "schema": {"type": "struct", "fields": [{"field": n} | f for n, f in fields.items()]},
        "payload": payload,
    }


MONEY = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}


@pytest.mark.parametrize(
    ("written", "id"),
    [(b"13.5", "13.50"), (b"13", "13.00"), (b"12345678901234567.89", "12345678901234567.89")],
)
def test_a_changed_decimal_key(written, id):
    headers = {"__debezium.newkey": b'{"n":%s}' % written}
    assert decode("debezium", typed({"n": "MDk="}, n=MONEY), {"op": "d"}, headers=headers)[0].id == id


def test_values_under_a_schema():
    row = {
        "born": 1985,
        "days": [5551, None],
        "sums": ["MDk="],
        "tags": json.dumps({GONE: GONE}, separators=",:"),
    }
    days = {"type": "array", "items": {"name": "io.debezium.time.Date"}}
    event = typed(row, born={"type": "int32"}, days=days, sums={"type": "array", "items": MONEY})
    assert decode("debezium-flat", {"id": 1}, event, "fields.born.kind=date") == [
        Upsert("1", {"born": 1985, "days": ["1985-03-14", None], "sums": ["123.45"]}, keep=["tags"])
    ]


def test_mongodb():
    key = {"id": '{"$oid": "596e275826f08b2730779e1f"}'}
    document = {"_id": json.loads(key["id"]), "n": {"$numberLong": "5"}, "born": {"$date": 479_606_400_000}}
    assert decode(
        "debezium", wrapped(key), {"op": "c", "after": json.dumps(document | {"home": {"town": "Ely"}})}
    ) == [Upsert("596e275826f08b2730779e1f", {"n": 5, "born": "1985-03-14", "home.town": "Ely"})]
    assert decode("debezium", key, None) == [Delete("596e275826f08b2730779e1f")]
    assert decode("debezium", {"id": '"ann"'}, {"op": "d"}) == [Delete("ann")]
    with pytest.raises(InputError, match="change_streams_update_full"):
        decode("debezium", key, {"op": "u", "after": None, "updateDescription": {}})


@pytest.mark.parametrize(
    ("key", "id"),
    [
        (b"ann", "ann"),
        (b"007", "007"),
        (b"1.50", "1.50"),
        (b"Struct{id=7}", "7"),
        (b"Struct{b=x,y,a=1}", "1|x,y"),
    ],
)
def test_keys_that_are_text(key, id):
    assert decode("debezium", key, {"op": "c", "after": {"name": "a"}}) == [Upsert(id, {"name": "a"})]


@pytest.mark.parametrize("event", [{"__op": "t"}, {"op": "t", "source": {}, "before": None, "after": None}])
def test_a_truncate_among_flattened_events(event):
    with pytest.raises(TruncateError):
        decode("debezium-flat", None, event)


def test_avro_types_that_are_named_twice_or_in_another_schema(registry):
    amount = {"scale": 2, "value": b"09"}
    body = io.BytesIO()
    whole = SCHEMAS[4] | {"fields": [{"name": "a", "type": SCHEMAS[3]}, *SCHEMAS[4]["fields"][1:]]}
    fastavro.schemaless_writer(body, whole, {"a": amount, "b": amount, "c": [amount]})
    assert decode("debezium-flat", {"id": 1}, b"\0\0\0\0\4" + body.getvalue(), registry.setting) == [
        Upsert("1", {"a": "123.45", "b": "123.45", "c": ["123.45"]})
    ]
