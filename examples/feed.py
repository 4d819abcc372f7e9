"""Sends a steady flow of invented people to the service, with some edits and deletes, for an hour."""

import os
import random
import time
from itertools import islice

from onefold import Client, Delete, Upsert
from onefold.clustering.evaluation.people import people

RATE = 50  # inserts a second
SECONDS = 3_600
CROWD = 500  # a person's records all come within so many, so that merges show at once

rows = (
    Upsert(f"{crowd}-{id}", fields)
    for crowd in range(1, RATE * SECONDS // CROWD + 1)
    for id, fields, _ in people(CROWD, seed=crowd)
)
rng, sent = random.Random(0), []
with Client(os.environ.get("ONEFOLD_BROKERS", "127.0.0.1:9092")) as client:
    while batch := list(islice(rows, RATE)):
        sent += batch
        edits = [Upsert(old.id, old.fields | {"phone": ""}) for old in rng.sample(sent, RATE // 10)]
        client.send([*batch, *edits, *(Delete(old.id) for old in rng.sample(sent, RATE // 10))])
        time.sleep(1)
