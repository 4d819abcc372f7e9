"""A person's true details, as a pure function of the seed and the person's number."""

import re
import unicodedata
from datetime import date
from functools import lru_cache

from onefold.clustering.evaluation.people.dice import Dice, keyed_dice
from onefold.clustering.evaluation.people.names import CULTURES
from onefold.clustering.evaluation.people.places import draw_home, draw_mobile

_NEIGHBOURS = 4  # people are numbered in runs of this length, and may live with the first of their run
_LIVES_WITH_FIRST = 0.04
_EARLIEST = date(1935, 1, 1).toordinal()
_HALF_SPAN = 36 * 365
_DOMAINS = ("example.com",) * 4 + ("example.org", "example.net", "mail.example", "post.example")
_MAILBOXES = (
    "{given}.{surname}{number}",
    "{given}{surname}{number}",
    "{given}.{surname}{year}",
    "{given}_{surname}{year}",
    "{given[0]}{surname}{number}",
    "{surname}.{given}{number}",
    "{given}.{surname}",
)
_UNDECOMPOSED = str.maketrans({"ł": "l", "Ł": "L", "ø": "o", "ß": "ss"})
_NOT_LETTERS = re.compile(r"[^a-z]")


def person(seed: int, number: int) -> dict[str, str]:
    dice = keyed_dice(f"{seed} person {number}")
    head = number - number % _NEIGHBOURS if dice.random() < _LIVES_WITH_FIRST else number
    household = keyed_dice(f"{seed} household {head}")
    culture = household.pick(CULTURES)
    surname, home = culture.surnames.draw(household), draw_home(household)
    if dice.random() < 0.1:
        culture = dice.pick(CULTURES)
    sex = dice.pick("FM")
    given_name = (culture.women if sex == "F" else culture.men).draw(dice)
    born = date.fromordinal(_EARLIEST + dice.below(_HALF_SPAN) + dice.below(_HALF_SPAN)).isoformat()
    return {
        "given_name": given_name,
        "surname": surname,
        "born": born,
        "sex": sex,
        "email": draw_email(dice, given_name, surname, born),
        "phone": home.landline if household.random() < 0.6 and dice.random() < 0.75 else draw_mobile(dice),
        "address": home.address,
        "city": home.city,
        "postcode": home.postcode,
    }


def draw_email(dice: Dice, given_name: str, surname: str, born: str) -> str:
    """An address at a reserved domain. Namesakes now and then draw the same one."""
    mailbox = dice.pick(_MAILBOXES).format(
        given=_letters(given_name), surname=_letters(surname), year=born[2:4], number=dice.below(1000)
    )
    return f"{mailbox}@{dice.pick(_DOMAINS)}"


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text.translate(_UNDECOMPOSED)).encode("ascii", "ignore").decode()


@lru_cache(maxsize=4096)
def _letters(name: str) -> str:
    return _NOT_LETTERS.sub("", unaccented(name).lower())
