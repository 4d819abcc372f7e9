"""Sets the audit's estimates beside the truth, and a store that began with little beside one that saw all.

python -m benchmarks.audit
"""

from benchmarks.labelled import TABLES, learned_for, load, print_table, resolved
from onefold import Resolver, measure

GROWING = ("fake_1000", "crm", "suppliers", "customers_3src", "restaurant", "households")


def estimates(name):
    upserts, truth = load(name)
    with Resolver(learned_for(name, upserts)) as resolver:
        resolver.load(upserts)
        true, estimated = measure(dict(resolver.memberships()), truth), resolver.audit().estimated
    return [name, true.precision, estimated.precision, true.recall, estimated.recall]


def growth(name):
    upserts, truth = load(name)
    configs = (learned_for(name, upserts), learned_for(name, upserts[:30]), {})
    return [name, f"{len(upserts):,}", *(measure(resolved(upserts, config), truth).f1 for config in configs)]


if __name__ == "__main__":
    print_table(["Set", "Precision", "Estimated", "Recall", "Estimated"], list(map(estimates, TABLES)))
    print_table(
        ["Set", "Records", "Learned from all", "Begun on 30", "Begun empty"], list(map(growth, GROWING))
    )
