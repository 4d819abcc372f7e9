import unicodedata

import pytest

from clustering.config.schema import Field
from clustering.records.columns import FieldReader
from clustering.records.kinds import KINDS, Normaliser
from onefold import load_config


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
        ("phone", "2079460018", ["+44 20 7946 0018", "020 7946 0018", "0044 (0)20 7946 0018"]),
        ("phone", "2025550143", ["+1 202 555 0143", "1-202-555-0143", "(202) 555-0143 x12"]),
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
