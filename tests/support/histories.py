"""Seeded histories over a small alphabet, so that chains, bridges, copies and vetoes are common."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import networkx
from msgspec.structs import replace

from onefold import Delete, Judge, Upsert, learn, load_config
from onefold.clustering.evaluation.people import people
from onefold.clustering.records.decisions import id_of
from onefold.clustering.storage.tables import Tables

TANGLE = Path(__file__).with_name("tangle.toml")
# The first two match each other, and each matches a group of its own.
CLIQUES = ("aaaaaa", "aaaabb", "baaaaa", "caaaaa", "acaaaa", "aaabbb", "caabbb", "acabbb", "aacbbb")


def tangle(*overrides):
    return load_config(TANGLE, overrides)


def history(seed, length=100, records=30, letters="abc", sources=("main",)):
    rng = random.Random(seed)
    live = {}
    for _ in range(length):
        name = (rng.choice(sources), str(rng.randrange(records)))
        if rng.random() < 0.2:
            live.pop(name, None)
            yield Delete(name[1], name[0])
            continue
        if live and rng.random() < 0.7:
            fields = dict(live[name if name in live and rng.random() < 0.5 else rng.choice(sorted(live))])
            for _ in range(rng.choice((0, 1, 1, 2))):
                at = rng.randrange(6)
                fields["name"] = fields["name"][:at] + rng.choice(letters) + fields["name"][at + 1 :]
        else:
            fields = {"name": "".join(rng.choices(letters, k=6)), "place": rng.choice(("pq", "pr", "qr", ""))}
        if rng.random() < 0.2:
            fields["sex"] = rng.choice(("f", "m", ""))
        live[name] = fields
        yield Upsert(name[1], fields, name[0])


@cache
def learned(*overrides):
    """What a user gets: a model learned from invented people. No block of `people_history` overflows it."""
    rows = [Upsert(id, fields) for id, fields, _ in people(600, seed=3)]
    return load_config(
        learn(rows).config if not overrides else learned(),
        ["blocking.limit=1000", "match.learn_again=false", *overrides],
    )


def people_history(seed, length=150):
    """Invented people, some rewritten with another's values, so that entities are bridged and split."""
    rng, rows = random.Random(seed), [fields for _, fields, _ in people(60, seed=seed)]
    for _ in range(length):
        id, fields = str(rng.randrange(70)), dict(rng.choice(rows))
        if rng.random() < 0.4:
            donor = rng.choice(rows)
            fields |= {name: donor[name] for name in rng.sample(sorted(donor), rng.randrange(1, len(donor)))}
        yield Delete(id) if rng.random() < 0.2 else Upsert(id, fields)


def judged_history(seed, length=120, records=20, sources=("main",), share=0.3, **options):
    """Changes with judgements among them, and the places of those that contradict earlier ones."""
    rng, stated = random.Random(seed), {}
    changes, rejected = [], []
    for change in history(seed, length, records, sources=sources, **options):
        changes.append(change)
        if rng.random() < share:
            names = [f"{rng.choice(sources)}:{id}" for id in rng.sample(range(records), 2)]
            judge = Judge(tuple(sorted(names)), rng.choice(("same", "different", "different")))
            if stated and rng.random() < 0.35:
                judge = Judge(rng.choice(sorted(stated)), "clear")
                del stated[judge.records]
            elif implied(stated).get(judge.records, judge.verdict) == judge.verdict:
                stated[judge.records] = judge.verdict
            else:
                rejected.append(len(changes))
            changes.append(judge)
    return changes, rejected


def implied(stated):
    """The verdict on each pair that follows from some judgements."""
    same = networkx.Graph(pair for pair, verdict in stated.items() if verdict == "same")
    same.add_nodes_from(record for pair in stated for record in pair)
    bond = {record: group for group in networkx.connected_components(same) for record in group}
    return {
        (min(x, y), max(x, y)): verdict
        for (a, b), verdict in stated.items()
        for x in bond[a]
        for y in bond[b]
        if x != y
    }


def survivors(changes):
    live = {}
    for change in changes:
        if isinstance(change, Upsert):
            live[f"{change.source}:{change.id}"] = change.fields
        elif isinstance(change, Delete):
            live.pop(f"{change.source}:{change.id}", None)
    return live


def with_claims(changes, seed):
    """Most upserts bring one of a few ids."""
    rng = random.Random(seed)
    return [
        replace(change, entity=f"+{rng.randrange(25)}")
        if isinstance(change, Upsert) and rng.random() < 0.6
        else change
        for change in changes
    ]


def decided_history(seed, length, records=12):
    """Changes, and decisions of each kind. Some replace or clear earlier ones, and some contradict them."""
    rng, made = random.Random(seed), []
    for number, change in enumerate(history(seed, length, records)):
        yield change
        old = rng.choice(made[-6:]) if made and rng.random() < 0.6 else None
        names = (
            list(old.records)
            if old
            else [str(n) for n in rng.sample(range(records), rng.choice((2, 2, 3, 4)))]
        )
        verdicts = [
            "join",
            "take-out",
            *["same", "different"] * (len(names) == 2),
            *["clear"] * 4 * bool(old),
        ]
        time = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
        judge = Judge(
            rng.sample(names, len(names)), rng.choice(verdicts), time, None, old and id_of(old)
        ).checked()
        made += [judge] * (judge.verdict != "clear")
        yield judge


def overflowing(resolver):
    """How many of each rule's blocks are divided, as the metrics read it."""
    return dict(resolver.engine.store.table(Tables.OVERFLOWING, str, int).scan())
