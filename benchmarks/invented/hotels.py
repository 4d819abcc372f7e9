"""Hotels from several suppliers: a chain's hotels share names, phones and websites, and some a building."""

import re
from collections import namedtuple
from datetime import date

from benchmarks.invented.addresses import (
    CITIES,
    new_phone,
    new_street,
    road_name,
    written_phone,
    written_street,
)
from benchmarks.invented.names import slug
from benchmarks.invented.typos import typo

CHAIN_BRANDS = {
    "Larkfield": ["Larkfield Inn", "Larkfield Inn & Suites", "Larkfield Express"],
    "Corvane": ["Corvane Hotel", "Corvane Garden Inn", "Corvane Suites"],
    "Restwell": ["Restwell Inn", "Restwell Extended Stay"],
    "Ambry": ["Ambry Place", "Ambry House"],
    "Roadstar": ["Roadstar Motel"],
}
INDEPENDENT_NAMES = ("The {} Hotel", "{} House Inn", "Hotel {}", "{} Lodge")
DISTRICT_NAMES = (
    "Downtown", "Airport", "Airport North", "Airport South", "North", "South", "East", "West", "Midtown",
    "Convention Center", "University", "Medical Center",
)  # fmt: skip

District = namedtuple("District", "name city latitude longitude zip_code main_road")
Building = namedtuple("Building", "district street latitude longitude")
# An independent hotel has a blank chain and brand.
Hotel = namedtuple("Hotel", "name chain brand building website phone rooms stars")


def entities(dice):
    booking_lines = {chain: new_phone(dice, "800") for chain in CHAIN_BRANDS}
    for city in CITIES:
        districts = [new_district(dice, name, city) for name in DISTRICT_NAMES]
        for _ in range(dice.randint(28, 70)):
            for hotel in hotels_in_one_building(dice, dice.choice(districts)):
                yield [row(dice, hotel, booking_lines, duplicate) for duplicate in dice.entries(0.33)]


def new_district(dice, name, city):
    latitude = city.latitude + dice.uniform(-0.06, 0.06)
    longitude = city.longitude + dice.uniform(-0.07, 0.03)
    zip_code = f"{city.zip_prefix}{dice.randint(1, 60):02}"
    _, main_road = new_street(dice, apartment_rate=0).split(" ", 1)
    return District(name, city, latitude, longitude, zip_code, main_road)


def new_building(dice, district):
    latitude = district.latitude + dice.uniform(-0.005, 0.005)
    longitude = district.longitude + dice.uniform(-0.005, 0.005)
    if dice.chance(0.5):
        street = dice.unique("main road", lambda: f"{dice.randint(100, 4999)} {district.main_road}")
    else:
        street = new_street(dice, apartment_rate=0)
    return Building(district, street, latitude, longitude)


def hotels_in_one_building(dice, district):
    """Usually one hotel. A dual-brand building holds two, each with its own phone."""
    chain = dice.choice(list(CHAIN_BRANDS)) if dice.chance(0.78) else ""
    building, city = new_building(dice, district), district.city
    brands = [""]
    if chain:
        wanted = 2 if dice.chance(0.06) else 1
        brands = dice.sample(CHAIN_BRANDS[chain], min(wanted, len(CHAIN_BRANDS[chain])))
    for brand in brands:
        if chain:
            name = distinctive_part = f"{brand} {city.name} {district.name}"
            website = f"{chain.lower()}hotels.com/{city.state.lower()}/{slug(name, '-')}"
        else:
            name = dice.choice(INDEPENDENT_NAMES).format(road_name(dice))
            distinctive_part = re.sub(r"The|Hotel|House|Inn|Lodge| ", "", name)
            website = f"{slug(name)}{slug(city.name)}{city.state.lower()}.com"
        if dice.claim("hotel", distinctive_part, city):
            phone, rooms = new_phone(dice, city.area_code), dice.randint(40, 320)
            stars = dice.choice([2, 2.5, 3, 3, 3.5, 4])
            yield Hotel(name, chain, brand, building, website, phone, rooms, stars)


def written_name(dice, hotel, duplicate):
    name, brand = hotel.name, hotel.brand
    district, city = hotel.building.district.name, hotel.building.district.city.name
    if hotel.chain and dice.chance(0.65 if duplicate else 0.15):
        variants = [
            f"{brand} - {city}/{district}",
            f"{brand} {district}",
            f"{brand} {district} {city}",
            brand,
            name.replace("&", "and").replace("Center", "Ctr"),
            name if hotel.chain == "Roadstar" else f"{name}, a {hotel.chain} Hotel",
        ]
        return dice.choice(variants)
    if duplicate and dice.chance(0.5):
        return dice.choice([name.removeprefix("The "), f"{name} {city}", name.upper()])
    return name


def written_city(dice, city):
    saint, fort = dice.choice(["St.", "St", "Saint"]), dice.choice(["Ft.", "Fort"])
    return city.name.replace("Saint", saint).replace("Fort", fort)


def written_website(dice, website):
    start = dice.choice(["https://www.", "https://www.", "http://", "www."])
    if dice.chance(0.3):
        website = website.split("/")[0]
    return start + website + dice.maybe("/", 0.2)


def listed_phone(dice, hotel, booking_lines):
    central = hotel.chain and dice.chance(0.13)
    return written_phone(dice, booking_lines[hotel.chain] if central else hotel.phone)


def row(dice, hotel, booking_lines, duplicate):
    district, street, latitude, longitude = hotel.building
    name = written_name(dice, hotel, duplicate)
    has_position, decimals = dice.chance(0.9), dice.choice([6, 6, 5, 4, 3])
    # Taken from the phone number, so that it is the same on all of a hotel's rows.
    zip_extension = hotel.phone[-4:][::-1]
    return {
        "prop_nm": typo(dice, name, 0.08 if duplicate else 0.01),
        "chain_cd": dice.maybe(hotel.chain[:2].upper(), 0.75),
        # A hotel listed by its brand alone always has an address.
        "addr1": dice.maybe(
            written_street(dice, typo(dice, street, 0.07 if duplicate else 0)),
            1 if name == hotel.brand else 0.97,
        ),
        "city": written_city(dice, district.city),
        "st": district.city.state,
        "postal_cd": dice.maybe(district.zip_code + dice.maybe(f"-{zip_extension}", 0.1), 0.93),
        "tel": dice.maybe(listed_phone(dice, hotel, booking_lines), 0.88),
        "lat": dice.maybe(round(latitude + dice.gauss(0, 0.0003), decimals), has_position),
        "lon": dice.maybe(round(longitude + dice.gauss(0, 0.0003), decimals), has_position),
        "url": dice.maybe(written_website(dice, hotel.website), 0.8),
        "star_rtg": dice.maybe(hotel.stars + dice.choice([0] * 6 + [0.5]), 0.85),
        "num_rms": dice.maybe(hotel.rooms + dice.choice([0] * 6 + [-2, 1]), 0.65),
        "supplier": dice.choice(["GDS", "DIRECT", "WHOLESALE_A", "WHOLESALE_B"]),
        "supplier_ref": dice.unique("supplier reference", lambda: dice.randint(100000, 9999999)),
        "active_flg": dice.weighted({"Y": 94, "N": 6}),
        "upd_ts": dice.time_on(dice.day_since(date(2023, 1, 1))),
    }
