"""First names and birth dates: what tells apart people who share a surname and a home."""

from datetime import timedelta

from benchmarks.invented.names import NICKNAMES, slug
from benchmarks.invented.randomness import TODAY


class FirstNames:
    """The first names in one household. None is a short form or a near spelling of another."""

    def __init__(self):
        self.beginnings = set()

    def new(self, make, *arguments):
        """A result of `make(*arguments)` that is unlike the names so far."""
        while True:
            name = make(*arguments)
            beginnings = {slug(name)[:3], slug(NICKNAMES.get(name, name))[:3]}
            if not beginnings & self.beginnings:
                self.beginnings |= beginnings
                return name


def birth_date(dice, youngest, oldest):
    """The birth date of someone between two ages, in years."""
    return TODAY - timedelta(dice.randint(int(youngest * 365.25), int(oldest * 365.25)))
