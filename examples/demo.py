"""Resolves the example customers, then shows a merge, a lookup and a split."""

import csv
from pathlib import Path

from onefold import Resolver, Upsert, load_config

HERE = Path(__file__).parent
records = {}


def show(resolver, *names):
    for entity in {entity.id: entity for entity in map(resolver.entity_of, names)}.values():
        print(f"  {entity.id}")
        for member in entity.members:
            print(f"    {member:9} {' | '.join(filter(None, records[member].values()))}")


with Resolver(load_config(HERE / "customers.toml")) as resolver:
    with (HERE / "customers.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            source, id = row.pop("source"), row.pop("id")
            records[f"{source}:{id}"] = row
            resolver.apply([Upsert(id, row, source)])
    print(f"{resolver.record_count} records are {resolver.entity_count} entities. One of them:")
    show(resolver, "crm:1")

    print("\nThese two share only a name, so they are apart:")
    show(resolver, "crm:3", "shop:103")

    print("\nMERGE. A new record has the birth date of one and the phone of the other:")
    records["help:900"] = {"name": "Priya Raman", "born": "1978-01-30", "phone": "0151 496 0645"}
    (outcome,) = resolver.upsert("help:900", records["help:900"])
    show(resolver, "crm:3", "shop:103")

    ((retired, _),) = outcome.merged
    print(f"\nLOOKUP. The id {retired} was merged away, and now leads to {resolver.entity(retired).id}.")

    print("\nSPLIT. The new record is deleted. Each part has its own id again:")
    resolver.delete("help:900")
    show(resolver, "crm:3", "shop:103")
