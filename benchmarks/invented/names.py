"""People's names, and how they change when they are entered again."""

import re
import unicodedata

from benchmarks.invented.typos import typo

NICKNAME_PAIRS = """
    William:Bill Robert:Bob Richard:Rick James:Jim Michael:Mike Thomas:Tom Christopher:Chris Matthew:Matt
    Daniel:Dan Joseph:Joe Anthony:Tony David:Dave Steven:Steve Stephen:Steve Andrew:Andy Timothy:Tim
    Kenneth:Ken Nicholas:Nick Benjamin:Ben Jonathan:Jon Gregory:Greg Jeffrey:Jeff Joshua:Josh Samuel:Sam
    Alexander:Alex Zachary:Zach Edward:Ed Charles:Charlie Elizabeth:Liz Jennifer:Jen Katherine:Kate
    Margaret:Maggie Patricia:Pat Susan:Sue Deborah:Debbie Rebecca:Becky Kimberly:Kim Jessica:Jess
    Victoria:Vicky Pamela:Pam Cynthia:Cindy Barbara:Barb Stephanie:Steph Amanda:Mandy Abigail:Abby
    Jacob:Jake Madison:Maddie Isabella:Bella Peter:Pete
"""
NICKNAMES = dict(pair.split(":") for pair in NICKNAME_PAIRS.split())
CHILD_NAMES = {
    "M": """Liam Noah Oliver James Elijah Mateo Theodore Henry Lucas William Benjamin Levi Sebastian Jack Ezra
        Michael Daniel Leo Owen Samuel Hudson Alexander Asher Luca Ethan John David Jackson Joseph Mason Luke
        Matthew Julian Dylan Elias Jacob Gabriel Logan Aiden Thomas Isaac Miles Santiago Anthony Wyatt Carter
        Jayden Caleb Cooper Christopher Joshua José Andrés Arjun Omar Malik Kai Zachary Nicholas Xavier""",
    "F": """Olivia Emma Charlotte Amelia Sophia Mia Isabella Ava Evelyn Luna Harper Camila Eleanor Elizabeth
        Violet Scarlett Emily Hazel Lily Gianna Aurora Penelope Aria Nora Chloe Ellie Mila Avery Layla Abigail
        Isla Nova Madison Zoe Ivy Grace Lucy Willow Riley Naomi Victoria Stella Elena Hannah Valentina Maya
        Delilah Leah Natalie Lucía Priya Aaliyah Fatima Mei Ximena Katherine Sadie Ruby Claire Audrey""",
}
# Mixed in with Faker's, for their accents, apostrophes, spaces and range of origins.
EXTRA_SURNAMES = (
    "O'Brien", "O'Connor", "Nguyen", "Patel", "Kowalski", "Okafor", "Haddad", "Muñoz", "Peña", "De La Cruz",
    "Van Dyke", "Chen", "Singh", "Yamamoto", "Petrov", "Abdi", "Rosenberg", "Lindqvist", "D'Angelo", "Tran",
    "Park", "Ramírez", "Schaefer", "St. Clair", "Mehta", "Novak",
)  # fmt: skip


def adult_name(dice, sex):
    return dice.faker.first_name_male() if sex == "M" else dice.faker.first_name_female()


def child_name(dice, sex):
    return dice.choice(CHILD_NAMES[sex].split())


def surname(dice):
    return dice.choice(EXTRA_SURNAMES) if dice.chance(0.07) else dice.faker.last_name()


def full_name(dice):
    return f"{dice.faker.first_name()} {surname(dice)}"


def vary_name(dice, first, last):
    """The name on a duplicate: perhaps a nickname or a typo, and often without accents or punctuation."""
    roll = dice.random()
    if roll < 0.3 and first in NICKNAMES:
        first = NICKNAMES[first]
    elif roll < 0.14:
        first = typo(dice, first)
    elif 0.3 <= roll < 0.48:
        last = typo(dice, last)
    if dice.chance(0.6):
        first, last = unaccented(first), unaccented(last).replace("'", "").replace("-", " ")
    return first, last


def unaccented(text):
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def slug(text, separator=""):
    """The text as it would appear in an email or web address."""
    return re.sub(r"[^a-z0-9]+", separator, unaccented(text).lower().replace("'", "")).strip(separator)
