"""The seeded source of every random choice in a table."""

import random
from datetime import date, datetime, timedelta

from faker import Faker

TODAY = date(2025, 6, 30)


class Dice(random.Random):
    """One table's random numbers, its Faker, and the values it has used that must not repeat."""

    def __init__(self, seed, locale):
        super().__init__(seed)
        self.faker = Faker(locale)
        self.faker.seed_instance(self.getrandbits(32))
        self.used = set()

    def chance(self, probability):
        return self.random() < probability

    def maybe(self, value, probability):
        """The value or a blank. The probability may be a bool, which still takes a draw."""
        return value if self.chance(probability) else ""

    def weighted(self, weights):
        """One key of a dict from choices to their weights."""
        return self.choices(list(weights), list(weights.values()))[0]

    def digits(self, count):
        return "".join(self.choice("0123456789") for _ in range(count))

    def letters(self, count):
        return "".join(self.choice("ABCDEFGHJKLMNPRSTVWXYZ") for _ in range(count))

    def day_since(self, start, until=TODAY):
        return start + timedelta(self.randint(0, max(0, (until - start).days)))

    def time_on(self, day):
        """A moment in that day's office hours."""
        hour, minute, second = self.randint(7, 19), self.randint(0, 59), self.randint(0, 59)
        return datetime(day.year, day.month, day.day, hour, minute, second)

    def entries(self, duplicate_rate):
        """One flag for each row of an entity: False for its first entry, then True for each duplicate."""
        duplicates = self.weighted({1: 82, 2: 14, 3: 4}) if self.chance(duplicate_rate) else 0
        return [False] + [True] * duplicates

    def claim(self, *key):
        """True the first time that a key is claimed."""
        if key in self.used:
            return False
        self.used.add(key)
        return True

    def unique(self, kind, make):
        """A result of `make()` that is new among the values of this kind."""
        for _ in range(10000):
            value = make()
            if self.claim(kind, value):
                return value
        raise RuntimeError(f"ran out of unique values for {kind}")
