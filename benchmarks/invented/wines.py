"""A merchant's wine list: each vintage and bottle size is its own item, and vintages may share a barcode."""

from collections import namedtuple
from datetime import date

from benchmarks.invented.check_digits import barcode
from benchmarks.invented.names import unaccented
from benchmarks.invented.typos import typo

REGIONS = {
    "Burgundy": (
        "Bourgogne Rouge", "Bourgogne Blanc", "Meursault", "Meursault 1er Cru Charmes",
        "Meursault 1er Cru Perrières", "Volnay", "Volnay 1er Cru Santenots", "Nuits-Saint-Georges",
    ),
    "Rhône": (
        "Côtes du Rhône Rouge", "Côtes du Rhône Blanc", "Gigondas", "Gigondas Vieilles Vignes",
        "Châteauneuf-du-Pape", "Saint-Joseph",
    ),
    "Loire": (
        "Sancerre Blanc", "Sancerre Rouge", "Pouilly-Fumé", "Vouvray Sec", "Vouvray Demi-Sec", "Chinon",
    ),
}  # fmt: skip
WHITE_WORDS = ("Blanc", "Meursault", "Pouilly", "Vouvray")
SHORT_FORMS = {
    "Domaine": "Dom.", "Château": "Ch.", "1er Cru": "Premier Cru", "Saint-": "St ", "Vieilles Vignes": "VV",
    " et ": " & ",
}  # fmt: skip
SIZES = {375: ("37.5cl", "375ml", "Half"), 750: ("75cl", "750ml", "0.75L"), 1500: ("150cl", "1.5L", "Magnum")}
SUPPLIERS = ("Ashby Vintners", "Cellar Door Imports", "Harcourt & Vane", "Ex-cellar", "Terroir Direct")

Wine = namedtuple("Wine", "producer name vintage size region abv barcode cost")


def entities(dice):
    for _ in range(150):
        for producer, region in producers(dice):
            for name in dice.sample(REGIONS[region], dice.randint(2, 5)):
                for wine in bottlings(dice, producer, name, region):
                    yield [row(dice, wine, duplicate) for duplicate in dice.entries(0.09)]


def producers(dice):
    """One estate, and sometimes a cousin's with the same surname in the same region."""
    region, family = dice.choice(list(REGIONS)), dice.unique("family", dice.faker.last_name)
    estate = "Château" if region == "Rhône" and dice.chance(0.5) else "Domaine"
    if dice.chance(0.25):
        for _ in range(2):
            yield f"Domaine {dice.unique(family, dice.faker.first_name)} {family}", region
    else:
        yield f"{estate} {family}{dice.maybe(' Père et Fils', 0.15 * (estate == 'Domaine'))}", region


def bottlings(dice, producer, name, region):
    """One wine's vintages and sizes. Some producers keep a barcode from year to year, and some have none."""
    cost = dice.uniform(9, 30) * (3 if "Cru" in name or "Pape" in name else 1)
    barcodes, has_barcode, keeps_barcode = {}, dice.chance(0.7), dice.chance(0.45)
    newest, strength = dice.randint(2018, 2023), dice.choice([12.5, 13, 13.5, 14])
    for vintage in range(newest - dice.weighted({0: 25, 1: 30, 2: 25, 3: 20}), newest + 1):
        abv = strength + dice.choice([-0.5, 0, 0, 0.5])
        for size in [750] + [size for size in (375, 1500) if dice.chance(0.1)]:
            if size not in barcodes or not keeps_barcode:
                barcodes[size] = dice.unique("barcode", lambda: barcode("376" + dice.digits(9)))
            code = barcodes[size] if has_barcode else ""
            yield Wine(producer, name, vintage, size, region, abv, code, cost * size / 750)


def retyped(dice, text):
    """A name as another buyer writes it: shortened, without accents or hyphens, or with a typo."""
    for full, short in SHORT_FORMS.items():
        if dice.chance(0.45):
            text = text.replace(full, short)
    if dice.chance(0.5):
        text = unaccented(text).replace("-", " ")
    return typo(dice, text, 0.12)


def row(dice, wine, duplicate):
    producer, name, vintage = wine.producer, wine.name, wine.vintage
    if dice.chance(0.85 if duplicate else 0.1):
        producer, name = (
            retyped(dice, producer.removeprefix(dice.maybe("Domaine ", 0.25))),
            retyped(dice, name),
        )
    if dice.chance(0.15 if duplicate else 0.03):
        name, vintage = f"{name} {vintage}", dice.maybe(vintage, 0.5)
    if dice.chance(0.15 if duplicate else 0.03):
        producer, name = producer.upper(), name.upper()
    usual, *others = SIZES[wine.size]
    return {
        "Stock Code": dice.unique("stock code", lambda: "W" + dice.digits(5)),
        "Producer": producer,
        "Wine": name,
        "Vintage": vintage,
        "Bottle Size": dice.choice(others) if dice.chance(0.35 if duplicate else 0.1) else usual,
        "Colour": "White" if any(word in wine.name for word in WHITE_WORDS) else "Red",
        "Region": dice.maybe(wine.region, 0.8 if duplicate else 0.97),
        "ABV": dice.maybe(f"{wine.abv:g}{dice.maybe('%', 0.3)}", 0.85),
        "EAN": dice.maybe(wine.barcode, 0.55 if duplicate else 0.9),
        "Supplier": dice.choice(SUPPLIERS),
        "Cost ex VAT": f"{wine.cost * dice.uniform(0.92, 1.12):.2f}",
        "Bottles in Stock": dice.choice([0, 0, 6, 12, 24, dice.randint(1, 240)]),
        "Bin": f"{dice.letters(1)}-{dice.randint(1, 40):02}",
        "Listed On": dice.day_since(date(wine.vintage + 1, 6, 1)).isoformat(),
    }
