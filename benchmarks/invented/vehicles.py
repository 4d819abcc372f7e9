"""Fleet vehicles: identical ones are bought in batches, with consecutive VINs and plates."""

from collections import namedtuple
from datetime import date

from benchmarks.invented import check_digits
from benchmarks.invented.names import full_name

# Make, model and the start of the VIN.
MODELS = (
    ("Ford", "Transit 250", "1FTBR1C8"), ("Ford", "F-150", "1FTEW1EP"), ("Ford", "F-250", "1FT7W2B6"),
    ("Ford", "Escape", "1FMCU9G6"), ("Chevrolet", "Silverado 1500", "3GCPYAEH"),
    ("Chevrolet", "Express 2500", "1GCWGAFP"), ("Chevrolet", "Malibu", "1G1ZD5ST"),
    ("Toyota", "Camry", "4T1C11AK"), ("Toyota", "RAV4", "2T3F1RFV"), ("Ram", "ProMaster 2500", "3C6LRVDG"),
    ("Mercedes-Benz", "Sprinter 2500", "W1Y4ECHY"), ("Nissan", "Altima", "1N4BL4BV"),
    ("Honda", "CR-V", "7FARW2H5"), ("Volkswagen", "Jetta", "3VWC57BU"), ("Isuzu", "NPR-HD", "54DC4W1D"),
)  # fmt: skip
MAKE_VARIANTS = {
    "Chevrolet": "Chevy", "Mercedes-Benz": "Mercedes", "Volkswagen": "VW", "Ram": "Dodge Ram",
    "Toyota": "TOYT", "Nissan": "NISS",
}  # fmt: skip
COLOUR_VARIANTS = {
    "White": ["WHT", "Oxford White"], "Silver": ["SIL", "Silver Metallic"], "Black": ["BLK"],
    "Gray": ["Grey", "GRY"], "Blue": ["BLU", "Dark Blue"], "Red": ["RED"],
}  # fmt: skip
COLOURS = tuple(COLOUR_VARIANTS)
DEPOT_STATES = {
    "Dallas North": "TX", "Houston": "TX", "Austin": "TX", "Tulsa": "OK", "Phoenix": "AZ", "Denver": "CO",
}  # fmt: skip
DEPOTS = tuple(DEPOT_STATES)
VIN_YEAR_CODES = dict(enumerate("GHJKLMNPRS", 2016))
DUPLICATE_CHANGES = {"none": 40, "no VIN": 27, "new plate": 11, "no plate": 8, "VIN typo": 14}

Vehicle = namedtuple("Vehicle", "vin plate make model year colour miles depot driver bought cost")


def entities(dice):
    count = 0
    while count < 1400:
        for vehicle in batch(dice):
            vin_known = dice.chance(0.88)
            yield [row(dice, vehicle, vin_known, duplicate) for duplicate in dice.entries(0.17)]
            count += 1


def batch(dice):
    """Vehicles of one model that were bought together."""
    make, model, vin_start = dice.choice(MODELS)
    year, depot = dice.randint(2016, 2025), dice.choice(DEPOTS)
    usual_colour = "White" if dice.chance(0.5) else dice.choice(COLOURS)
    serial, plant = dice.randint(100000, 990000), dice.letters(1)
    series, plate_number = plate_series(dice), dice.randint(1000, 9800)
    bought, cost = dice.day_since(date(year, 1, 1), date(year, 6, 1)), dice.randint(240, 560) * 100
    consecutive_plates = dice.chance(0.65)
    for _ in range(dice.weighted({1: 45, 3: 15, 6: 15, 12: 15, 25: 10})):
        serial += dice.weighted({1: 85, 2: 10, 7: 5})
        plate_number += 1
        vin = check_digits.vin(vin_start, f"{VIN_YEAR_CODES[year]}{plant}{serial}")
        plate = f"{series}{plate_number}" if consecutive_plates else new_plate(dice)
        miles, driver = dice.randint(3000, 19000) * (2025.5 - year), full_name(dice)
        colour = usual_colour if dice.chance(0.9) else dice.choice(COLOURS)
        yield Vehicle(vin, plate, make, model, year, colour, miles, depot, driver, bought, cost)


def plate_series(dice):
    return dice.unique("plate series", lambda: dice.letters(3))


def new_plate(dice):
    return plate_series(dice) + dice.digits(4)


def identifiers(dice, vehicle, vin_known, duplicate):
    """The VIN and plate on one row. A duplicate shares at least one of them, intact, with the first row."""
    vin, plate = dice.maybe(vehicle.vin, vin_known), vehicle.plate
    if not duplicate:
        return vin, plate
    change = dice.weighted(DUPLICATE_CHANGES)
    if not vin_known:
        vin = dice.maybe(vehicle.vin, 0.6)
    elif change == "no VIN":
        vin = ""
    elif change == "new plate":
        plate = new_plate(dice)
    elif change == "no plate":
        plate = ""
    elif change == "VIN typo":
        vin = dice.choice([vin.replace("0", "O", 1), vin.replace("1", "I", 1), vin[-8:], vin.lower()])
    return vin, plate


def row(dice, vehicle, vin_known, duplicate):
    vin, plate = identifiers(dice, vehicle, vin_known, duplicate)
    make, model, colour = vehicle.make, vehicle.model, vehicle.colour
    if dice.chance(0.5 if duplicate else 0.1):
        make = MAKE_VARIANTS.get(make, make.upper())
    if dice.chance(0.5 if duplicate else 0.1):
        model = dice.choice([model.replace("-", ""), model.split()[0], model.upper()])
    if dice.chance(0.4 if duplicate else 0.1):
        colour = dice.choice(COLOUR_VARIANTS[colour])
    return {
        "AssetKey": dice.unique("asset key", lambda: "FA-" + dice.digits(6)),
        "VIN": vin,
        "LicensePlate": plate and plate[:3] + dice.choice(["", "", "-", " "]) + plate[3:],
        "PlateState": plate and DEPOT_STATES[vehicle.depot],
        "Make": make,
        "Model": model,
        "ModelYear": dice.maybe(vehicle.year, 0.97),
        "ExteriorColor": dice.maybe(colour, 0.9),
        "OdometerMi": dice.maybe(int(vehicle.miles * dice.uniform(0.85, 1)), 0.85),
        "HomeDepot": vehicle.depot if dice.chance(0.9) else dice.choice(DEPOTS),
        "AssignedDriver": dice.maybe(vehicle.driver if dice.chance(0.75) else full_name(dice), 0.55),
        "InServiceDate": dice.maybe(vehicle.bought, 0.8),
        "AcquisitionCost": dice.maybe(f"{vehicle.cost}.00", 0.7),
        "Status": dice.weighted({"Active": 80, "In Shop": 7, "Spare": 8, "Disposed": 5}),
        "SourceSystem": dice.choice(["Manual", "Telematics", "FuelCard", "LeaseImport"]),
        "LastModifiedUtc": dice.time_on(dice.day_since(vehicle.bought)).isoformat() + "Z",
    }
