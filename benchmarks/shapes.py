"""Gives a labelled set the shapes that users' tables have."""

import random
from collections import defaultdict
from datetime import datetime, timedelta

from onefold import Upsert

DOUBLED = 0.05
STAFF = ["Ines Carvalho", "Piet Hoekstra", "Yuki Mori", "Grace Adeyemi", "Lars Holm"]
REMARKS = ["", "", "", "Moved over from the legacy database", "Prefers to be reached by post"]


def _entities(upserts, entity_of, rng):
    """Each entity's records, shuffled."""
    entities = defaultdict(list)
    for upsert in rng.sample(upserts, len(upserts)):
        entities[entity_of[upsert.id]].append(upsert)
    return list(entities.values())


def distinct(upserts, entity_of, rng):
    return [records[0] for records in _entities(upserts, entity_of, rng)]


def rare(upserts, entity_of, rng):
    """One entity in twenty has a second record."""
    entities = _entities(upserts, entity_of, rng)
    seconds = [records[1] for records in entities if len(records) > 1]
    kept = [records[0] for records in entities]
    kept += rng.sample(seconds, min(len(seconds), round(DOUBLED * len(entities))))
    return rng.sample(kept, len(kept))


def linked(upserts, entity_of, rng):
    """Two clean sources with the same entities."""
    pairs = [records[:2] for records in _entities(upserts, entity_of, rng) if len(records) > 1]
    return [Upsert(u.id, u.fields, source) for pair in pairs for u, source in zip(pair, "ab", strict=True)]


def mixed(upserts, entity_of, rng):
    """As it is, but with no word that its sources are clean."""
    return upserts


def nameless(upserts, entity_of, rng):
    return [Upsert(u.id, {f"c{n}": v for n, v in enumerate(u.fields.values())}, u.source) for u in upserts]


def named(upserts, entity_of, rng):
    """The distinct values of its first column."""
    first = next(iter(upserts[0].fields))
    return list({u.fields[first]: Upsert(u.id, {first: u.fields[first]}) for u in upserts}.values())


def cluttered(upserts, entity_of, rng):
    """With bookkeeping columns, some of which are the same for all the rows of an import."""
    imports = [
        (
            datetime(2018, 1, 1) + timedelta(seconds=rng.randrange(2 * 10**8)),
            rng.choice(STAFF),
            rng.choice(REMARKS),
        )
        for _ in range(1 + len(upserts) // 8)
    ]

    def bookkeeping():
        created, owner, notes = rng.choice(imports)
        return {
            "created_at": str(created),
            "updated_at": (created + timedelta(days=max(0, rng.randrange(-600, 400)))).isoformat(),
            "owner": owner,
            "status": rng.choices(["open", "dormant", "lead"], [3, 1, 1])[0],
            "balance": f"{max(0, rng.gauss(0, 300)):.2f}",
            "notes": notes,
            "etag": rng.randbytes(6).hex(),
        }

    return [Upsert(u.id, u.fields | bookkeeping(), u.source) for u in upserts]


SHAPES = {shape.__name__: shape for shape in (distinct, rare, linked, mixed, nameless, named, cluttered)}


def reshaped(upserts, entity_of, shapes, seed):
    rng = random.Random(seed)
    for shape in filter(None, shapes.split("+")):
        upserts = SHAPES[shape](upserts, entity_of, rng)
    return upserts
