"""Clothing products: each size and colour is its own product, so titles differ by a word or a letter."""

from collections import Counter, namedtuple
from datetime import date, timedelta

from benchmarks.invented.check_digits import barcode
from benchmarks.invented.randomness import TODAY
from benchmarks.invented.typos import typo

Garment = namedtuple("Garment", "name other_name category base_price")
Product = namedtuple("Product", "brand line garment wearer colour size price")

BRANDS = (
    "Northpeak", "Alder & Finch", "Urban Loom", "Kestrel Athletic", "Marlowe", "Blue Harbor Co.",
    "Juniper Lane", "Ironwood", "Sol y Mar", "Everknit", "O'Dell's", "Trailform",
)  # fmt: skip
LINES = ("Essential", "Classic", "Heritage", "Summit", "Coastal", "Everyday", "Metro", "Aero")
GARMENTS = (
    Garment("Crew Neck T-Shirt", "Crewneck Tee", "Tops", 22),
    Garment("V-Neck T-Shirt", "V Neck Tee", "Tops", 22),
    Garment("Pullover Hoodie", "Pull-Over Hoodie", "Tops", 55),
    Garment("Full-Zip Hoodie", "Full Zip Hoody", "Tops", 60),
    Garment("Long Sleeve Oxford Shirt", "L/S Oxford Shirt", "Tops", 58),
    Garment("Short Sleeve Polo", "S/S Polo", "Tops", 38),
    Garment("Slim Fit Jeans", "Slim-Fit Jean", "Bottoms", 70),
    Garment("Straight Fit Jeans", "Straight-Fit Jean", "Bottoms", 70),
    Garment("Rain Jacket", "Rain Jkt", "Outerwear", 110),
    Garment("Merino Sweater", "Merino Wool Sweater", "Tops", 85),
    Garment("Running Shoes", "Running Shoe", "Footwear", 95),
)
COLOURS = (
    "Black", "White", "Navy", "Heather Grey", "Charcoal", "Olive", "Burgundy", "Light Blue", "Forest Green",
    "Sand", "Red", "Off White",
)  # fmt: skip
DENIM_COLOURS = ("Dark Wash", "Light Wash", "Medium Wash", "Black")
SYNONYMS = {
    "Black": "Blk", "White": "Wht", "Navy": "Navy Blue", "Heather Grey": "Heather Gray",
    "Light Blue": "Lt Blue", "XS": "X-Small", "S": "Small", "M": "Medium", "L": "Large", "XL": "X-Large",
    "XXL": "2XL",
}  # fmt: skip


def entities(dice):
    barcode_prefixes = {brand: dice.choice("0678") + dice.digits(6) for brand in BRANDS}
    counts = Counter()
    while counts.total() < 2500:
        for product in products_in_one_style(dice):
            counts[product.brand] += 1
            upc = barcode(f"{barcode_prefixes[product.brand]}{1000 + counts[product.brand]}")
            yield [row(dice, product, upc, duplicate) for duplicate in dice.entries(0.13)]


def products_in_one_style(dice):
    brand, line, garment = dice.unique(
        "style", lambda: (dice.choice(BRANDS), dice.choice(LINES), dice.choice(GARMENTS))
    )
    price = garment.base_price + dice.randint(-5, 12)
    sizes = size_range(dice, garment)
    colours = DENIM_COLOURS if garment.category == "Bottoms" else COLOURS
    for wearer in dice.sample(["Men's", "Women's"], 2 if dice.chance(0.3) else 1):
        for colour in dice.sample(colours, dice.randint(1, 4)):
            for size in sizes:
                if not dice.chance(0.1):
                    surcharge = 2 if size == "XXL" else 0
                    yield Product(brand, line, garment, wearer, colour, size, price + surcharge)


def size_range(dice, garment):
    if garment.category == "Bottoms":
        return ["30x30", "30x32", "32x30", "32x32", "32x34", "34x32"]
    if garment.category == "Footwear":
        return ["8", "8.5", "9", "9.5", "10", "10.5", "11"]
    return ["XS", "S", "M", "L", "XL", "XXL"][dice.randint(0, 1) : dice.randint(4, 6)]


def written_title(dice, product, variant_rate, typo_rate):
    brand, line, garment, wearer, colour, size, _ = product
    if dice.chance(variant_rate):
        colour = SYNONYMS.get(colour, colour)
    if dice.chance(variant_rate):
        size = SYNONYMS.get(size, size)
    if garment.category == "Bottoms" and dice.chance(variant_rate):
        size = "W{} L{}".format(*size.split("x"))
    if dice.chance(variant_rate):
        wearer = wearer.replace("'", "")
    name = typo(dice, garment.other_name if dice.chance(variant_rate) else garment.name, typo_rate)
    if not dice.chance(variant_rate * 1.6):
        return f"{wearer} {line} {name} - {colour} / {size}"
    layouts = [
        f"{brand} {wearer} {line} {name}, {colour}, {size}",
        f"{line} {name} {wearer} {colour} Size {size}",
        f"{brand} {line} {name} ({wearer}) - {size} - {colour}",
    ]
    return dice.choice(layouts)


def written_brand(dice, brand, variant_rate):
    if dice.chance(variant_rate):
        return dice.choice([brand.upper(), brand.replace("&", "and").replace(" Co.", "")])
    return brand


def row(dice, product, upc, duplicate):
    variant_rate, typo_rate = (0.45, 0.08) if duplicate else (0.08, 0.005)
    title = written_title(dice, product, variant_rate, typo_rate)
    created = dice.day_since(date(2022, 1, 1))
    brand = product.brand
    return {
        "sku": dice.unique("SKU", lambda: dice.letters(2) + dice.digits(6)),
        "product_title": title.upper() if dice.chance(0.05) else title,
        "brand": dice.maybe(written_brand(dice, brand, variant_rate), 0.7 if brand in title else 1),
        "gtin": dice.maybe(dice.weighted({"": 75, "0": 17, "00": 8}) + upc, 0.58 if duplicate else 0.8),
        "product_type": dice.maybe(product.garment.category, 0.9),
        "price": f"{int(product.price * dice.choice([1] * 6 + [0.8, 0.9]))}.99",
        "currency": "USD",
        "inventory_qty": int(dice.expovariate(1 / 30)),
        "status": dice.weighted({"active": 85, "draft": 7, "archived": 8}),
        "created_at": dice.time_on(created).isoformat(),
        "updated_at": dice.time_on(dice.day_since(min(created + timedelta(1), TODAY))).isoformat(),
    }
