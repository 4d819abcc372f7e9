"""The outlets that a card processor serves. Those of a chain have one name and one tax id."""

from benchmarks.invented.addresses import CITIES, new_phone, new_street, written_phone, written_street
from benchmarks.invented.typos import typo

TRADES = ("Bakery", "Pharmacy", "Hardware", "Coffee", "Laundry", "Books", "Florist", "Grill", "Optical")
BUSINESSES = 700


def entities(dice):
    for _ in range(BUSINESSES):
        name = dice.unique("name", lambda: f"{dice.faker.last_name()} {dice.choice(TRADES)}")
        tax_id, home = f"{dice.digits(2)}-{dice.digits(7)}", dice.choice(CITIES)
        for _ in range(dice.weighted({1: 70, 2: 12, 4: 10, 9: 8})):
            city = home if dice.chance(0.7) else dice.choice(CITIES)
            street, phone = new_street(dice, 0), new_phone(dice, city.area_code)
            zip_code = f"{city.zip_prefix}{dice.randint(1, 20):02}"
            yield [
                {
                    "outlet_name": typo(dice, name, 0.2 if duplicate else 0),
                    "street": written_street(dice, typo(dice, street, 0.1 if duplicate else 0)),
                    "city": city.name,
                    "zip": dice.maybe(zip_code, 0.9),
                    "phone": dice.maybe(written_phone(dice, phone), 0.6),
                    "tax_id": dice.maybe(tax_id, 0.7),
                    "status": dice.weighted({"live": 90, "paused": 10}),
                }
                for duplicate in dice.entries(0.08)
            ]
