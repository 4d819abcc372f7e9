import random
import unicodedata

import nameparser
import pytest

from onefold import load_config
from onefold.clustering.config.schema import Field
from onefold.clustering.records.columns import FieldReader
from onefold.clustering.values.kinds import KINDS
from onefold.clustering.values.names import split_name
from onefold.clustering.values.normalise import Normaliser


@pytest.mark.parametrize(
    ("kind", "expected", "spellings"),
    [
        (
            "person",
            "helene",
            ["Hélène", unicodedata.normalize("NFD", "Hélène"), " HELENE\u200b ", "Dr. Helene"],
        ),
        ("person", "ipek isik", ["İPEK IŞIK", "ipek ışık"]),
        ("person", "oneil", ["O'Neil", "O’NEIL"]),
        ("person", "nan", ["Nan"]),
        ("text", "strasse", ["Straße", "STRASSE"]),
        ("text", "ромашка", ["Ромашка"]),
        ("text", "青松", ["青松"]),
        ("text", "النخيل", ["النخيل", "النَّخِيل"]),
        ("text", "किताब", ["किताब"]),
        ("organisation", "reed sons ltd", ["Reed & Sons Limited", "reed and sons, ltd."]),
        ("address", "12 n elm st", ["12 North Elm Street", "12 N. Elm St."]),
        ("code", "123", ["１２３", "1-2-3", 123, 123.0, "123.0", "١٢٣"]),
        ("date", "19850314", ["1985-03-14", "14/03/1985", "3/14/85", "19850314", 19850314, "14 Mar 1985"]),
        (
            "date",
            "19850314",
            [5551, "March 14th, 1985", "1985-03-14T10:00:00Z", "14.3.1985", "1985年3月14日"],
        ),
        ("date", "198503", ["1985-03", "03/1985", "März 1985"]),
        ("date", "1985", ["1985", 1985]),
        ("date", "", ["1999-15-40", "0000-00-00", "9999-12-31", "soon", "1" * 50]),
        ("year", "1990", ["(1990).", "1990a", 1990]),
        ("date", "", ["1900-01-01", "30/12/1899"]),
        ("person", "olga", ["Ольга", "Mrs Olga"]),
        ("person", "", ["John Doe", "Mr"]),
        ("surname", "prosser", ["Prosser Jr.", "Prosser, III"]),
        ("sex", "f", ["F", "Female", "weiblich"]),
        ("text", "size 8.5", ["Size: 8.5."]),
        ("address", "unit 4 9 elm st", ["#4, 9 Elm Street"]),
        ("postcode", "", ["8", "00000"]),
        (
            "website",
            "reed.example",
            ["https://www.Reed.example/", "reed.example", "http://reed.example:80#top"],
        ),
        ("identifier", "123456789 gb", ["GB123456789", "gb 123 4567 89"]),
        ("identifier", "306406152", ["0-306-40615-2", "978-0-306-40615-7", 306406152]),
        ("identifier", "101000xyz1", ["10.1000/XYZ1", "https://doi.org/10.1000/xyz1"]),
        ("email", "annlee@gmail.com", ["Ann.Lee+shop@googlemail.com"]),
        ("email", "ann.lee@example.org", ["ann.lee+shop@example.org"]),
        ("phone", "2079460018 +44", ["+44 20 7946 0018", "0044 (0)20 7946 0018"]),
        ("phone", "2025550143", ["1-202-555-0143", "(202) 555-0143 x12"]),
        ("phone", "", ["000-000-0000", "999 999 9999", "123-456-7890", "12"]),
        ("email", "ann@example.org", ["Ann@Example.org", "mailto:ann@example.org"]),
        ("email", "", ["none@none.com", "noreply@example.org"]),
        ("number", "1234.5", ["$1,234.50", "1.234,5", "1 234,50 €", 1234.5]),
        ("coordinates", "51.50000 -0.12000", ["51.5,-0.12", "(51.500, -0.120)"]),
        ("coordinates", "", ["0, 0", "91, 10"]),
    ],
)
def test_spellings_of_one_value(kind, expected, spellings):
    normalise = Normaliser(Field(kind=kind))
    assert [normalise(spelling) for spelling in spellings] == [expected] * len(spellings)


