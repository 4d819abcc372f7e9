"""A query is in the log before it is answered, so none may make its stage fail."""

import random

import msgspec
import pytest

from onefold import InputError, Resolver
from onefold.stream.events.queries import Query, answer, read_query
from tests.support.histories import judged_history, tangle

TEXTS = [
    "1",
    "main:2",
    "a:3",
    ":",
    "\t",
    "\0",
    "main:1\tmain:2",
    "e",
    "\x1f",
    "青松",
    "x" * 1_000,
    "aaaaaa",
    "-",
]
VALUES = [*TEXTS, None, True, 2**63, -1e308, [], ["aaabbb", None, 3], {"name": "aaaaaa"}, "a" * 5_000]


@pytest.mark.parametrize(
    "settings", [[], ["repair.method=star", "repair.max_work=5", "repair.no_edge_limit=1"]]
)
def test_any_query_that_intake_accepts_gets_an_answer(settings):
    rng, (changes, rejected) = random.Random(0), judged_history(3, 300, sources=("a", "main"))
    answered = 0
    with Resolver(tangle("sources.a.clean=true", *settings)) as resolver:
        resolver.apply(change for at, change in enumerate(changes) if at not in rejected)
        names = [*TEXTS, *(name for pair in resolver.memberships() for name in pair)]
        for _ in range(1_500):
            kinds = {
                "record": rng.choice(names),
                "entity": rng.choice(names),
                "explain": rng.choices(names, k=2),
                "fields": {
                    rng.choice(["name", "place", "sex", *TEXTS[:3]]): rng.choice(VALUES) for _ in "ab"
                },
                **dict.fromkeys(("review", "judgements", "status"), True),
            }
            extras = {"cursor": rng.choice(names), "limit": rng.choice([0, 1, 1_000]), "details": True}
            asked = [rng.choice(list(kinds.items())), *rng.sample(list(extras.items()), rng.randrange(3))]
            try:
                query = read_query({"query_id": "q", **dict(asked)})
            except InputError:
                continue
            assert msgspec.msgpack.decode(msgspec.msgpack.encode(query), type=Query) == query
            answered += "error" not in msgspec.json.decode(
                msgspec.json.encode(answer(resolver.engine, query))
            )
    assert answered > 1_000
