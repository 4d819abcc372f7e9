import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro
import pytest
from confluent_kafka.admin import NewTopic

from onefold import Delete, InputError, Resolver, Settle, Upsert
from stream.formats.events import decoder
from stream.formats.native import encode_change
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
        stored = {name: entry.fields for name, entry in resolver.ledger.entries()}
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
}


def avro(id, datum):
    fastavro.schemaless_writer(body := io.BytesIO(), SCHEMAS[id], datum)
    return b"\0" + id.to_bytes(4) + body.getvalue()


@pytest.fixture
def registry():
    """A stand-in with the one endpoint that is used."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            schema = SCHEMAS.get(int(self.path.removeprefix("/schemas/ids/")))
            self.send_response(503 if server.down else 200 if schema else 404)
            self.end_headers()
            self.wfile.write(raw({"schema": json.dumps(schema)} if schema else {"error_code": 40403}))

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
