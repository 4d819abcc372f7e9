"""Seeded histories over a small alphabet, so that chains, bridges, copies and vetoes are common."""

import random
from pathlib import Path

from onefold import Delete, Upsert, load_config

TANGLE = Path(__file__).with_name("tangle.toml")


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


def survivors(changes):
    live = {}
    for change in changes:
        if isinstance(change, Upsert):
            live[f"{change.source}:{change.id}"] = change.fields
        elif isinstance(change, Delete):
            live.pop(f"{change.source}:{change.id}", None)
    return live
