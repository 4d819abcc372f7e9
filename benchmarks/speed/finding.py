"""How often and how fast each kind of text finds a person, and what keeping the index costs a load."""

import time
from collections import Counter, defaultdict
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from benchmarks.labelled import table
from benchmarks.speed.clock import timed
from benchmarks.speed.scale import size_of
from benchmarks.speed.service import spread
from onefold import Resolver, Upsert, learn
from onefold.clustering.evaluation.people import people
from onefold.clustering.evaluation.people.person import person

PEOPLE, ASKED, BATCH, TURN = 1_000_000, 200, 1_000, 20_000


def slipped(text, rng, end=None):
    """With one of its first so many characters left out, replaced, exchanged or preceded by another."""
    at, letter = rng.randrange((end or len(text)) - 1), rng.choice(ascii_lowercase)
    before, here, after = text[:at], text[at], text[at + 1 :]
    return before + rng.choice([after, letter + after, after[0] + here + after[1:], letter + here + after])


# From a record's fields, its name and its entity's id.
KINDS = {
    "The surname with a slip": lambda f, rng, **_: slipped(f["surname"], rng),
    "The surname less its last two letters": lambda f, **_: f["surname"][:-2],
    "The whole name": lambda f, **_: f"{f['given_name']} {f['surname']}",
    "The whole name with a slip": lambda f, rng, **_: f"{f['given_name']} {slipped(f['surname'], rng)}",
    "The address and town": lambda f, **_: f"{f['address']}, {f['city']}",
    "The email with a slip": lambda f, rng, **_: slipped(f["email"], rng, f["email"].index("@")),
    "The email's mailbox less its first two characters": lambda f, **_: f["email"].partition("@")[0][2:],
    "The phone, written another way": lambda f, **_: "+44" + f["phone"].replace(" ", "")[1:],
    "The record's name": lambda record, **_: record,
    "The entity's id": lambda entity, **_: entity,
}


def rarely_named(rows, count):
    """Records of the people whose surnames fewest others have, with the person's true details.

    A record counts only if it has those details, since nothing can be found by a value that it lacks.
    """
    true = {owner: person(0, int(owner[1:])) for owner in {owner for _, _, owner in rows}}
    bearers, by_rarity = Counter(fields["surname"] for fields in true.values()), defaultdict(list)
    for id, fields, owner in rows:
        if bearers[true[owner]["surname"]] < 50 and len(true[owner]["surname"]) > 5:
            kept = ("given_name", "surname", "email", "address", "city")
            if all(fields[key].lower() == true[owner][key].lower() for key in kept) and _same_phone(
                fields, true[owner]
            ):
                by_rarity[bearers[true[owner]["surname"]]].append((f"main:{id}", true[owner]))
    chosen = [(bearing, *each) for bearing in sorted(by_rarity) for each in by_rarity[bearing]][:count]
    return [each[1:] for each in chosen], chosen[-1][0]


def _same_phone(*both):
    return len({"".join(filter(str.isdigit, fields["phone"]))[-10:] for fields in both}) == 1


def searched(resolver, wanted):
    rng = Random(0)
    for kind, text_for in KINDS.items():
        found, times = 0, []
        for record, fields in wanted:
            entity = resolver.entity_of(record).id
            text, began = text_for(f=fields, rng=rng, record=record, entity=entity), time.perf_counter()
            found += entity in [match.entity for match in resolver.find(text).matches[:3]]
            times.append(time.perf_counter() - began)
        yield [kind, f"{found / len(wanted):.1%}", spread(times)]


def loaded(indexed, plain, upserts):
    """The seconds that each took. They take turns, and each turn ends when the index has caught up."""
    plain.engine.store.derived("search").is_kept = False
    seconds = [0.0, 0.0]
    for start in range(0, len(upserts), TURN):
        for side, resolver in enumerate((indexed, plain)):
            batches = (
                upserts[at : at + BATCH] for at in range(start, min(start + TURN, len(upserts)), BATCH)
            )
            seconds[side] += sum(timed(resolver.apply, batch) for batch in batches)
            seconds[side] += timed(resolver.find, "-") if resolver is indexed else 0
    return seconds


def remade(resolver):
    """The index's MB, and the seconds that a search takes when it must first make the index again."""
    files = resolver.engine.store.derived("search")
    size = size_of(files.folder.iterdir())
    files.discard()
    return size, timed(resolver.find, "-")


def report():
    rows = list(people(PEOPLE, seed=0))
    (wanted, bearers), upserts = rarely_named(rows, ASKED), [Upsert(id, fields) for id, fields, _ in rows]
    config = learn(upserts).config
    with (
        TemporaryDirectory() as one,
        TemporaryDirectory() as other,
        Resolver(config, one) as indexed,
        Resolver(config, other) as plain,
    ):
        with_index, without = loaded(indexed, plain, upserts)
        found = table(["Given", "In the first three", "Median, p99"], list(searched(indexed, wanted)))
        size, remaking = remade(indexed)
    return (
        f"{found}\nThe most people with any one of these surnames is {bearers}. The load ran at "
        f"{PEOPLE / with_index:,.0f} records a second with the index and {PEOPLE / without:,.0f} without, "
        f"which is a cost of {1 - without / with_index:.0%}. The index takes {size:.0f} MB, and making it "
        f"again took {remaking:.0f} s."
    )
