"""No message stops the service: not by its size, its headers, or a fault of ours that it brings out."""

import json
import random

import kafka
import pytest

from benchmarks.fuzz import fuzz
from onefold import InputError, Resolver, Upsert, rebuild
from onefold.clustering.storage.store import Store
from onefold.stream.events.native import decode_change
from onefold.stream.events.queries import read_query
from onefold.stream.kafka.pieces import MESSAGE_BYTES
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.transport import Assembler, LargeRows, cut_outputs, joined_rows
from tests.support.broker import ROOT, until
from tests.support.cli import onefold
from tests.support.histories import TANGLE, tangle

A = {"name": "aaaaaa"}
SHARDED = ("service.shards=2", "service.repair_shards=2")


def as_messages(pairs):
    return [Message(offset, key, value, 0, {}) for offset, (key, value) in enumerate(pairs)]


@pytest.mark.parametrize("seed", range(5))
def test_interleaved_pieces_are_joined_wherever_the_steps_end(seed):
    rng = random.Random(seed)
    sent = {s: [rng.randbytes(rng.choice([1, 950_000, 950_001, 2_700_000])) for _ in range(4)] for s in "abc"}
    queues = [list(cut_outputs([Output("in", None, v) for v in sent[s]], {"in"}, s)) for s in sent]
    mixed = [rng.choice([*filter(None, queues)]).pop(0) for _ in range(sum(map(len, queues)))]
    assert max(len(output.value) for output in mixed) < MESSAGE_BYTES
    messages, found = as_messages((output.key, output.value) for output in mixed), []
    with Store() as store:
        while step := messages[: rng.randint(1, 4)]:
            found += [whole.value for whole in Assembler(store).wholes(step)]
            Assembler(store).pass_over(step)
            store.commit()
            store.forget()
            del messages[: len(step)]
        assert not list(store.rows(b""))
    assert len(found) == 12
    for payloads in sent.values():
        assert [value for value in found if value in payloads and len(value) > 1] == [
            value for value in payloads if len(value) > 1
        ]


@pytest.mark.parametrize("seed", range(5))
def test_large_rows_are_restored_however_their_changelog_was_compacted(seed):
    rng, log = random.Random(seed), []
    with Store() as source, Store() as restored:
        for _ in range(12):
            size = rng.choice([0, 10, 1_000_000, 2_000_000])
            logged, local = LargeRows(source).cut(
                [(rng.choice([b"ra", b"rab"]), b"v" + rng.randbytes(size) if size else None)]
            )
            source.commit(local)
            log += logged
        last = {key: at for at, (key, _) in enumerate(log)}
        messages = as_messages(row for at, row in enumerate(log) if last[row[0]] == at or rng.random() < 0.5)
        for start in range(0, len(messages), 2):
            restored.commit(joined_rows(messages[start : start + 2], restored))
        assert list(restored.rows(b"")) == list(source.rows(b""))
        source.commit(LargeRows(source).cut([(b"ra", None), (b"rab", None)])[1])
        assert not list(source.rows(b""))


def test_limits_apply_to_a_record_as_it_is_after_expanding_and_merging():
    def nested(keys):
        return {"n" * 990: dict.fromkeys(map(str, range(keys)), 1)}

    with pytest.raises(InputError, match="more than 2000 fields"):
        decode_change(None, json.dumps({"op": "upsert", "id": 1, "fields": nested(8_000)}).encode())
    with pytest.raises(InputError, match="the query is too large"):
        read_query({"query_id": "q", "fields": nested(1_900)})
    with Resolver(tangle()) as resolver:
        with pytest.raises(InputError, match="the record is too large"):
            resolver.apply(
                [decode_change(None, json.dumps({"op": "upsert", "id": 1, "fields": nested(1_900)}).encode())]
            )
        resolver.apply([Upsert("1", {"a": "x" * 950_000})])
        with pytest.raises(InputError, match="with the values that it keeps"):
            resolver.apply([Upsert("1", {"b": "x" * 950_000}, keep=["a"])])
        assert list(resolver.engine.ledger.written("main:1").fields) == ["a"]


