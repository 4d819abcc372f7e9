"""Sets the audit's estimates beside the truth, and a store that began with little beside one that saw all.

python -m benchmarks.audit
"""

from benchmarks import invented
from benchmarks.labelled import TABLES, learned_for, load, print_table, resolved
from onefold import Resolver, Upsert, learn, measure

GROWING = ("fake_1000", "crm", "suppliers", "customers_3src", "restaurant", "households")


def on_a_table(name):
    upserts, truth = load(name)
    return estimates(name, upserts, truth, learned_for(name, upserts))


def on_an_invented_table(name):
    rows, truth = invented.table(name)
    upserts = [Upsert(row.pop("id"), row) for row in rows]
    return estimates(
        name, upserts, {f"main:{id}": label for id, label in truth.items()}, learn(upserts).config
    )


def estimates(name, upserts, truth, config):
    with Resolver(config) as resolver:
        resolver.load(upserts)
        true, estimated = measure(dict(resolver.memberships()), truth), resolver.audit().estimated
    return [name, true.precision, estimated.precision, true.recall, estimated.recall]


def growth(name):
    upserts, truth = load(name)
    configs = (learned_for(name, upserts), learned_for(name, upserts[:30]), {})
    return [name, f"{len(upserts):,}", *(measure(resolved(upserts, config), truth).f1 for config in configs)]


if __name__ == "__main__":
    for rows in (map(on_a_table, TABLES), map(on_an_invented_table, invented.NAMES)):
        print_table(["Set", "Precision", "Estimated", "Recall", "Estimated"], list(rows))
    print_table(
        ["Set", "Records", "Learned from all", "Begun on 30", "Begun empty"], list(map(growth, GROWING))
    )
