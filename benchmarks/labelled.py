"""Labelled sets: the public ones from the folder in ONEFOLD_DATA, and the invented ones.

A name may be followed by shapes, as in `payroll:rare+cluttered`.
"""

import csv
import os
import sys
from pathlib import Path

from benchmarks import invented
from benchmarks.shapes import reshaped
from onefold import Resolver, Upsert, learn, measure
from onefold.clustering.config.save import config_toml, model_json
from onefold.clustering.evaluation.people import people
from onefold.stream.files.inputs import Inputs

# The least pairwise F1, on public sets in which most records have duplicates,
BENCHMARKS = {
    "febrl3": 0.995, "febrl4": 0.995, "fake_1000": 0.95, "historical_50k": 0.93, "restaurant": 0.94,
    "chicago_ece": 0.89, "cora": 0.88, "dblpm4": 0.94, "dblp_acm": 0.98, "abt_buy": 0.88,
    "musicbrainz_20k": 0.96, "affiliations": 0.68,
}  # fmt: skip
# and on tables with few duplicates and many relatives.
TABLES = {
    "crm": 0.96, "customers_3src": 0.95, "suppliers": 0.93, "households": 0.96, "payroll": 0.96,
    "rldata500": 0.93, "flats": 0.93, "product_variants": 0.88, "payroll:rare": 0.90,
    "historical_50k:rare": 0.80, "historical_50k:rare+cluttered": 0.78, "fake_1000:rare+cluttered": 0.85,
    "restaurant:rare+cluttered": 0.90, "chicago_ece:rare": 0.60, "dblp_acm:rare": 0.85,
}  # fmt: skip
# The greatest share of the records that may be merged away, in lists with no duplicates.
LISTS = {
    "titanic": 0.005, "store_openings": 0.002, "transactions": 0.02, "crm:distinct": 0.003,
    "households:distinct": 0.002, "dblp_acm:distinct": 0.01, "abt_buy:distinct": 0.02,
}  # fmt: skip
CLEAN = {"febrl4", "dblp_acm", "abt_buy", "musicbrainz_20k"}


def folder(name):
    if not os.environ.get("ONEFOLD_DATA"):
        print("skipped: set ONEFOLD_DATA to the folder of labelled sets", file=sys.stderr)
        sys.exit(0)
    return Path(os.environ["ONEFOLD_DATA"], name)


def load(name, seed=0):
    """A set's records as upserts, and each record's true entity."""
    name, _, shapes = name.partition(":")
    if name in invented.NAMES:
        rows, entity_of = invented.table(name)
        upserts = [Upsert(row["id"], {c: value for c, value in row.items() if c != "id"}) for row in rows]
    else:
        upserts = list(Inputs([folder(name) / "records.csv"]))
        with (folder(name) / "truth.csv").open(encoding="utf-8", newline="") as file:
            entity_of = {row["id"]: row["entity"] for row in csv.DictReader(file)}
    upserts = reshaped(upserts, entity_of, shapes, seed)
    return upserts, {f"{upsert.source}:{upsert.id}": entity_of[upsert.id] for upsert in upserts}


def learned_for(name, changes):
    """With no hint but, where that is so, that the sources are clean."""
    base, _, shapes = name.partition(":")
    is_clean = "linked" in shapes or (base in CLEAN and "mixed" not in shapes)
    return learn(changes, {"match": {"clean_sources": is_clean}}).config


def resolved(upserts, config):
    with Resolver(config) as resolver:
        resolver.load(upserts)
        return dict(resolver.memberships())


def is_list(truth):
    return len(set(truth.values())) == len(truth)


def figure(found, truth):
    """Pairwise F1, or for a list the share of its records that was merged away."""
    return 1 - len(set(found.values())) / len(found) if is_list(truth) else measure(found, truth).f1


def saved(learned, folder):
    """The path of a learned configuration, for a worker."""
    (folder / "model.json").write_text(model_json(learned.config))
    (folder / "config.toml").write_text(config_toml(learned.config, "model.json", learned.columns))
    return folder / "config.toml"


def table(header, rows):
    lines = (
        " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        for row in (header, ["---"] * len(header), *rows)
    )
    return "".join(f"| {line} |\n" for line in lines)


def print_table(header, rows):
    print(table(header, rows), flush=True)


def invented_people(count, seed):
    return (Upsert(id, fields) for id, fields, _ in people(count, seed))
