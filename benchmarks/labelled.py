"""The public labelled sets, from the folder in ONEFOLD_DATA."""

import csv
import os
import sys
from pathlib import Path

from clustering.config.save import config_toml, model_json
from stream.formats.files import Inputs

# Pairwise F1.
TARGETS = {
    "febrl3": 0.995, "febrl4": 0.995, "fake_1000": 0.93, "historical_50k": 0.92, "restaurant": 0.92,
    "chicago_ece": 0.89, "cora": 0.865, "dblpm4": 0.95, "dblp_acm": 0.98, "abt_buy": 0.88,
    "musicbrainz_20k": 0.96, "affiliations": 0.65,
}  # fmt: skip
CLEAN = {"febrl4", "dblp_acm", "abt_buy", "musicbrainz_20k"}


def folder(name):
    if not os.environ.get("ONEFOLD_DATA"):
        print("skipped: set ONEFOLD_DATA to the folder of labelled sets", file=sys.stderr)
        sys.exit(0)
    return Path(os.environ["ONEFOLD_DATA"], name)


def load(name):
    """A set's records as upserts, and each record's true entity."""
    upserts = list(Inputs([folder(name) / "records.csv"]))
    with (folder(name) / "truth.csv").open(encoding="utf-8", newline="") as file:
        entity_of = {row["id"]: row["entity"] for row in csv.DictReader(file)}
    return upserts, {f"{upsert.source}:{upsert.id}": entity_of[upsert.id] for upsert in upserts}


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
