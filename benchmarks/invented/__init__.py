"""Thirteen labelled tables, invented by a model-written generator. The labels are the generator's.

Each table has a module of the same name. Its `entities(dice)` yields one list of rows for each
person or thing: a first entry, then any duplicates of it. `table` shuffles those rows and numbers them.

The tables are seeded, so they are the same on every run with Faker 40.83.0. Adding, dropping or moving
a random draw changes the rest of that table, even if the value drawn is never used.
"""

from benchmarks.invented import (
    apparel,
    b2b_contacts,
    books,
    branches,
    donors,
    hotels,
    invoices,
    patients,
    policyholders,
    students,
    vehicles,
    vereinsmitglieder,
    wines,
)
from benchmarks.invented.randomness import Dice

SEED = 7319
# Each table's generator, and the locale of the names that it takes from Faker.
GENERATORS = {
    "patients": (patients.entities, "en_US"),
    "vehicles": (vehicles.entities, "en_US"),
    "books": (books.entities, "en_US"),
    "b2b_contacts": (b2b_contacts.entities, "en_US"),
    "apparel": (apparel.entities, "en_US"),
    "hotels": (hotels.entities, "en_US"),
    "vereinsmitglieder": (vereinsmitglieder.entities, "de_DE"),
    "students": (students.entities, "en_US"),
    "invoices": (invoices.entities, "en_US"),
    "donors": (donors.entities, "en_GB"),
    "policyholders": (policyholders.entities, "en_AU"),
    "wines": (wines.entities, "fr_FR"),
    "branches": (branches.entities, "en_US"),
}
NAMES = tuple(GENERATORS)


def table(name):
    """A table's rows, as dicts of strings that start with "id", and the true entity of each id."""
    generate, locale = GENERATORS[name]
    dice = Dice(f"{SEED}/{name}", locale)
    entities = list(generate(dice))
    dice.shuffle(entities)
    labelled = [(f"E{number:05}", row) for number, entity in enumerate(entities, 1) for row in entity]
    dice.shuffle(labelled)

    # Ids are given after the shuffle, so they say nothing about the labels.
    rows, truth = [], {}
    row_id = dice.randint(1000, 90000)
    for label, row in labelled:
        row_id += dice.weighted({1: 85, 2: 10, 5: 5})
        rows.append({"id": str(row_id)} | {column: str(cell) for column, cell in row.items()})
        truth[str(row_id)] = label
    return rows, truth
