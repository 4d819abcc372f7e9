import random
from typing import get_args

import pytest

from onefold.clustering.config.schema import Field, Kind
from onefold.clustering.values.levels import CLOSE, CONFLICT, DIFFERENT, EQUAL, MOSTLY, PART, SLIP
from onefold.clustering.values.normalise import Normaliser
from tests.support.comparing import outcomes


def level(kind, a, b):
    field = Field(kind=kind)
    read = Normaliser(field)
    return outcomes(field, [(read(a), read(b))], by_level=True)[0]


@pytest.mark.parametrize(
    ("kind", "a", "b", "expected"),
    [
        ("given-name", "Bill", "William", CLOSE),
        ("given-name", "Ольга", "Olga", EQUAL),
        ("given-name", "J", "John", PART),
        ("given-name", "J", "J", PART),
        ("given-name", "Daniel", "Danielle", MOSTLY),
        ("given-name", "Philippa", "Philipa", SLIP),
        ("given-name", "Imogen", "Freya", DIFFERENT),
        ("surname", "Reed-Hale", "Hale", CLOSE),
        ("date", "1985-03-04", "1985-04-03", SLIP),
        ("date", "1985", "1985-04-03", PART),
        ("phone", "+7 912 345 67 89", "8 912 345 67 89", EQUAL),
        ("phone", "447911123456", "+44 7911 123456", EQUAL),
        ("phone", "+44 20 7946 0018", "020 7946 0018", EQUAL),
        ("phone", "+1 202 555 0123", "+44 20 2555 0123", DIFFERENT),
        ("phone", "555 0123", "(202) 555-0123", CLOSE),
        ("identifier", "GB123456789", "GB 123 4567 89", EQUAL),
        ("identifier", "GB123456789", "123456789", EQUAL),
        ("identifier", "GB123456789", "GB123456780", DIFFERENT),
        ("identifier", "GB123456789", "DE123456789", DIFFERENT),
        ("code", "02134", "2134", SLIP),
        ("email", "ann@a.example", "ann@other.example", CLOSE),
        ("website", "reed.example", "www.reed.example/contact", SLIP),
        ("organisation", "Norvik Intl Mfg GmbH & Co. KG", "NORVIK INTERNATIONAL MANUFACTURING", SLIP),
        ("organisation", "Alder Growth Fund II LP", "Alder Growth Fund 2", SLIP),
        ("organisation", "Alder Growth Fund II LP", "Alder Growth Fund III LP", CONFLICT),
        ("organisation", "National Widget Works", "NWW Ltd", PART),
        ("organisation", "青松银行股份有限公司西安分行", "青松银行西安分行", SLIP),
        ("address", "Flat 1, 3 High Street", "3 High St, Apt 1", SLIP),
        ("address", "Flat 1, 3 High Street", "Flat 2, 3 High Street", CONFLICT),
        ("address", "Flat 1, 3 High Street", "Flat 3, 1 High Street", CONFLICT),
        ("address", "Flat 1, 1 High Street", "Flat 2, 1 High Street", CONFLICT),
        ("text", "Orbit 590 Tablet 128GB", "orbit tablet 590 128 GB", SLIP),
        ("text", "Orbit 590 Tablet 128GB", "Orbit 590 Tablet 256GB", CONFLICT),
        ("text", "Trail shoe, black, 8", "Trail shoe, black, 8.5", CONFLICT),
        ("text", "Pullover hoodie XL", "Pull over hoodie XXL", CONFLICT),
        ("text", "Queueing, 2nd edition", "Queueing, second edition", SLIP),
    ],
)
def test_known_levels(kind, a, b, expected):
    assert level(kind, a, b) == level(kind, b, a) == expected


@pytest.mark.parametrize("kind", get_args(Kind))
def test_any_two_values_have_one_level_in_either_order(kind):
    rng, field = random.Random(0), Field(kind=kind, separator=";")
    read = Normaliser(field)
    pieces = [
        *"abx1 2.-,;#@+青Ж",
        "ann",
        "flat ",
        "ii",
        " ltd",
        "1985-03-14",
        "51.55",
        "jr",
        "0",
        "020 7946 00",
    ]
    values = sorted({read("".join(rng.choices(pieces, k=rng.randint(1, 7)))) for _ in range(600)} - {""})
    pairs = [tuple(rng.choices(values, k=2)) for _ in range(1_500)]
    assert outcomes(field, pairs, by_level=True) == outcomes(
        field, [pair[::-1] for pair in pairs], by_level=True
    )
    assert all(0 <= similarity <= 1 for similarity in outcomes(field, pairs))
