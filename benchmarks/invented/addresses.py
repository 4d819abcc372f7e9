"""Street addresses, phone numbers and email addresses. Each is made once, then written in many ways."""

import re
from collections import namedtuple

from benchmarks.invented.names import slug

Town = namedtuple("Town", "name zip_code")
City = namedtuple("City", "name state zip_prefix area_code latitude longitude")

OHIO_TOWNS = (
    Town("Columbus", "43204"), Town("Columbus", "43214"), Town("Columbus", "43229"), Town("Dublin", "43017"),
    Town("Westerville", "43081"), Town("Hilliard", "43026"), Town("Grove City", "43123"),
    Town("Gahanna", "43230"), Town("Reynoldsburg", "43068"), Town("Powell", "43065"),
)  # fmt: skip
CITIES = (
    City("New York", "NY", "100", "212", 40.754, -73.984),
    City("Chicago", "IL", "606", "312", 41.881, -87.660),
    City("Houston", "TX", "770", "713", 29.760, -95.369),
    City("Phoenix", "AZ", "850", "602", 33.448, -112.074),
    City("Denver", "CO", "802", "303", 39.739, -104.990),
    City("Atlanta", "GA", "303", "404", 33.749, -84.388),
    City("Dallas", "TX", "752", "214", 32.777, -96.797),
    City("Nashville", "TN", "372", "615", 36.163, -86.781),
    City("Saint Louis", "MO", "631", "314", 38.627, -90.240),
    City("Orlando", "FL", "328", "407", 28.538, -81.379),
    City("Portland", "OR", "972", "503", 45.515, -122.678),
    City("Portland", "ME", "041", "207", 43.671, -70.285),
    City("Charlotte", "NC", "282", "704", 35.227, -80.843),
    City("Fort Worth", "TX", "761", "817", 32.755, -97.331),
    City("Minneapolis", "MN", "554", "612", 44.978, -93.265),
    City("Salt Lake City", "UT", "841", "801", 40.761, -111.891),
    City("San Antonio", "TX", "782", "210", 29.424, -98.494),
    City("Sacramento", "CA", "958", "916", 38.582, -121.494),
    City("Pittsburgh", "PA", "152", "412", 40.441, -79.996),
    City("Indianapolis", "IN", "462", "317", 39.768, -86.158),
)
ROAD_NAMES = """Maple Oak Cedar Walnut Chestnut Willow Park Lake Ridge Church Mill Spring Highland Sunset
    Franklin Washington Lincoln Jefferson Madison Jackson Meadow Forest River Prospect Union Market Harrison
    Summit Hickory Fairview Orchard Sycamore Lakeview Brookside Magnolia Laurel Grant Monroe Commerce Liberty
    Garden Hillcrest Windsor Kingston Victoria Albert Clifton Beech"""
ROAD_TYPES = ("Street", "Avenue", "Road", "Drive", "Lane", "Court", "Boulevard", "Parkway")
ABBREVIATIONS = {
    "Street": "St", "Avenue": "Ave", "Road": "Rd", "Drive": "Dr", "Lane": "Ln", "Court": "Ct",
    "Boulevard": "Blvd", "Parkway": "Pkwy", "North": "N", "South": "S", "East": "E", "West": "W",
    "Suite": "Ste", "Apartment": "Apt",
}  # fmt: skip
PHONE_LAYOUTS = {"({}) {}-{}": 50, "{}-{}-{}": 28, "{}{}{}": 10, "{}.{}.{}": 4, "+1 {} {} {}": 8}
EMAIL_HOSTS = ("gmail.com",) * 3 + ("yahoo.com", "outlook.com", "hotmail.com", "icloud.com", "aol.com")


def road_name(dice):
    return dice.choice(ROAD_NAMES.split())


def new_street(dice, apartment_rate=0.18):
    def building():
        number = dice.randint(10, dice.choice([400, 2500, 9000]))
        direction = dice.maybe(dice.choice(["North ", "South ", "East ", "West "]), 0.2)
        return f"{number} {direction}{road_name(dice)} {dice.choice(ROAD_TYPES)}"

    street = dice.unique("street", building)
    apartment = f" Apartment {dice.randint(1, 24)}{dice.choice(['', 'A', 'B'])}"
    return street + dice.maybe(apartment, apartment_rate)


def written_street(dice, street, abbreviation_rate=0.55):
    if dice.chance(abbreviation_rate):
        dot = dice.maybe(".", 0.2)
        words = (ABBREVIATIONS[word] + dot if word in ABBREVIATIONS else word for word in street.split())
        street = " ".join(words)
    return re.sub(r"(Apartment|Apt\.?) ", dice.choice(["Apt ", "Apt ", "#", "Unit "]), street)


def new_phone(dice, area_code="614"):
    return dice.unique("phone", lambda: f"{area_code}{dice.randint(221, 989)}{dice.digits(4)}")


def written_phone(dice, number):
    return dice.weighted(PHONE_LAYOUTS).format(number[:3], number[3:6], number[6:])


def new_email(dice, first, last, hosts=EMAIL_HOSTS):
    first, last = slug(first), slug(last)
    mailboxes = [f"{first}.{last}", first + last, first[0] + last, f"{first}_{last}", last + first[0]]

    def address():
        return f"{dice.choice(mailboxes)}{dice.maybe(dice.randint(1, 99), 0.5)}@{dice.choice(hosts)}"

    return dice.unique("email", address)
