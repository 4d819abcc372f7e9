"""Data that makes matching quadratic elsewhere, at one size and at ten times that."""

import random
import time
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from benchmarks.labelled import invented_people, table
from onefold import Resolver, Upsert, learn

ORDINARY = 3_000
PERSON = {
    "given_name": "Philippa",
    "surname": "Quarrington",
    "born": "1985-03-14",
    "email": "pq85@example.org",
    "phone": "020 7946 0018",
    "address": "7 Gasworks Parade",
    "city": "London",
}


def common(count):
    rng = random.Random(0)
    for person in invented_people(count, seed=2):
        yield Upsert(person.id, person.fields | ({"surname": "LTD"} if rng.random() < 0.92 else {}), "hard")


def copies(count):
    return (Upsert(str(number), PERSON, "hard") for number in range(count))


def variants(count):
    return (
        Upsert(str(number), PERSON | {"address": f"{number} Mill Row"}, "hard") for number in range(count)
    )


def chain(count):
    """Each record differs from the one before in one field."""
    rng, fields, others = random.Random(0), PERSON, invented_people(count, seed=3)
    for number, other in enumerate(others):
        name = list(PERSON)[number % len(PERSON)]
        fields = fields | {name: other.fields[name] or "".join(rng.choices(ascii_lowercase, k=8))}
        yield Upsert(str(number), fields, "hard")


def updates(count):
    yield from variants(5)
    yield from (Upsert("0", PERSON | {"address": f"{number} Quay Street"}, "hard") for number in range(count))


def long_lists(count):
    """In one block, with 16 names of 1,000 characters in each field."""
    rng = random.Random(0)

    def names():
        return [" ".join("".join(rng.choices(ascii_lowercase, k=124)) for _ in range(8)) for _ in range(16)]

    for number in range(count):
        yield Upsert(str(number), {name: names() for name in PERSON} | {"born": PERSON["born"]}, "hard")


FIXED = {"match": {"learn_again": False}}  # or the time would be that of learning
SHAPES = {
    "One surname on 92% of the records": (common, 100_000),
    "Copies of one record": (copies, 50_000),
    "One entity of differing records": (variants, 5_000),
    "A chain": (chain, 50_000),
    "Updates of one record": (updates, 100_000),
    "Sixteen long names in each field": (long_lists, 50),
}


def loaded(config, changes):
    """The microseconds for each change, and the size of the last one's entity."""
    with TemporaryDirectory() as state, Resolver(config, state) as resolver:
        resolver.load(invented_people(ORDINARY, seed=1))
        began = time.perf_counter()
        resolver.load(changes)
        return (time.perf_counter() - began) / len(changes) * 1e6, resolver.entity_of(
            f"hard:{changes[-1].id}"
        ).size


def report():
    """Each shape follows some ordinary people, under their model; the common surname has its own."""
    ordinary, rows = learn(invented_people(ORDINARY, seed=1), FIXED).config, []
    for name, (shape, count) in SHAPES.items():
        config = learn(shape(count // 10), FIXED).config if shape is common else ordinary
        (small, _), (large, size) = (loaded(config, list(shape(n))) for n in (count // 10, count))
        rows.append(
            [name, f"{count:,}", f"{small:,.0f}", f"{large:,.0f}", f"{large / small:.2f}", f"{size:,}"]
        )
    return table(
        ["Shape", "Changes", "µs each, for a tenth", "For all", "Ratio", "The last one's entity"], rows
    )
