"""Homes in British cities. A street's postcode district and a landline's area code follow the city."""

from typing import NamedTuple
from zlib import crc32

from onefold.clustering.evaluation.people.dice import Dice
from onefold.clustering.evaluation.people.vocabulary import Vocabulary

# Name, postcode area and dialling code, the largest first.
_TABLE = (
    "London SE 20, Birmingham B 121, Manchester M 161, Leeds LS 113, Glasgow G 141, Liverpool L 151, "
    "Sheffield S 114, Bristol BS 117, Edinburgh EH 131, Leicester LE 116, Cardiff CF 29, Coventry CV 24, "
    "Bradford BD 1274, Nottingham NG 115, Newcastle NE 191, Belfast BT 28, Brighton BN 1273, "
    "Hull HU 1482, Plymouth PL 1752, Derby DE 1332, Southampton SO 23, Stoke-on-Trent ST 1782, "
    "Swansea SA 1792, Aberdeen AB 1224, Reading RG 118, Luton LU 1582, York YO 1904, Oxford OX 1865, "
    "Norwich NR 1603, Cambridge CB 1223, Dundee DD 1382, Ipswich IP 1473, Exeter EX 1392, "
    "Gloucester GL 1452, Lincoln LN 1522, Bath BA 1225, Chester CH 1244, Carlisle CA 1228, "
    "Inverness IV 1463, Truro TR 1872"
)
_CITIES = [city.split() for city in _TABLE.split(",")]
_STREETS = Vocabulary(
    "High Station Church Park Victoria Green Manor Mill Queen's King's School North West Chapel Grange "
    "Albert Bridge Orchard Meadow Castle Market Willow Harbour Alder",
    "Ash Beech Birch Broad Brook Cedar Clare Crow Deer East Elm Fern Fox Glen Hazel Heath High Holly Kings "
    "Lark Long Maple Marsh Moor New Oak Rose South Spring Stone Thorn Well",
    "en er ing le",
    "bank bourne bridge croft dale dene field ford gate grove hill lands lea mead mount side view wood",
    flatness=20,
)
_WAYS = ("Road", "Road", "Road", "Street", "Street", "Avenue", "Lane", "Close", "Drive", "Crescent", "Place")
_UNITS = [first + second for first in "ABDEFGHJLNPQRSTUWXYZ" for second in "ABDEFGHJLNPQRSTUWXYZ"]


class Home(NamedTuple):
    address: str
    city: str
    postcode: str
    landline: str


def draw_home(dice: Dice) -> Home:
    city, area, code = _CITIES[dice.rank(len(_CITIES), 2)]
    street, number = f"{_STREETS.draw(dice)} {dice.pick(_WAYS)}", 1 + dice.rank(300, 15)
    place = crc32(f"{city} {street}".encode())
    unit = _UNITS[(place // 300 + number // 20) % len(_UNITS)]  # neighbours share a postcode
    flat = f"Flat {1 + dice.rank(30, 2)}, " if dice.random() < 0.15 else ""
    least = 10 ** (9 - len(code))
    return Home(
        f"{flat}{number} {street}",
        city,
        f"{area}{1 + place % 30} {place // 30 % 10}{unit}",
        f"0{code} {2 * least + dice.below(8 * least)}",
    )


def draw_mobile(dice: Dice) -> str:
    return f"07{400 + dice.below(600)} {dice.below(1_000_000):06}"
