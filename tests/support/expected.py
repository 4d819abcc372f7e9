"""The messages that an undisturbed service publishes, from the embedded engine."""

import json
from itertools import pairwise

import msgspec

from onefold import Resolver
from onefold.clustering.growing import room_in
from onefold.stream.events.queries import answer, read_query
from tests.support.broker import until


def outcomes_of(resolver, change):
    """The entities are at each as it leaves them."""
    yield from resolver.engine.advance([resolver.engine.prepare(change)])
    if room_in(resolver.engine.store, resolver.engine.given) == 0:
        yield from resolver.apply([])


def published(config, changes):
    """The memberships topic and the entities topic, message by message."""
    memberships, entities = [], []
    with Resolver(config) as resolver:
        for change in changes:
            for outcome in outcomes_of(resolver, change):
                memberships += [(r, e and {"record": r, "entity": e}) for r, e in outcome.memberships]
                for entity in map(
                    resolver.entity, sorted({*outcome.changed, *dict(outcome.edited).values()})
                ):
                    golden = msgspec.to_builtins(resolver.golden(entity.id))
                    message = {"entity": entity.id, "size": entity.size, "members": entity.members}
                    entities.append((entity.id, message | {"golden": golden}))
                leads = [*outcome.merged, *outcome.redirected]
                entities += [(id, into and {"entity": id, "merged_into": into}) for id, into in leads]
                entities += [(id, None) for id in outcome.emptied]
    return memberships, entities


def by_key(messages):
    """Each key's messages in order. Between keys, the order depends on how the shards interleave."""
    keys = {}
    for key, value in messages:
        keys.setdefault(key, []).append(value)
    return keys


def assert_published(service, config, changes):
    memberships, entities = published(config, changes)
    assert by_key(service.read("memberships")) == by_key(memberships)
    assert by_key(service.read("entities")) == by_key(entities)
    assert_events_give_the_memberships(service)


def assert_events_give_the_memberships(service):
    """Each event also starts from where the one before it left its records."""
    entity_of = {}
    for _, event in service.read("events"):
        for record in event["records"]:
            assert entity_of.get(record) == event["before"]
            entity_of[record] = event["after"]
    assert entity_of == {record: value and value["entity"] for record, value in service.read("memberships")}


def timeless(answer):
    """Kafka gives a time to a change that has none, and the embedded engine does not."""
    for event in answer if isinstance(answer, list) else answer.get("history", ()):
        event["time"] = None
    for decision in () if isinstance(answer, list) else answer.get("decisions", ()):
        decision["time"], decision["id"] = None, decision["id"][15:]
    return answer


def assert_answers_alike(service, resolver, ids=()):
    """Every kind of query gets from the service what it gets from the embedded engine."""
    entity_of = dict(resolver.memberships())
    records = sorted(entity_of, key=entity_of.get)[:60]
    values = (resolver.engine.ledger.written(record).fields.values() for record in records[:8])
    texts = [str(value)[1:] for own in values for value in list(own)[:2] if len(str(value).strip()) > 1]
    texts += [*records[:2], *sorted(ids)[:20]]
    queries = [
        *({"explain": pair} for pair in pairwise([*records, "main:nobody"])),
        *({"fields": resolver.engine.ledger.written(record).fields} for record in records[:10]),
        *({"record": record, "details": True} for record in records[:10]),
        *({"entity": entity_of[record], "details": True} for record in records[:10]),
        *({kind: True} for kind in ("review", "judgements", "status", "largest")),
        *({"text": text, "limit": 3} for text in texts),
        *({"entity": id} for id in sorted(ids)),
        *({"examine": records, "details": details} for details in (False, True)),
        {"fields": {"colour": "red"}},
    ]
    queries = {f"q{number}": query | {"query_id": f"q{number}"} for number, query in enumerate(queries)}
    service.send_raw("queries", [(None, json.dumps(query)) for query in queries.values()])
    answers = until(lambda: (answers := dict(service.read("answers"))).keys() >= queries.keys() and answers)
    for id, query in queries.items():
        assert timeless(answers[id]) == {
            "query_id": id,
            **timeless(answer(resolver.engine, read_query(query))),
        }


def assert_client_alike(client, resolver):
    """The two classes give the same results, of the same types."""
    (a, id), (b, _) = list(resolver.memberships())[:2]
    calls = [
        ("entity_of", a),
        ("entity_of", "nobody"),
        ("entity", id),
        ("golden", id),
        ("explain", a, b),
        ("search", resolver.engine.ledger.written(a).fields),
        ("find", a),
        ("review", 5),
        *(("history", golden.entity) for golden in list(resolver.goldens())[:10]),
    ]
    for method, *arguments in calls:
        found, expected = (getattr(source, method)(*arguments) for source in (client, resolver))
        found = timeless(found) if method == "history" else found
        assert (found, type(found)) == (expected, type(expected))
    for method in ("goldens", "judgements", "memberships", "confidences", "pairs"):
        assert list(getattr(client, method)()) == list(getattr(resolver, method)())
    assert (client.record_count, client.entity_count) == (resolver.record_count, resolver.entity_count)
    assert client.audit() == resolver.audit()
    assert not client.entity("nothing")