@pytest.mark.parametrize("kind", KINDS)
def test_placeholders_are_missing_in_every_kind(kind):
    normalise = Normaliser(Field(kind=kind))
    assert {
        normalise(raw) for raw in (None, "", "  ", "NaN", float("nan"), "N/A", "null", "-", "Unknown", [])
    } == {""}


def test_a_fields_own_settings():
    assert Normaliser(Field(kind="date", date_order="mdy"))("03/04/1985") == "19850304"
    assert Normaliser(Field(kind="date", placeholders=["1970-01-01"]))("1 Jan 1970") == ""
    assert Normaliser(Field(kind="email", separator=";"))("b@x.org; a@x.org;") == "a@x.org\x1fb@x.org"


def test_columns_are_found_in_any_spelling_and_can_be_joined():
    read = FieldReader(load_config({"fields": {"home_town": {}, "name": {"columns": ["given", "family"]}}}))
    assert read({"Home Town": "Cork", "GIVEN": "Ada", "family": "Byrne"}) == ("cork", "ada byrne")
    assert read({"given": "N/A", "family": "Byrne"}) == ("", "byrne")


@pytest.mark.parametrize(
    ("whole", "expected"),
    [
        ("Maren Okafor", ("maren", "", "okafor", "")),
        ("Okafor, Maren", ("maren", "", "okafor", "")),
        ("Dr. Jan Piet van der Berg Jr.", ("jan", "piet", "van der berg", "jr")),
        ("Prosser Sr, Wendell", ("wendell", "", "prosser", "sr")),
        ("Maren O.", ("maren", "", "o", "")),
        ("John Doe", ("", "", "", "")),
    ],
)
def test_the_parts_of_a_whole_name(whole, expected):
    kinds = ("given-name", "middle-name", "surname", "generation")
    read = FieldReader(load_config({"fields": {kind: {"kind": kind, "within": ["name"]} for kind in kinds}}))
    assert read({"name": whole}) == expected
    assert read({"name": whole, "surname": "Own"})[2] == "own"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1412 Oak Drive, West Kim, TX 59050", ("1412 oak dr", "west kim", "59050")),
        ("Flat 2, 14 Alder Road, Bath, BA1 8XU, UK", ("flat 2 14 alder rd", "bath", "ba18xu")),
        ("14 Alder Road, Apt 2, Bath", ("14 alder rd apt 2", "bath", "")),
        ("Gartenstraße 59, 72622 Nürtingen", ("gartenstrasse 59", "nurtingen", "72622")),
        ("14 Alder Road Bath BA1 8XU", ("14 alder rd", "bath", "ba18xu")),
        (",", ("", "", "")),
    ],
)
def test_the_parts_of_an_address_on_one_line(line, expected):
    fields = {f"its {kind}": {"kind": kind, "within": ["line"]} for kind in ("address", "town", "postcode")}
    assert FieldReader(load_config({"fields": fields}))({"line": line}) == expected


def test_a_name_is_split_as_the_parser_would_split_it():
    words = [
        "anna",
        "john",
        "maria",
        "okafor",
        "smith-jones",
        "de",
        "van",
        "der",
        "sir",
        "j.",
        "jr",
        "xii",
        "o'neil",
        "sm1th",
        "1st",
        "{0}",
        "and",
    ]
    rng = random.Random(0)
    for _ in range(1_500):
        name = " ".join(
            word + rng.choice(("", "", "", "", ",")) for word in rng.choices(words, k=rng.randint(3, 5))
        )
        parsed = nameparser.parse(name)
        assert split_name(name)[:3] == (parsed.given, parsed.middle, parsed.family), name