def test_a_stored_record_that_is_past_the_limit_survives_a_rebuild(tmp_path):
    with Resolver(tangle(), tmp_path) as resolver:
        resolver.engine.prepare.takes_any_size = True
        resolver.upsert("1", A | {"a": "x" * 2_000_000})
    assert rebuild(tmp_path, tangle("match.threshold=0.9")).records == 1
    assert "sound" in onefold("check", "--state", tmp_path)


def test_large_records_pass_a_broker_with_default_limits(service):
    rng = random.Random(0)
    notes, wide = rng.randbytes(100_000).hex(), rng.randbytes(485_000).hex()
    worker = service.start(TANGLE, *SHARDED).ready()
    service.apply(
        [
            Upsert("kept", A | {"notes": notes}),
            *(Upsert("kept", A | {"n": n}, keep=["notes"]) for n in range(250)),
            *(Upsert("grown", {f"c{n}": wide}, keep=[f"c{m}" for m in range(n)]) for n in range(3)),
        ]
    )

    class NotText(str):
        def encode(self, *_):
            return b"\xff\xfe"

    producer = kafka.KafkaProducer(bootstrap_servers=service.broker.address)
    event = b'{"op":"upsert","id":"headed","fields":{"name":"aaaaaa"}}'
    producer.send(f"{service.name}.changes", event, headers=[(NotText("xx"), b"1")]).get(30)
    producer.close()
    service.send_raw("log", [(None, b"stray")])
    service.apply([])
    rejected = [value for _, value in service.read("rejected")]
    assert [(value["offset"], "values that it keeps" in value["reason"]) for value in rejected] == [
        (252, True),
        (253, True),
    ]
    assert worker.metrics()["onefold_task_restarts_total"] == 0
    worker.stop()

    onefold("rebuild", *service.options, "--set", "service.shards=1", "--set", "service.repair_shards=1")
    worker = service.start(None, state="empty")
    service.apply([Upsert("grown", A, keep=["c0"])])
    assert service.client.record("kept")["members"] == ["main:grown", "main:headed", "main:kept"]
    worker.stop()
    with Resolver(state=next(worker.state.glob("*/resolve*"))) as stored:
        assert stored.engine.ledger.written("main:grown").fields == A | {"c0": wide}
        assert stored.engine.ledger.written("main:kept").fields == A | {"n": 249, "notes": notes}


@pytest.mark.parametrize("shards", [(), SHARDED], ids=["one shard", "sharded"])
def test_a_fault_in_any_step_costs_only_its_message(service, shards):
    worker = service.start(TANGLE, *shards, launcher=[ROOT / "tests/support/faulty.py"])
    faulty = [
        Upsert("sequence", A),
        Upsert("match", {"name": "aaaaab"}),
        Upsert("repair", {"name": "repairfault"}),
    ]
    service.apply(change for n, bad in enumerate(faulty) for change in (Upsert(str(n), A), bad))
    service.send_raw("queries", [(None, '{"query_id":"q","entity":"faulty","details":true}')])

    rejected = sorted((value["offset"], key, value["reason"]) for key, value in service.read("rejected"))
    assert [found[:2] for found in rejected] == [(1, "main:sequence"), (3, "main:match"), (5, "main:repair")]
    assert all("a fault in Onefold (KeyError)" in reason for *_, reason in rejected)
    assert {"main:0", "main:1", "main:2"} <= set(service.client.record("0")["members"])
    assert [service.client.record(bad.id)["found"] for bad in faulty] == [False, bool(shards), bool(shards)]
    assert "a fault in Onefold" in until(lambda: dict(service.read("answers")).get("q"))["error"]
    worker.stop()
    assert "secret-value" not in worker.log.read_text().replace('KeyError("secret-value")', "")
    onefold("check", "--state", worker.state)


def test_generated_messages_are_each_applied_or_rejected(service):
    assert min(fuzz(service, 4_000, seed=0).values()) > 100
