"""What learning makes of columns: their kinds, their roles, and which are one field."""

import random
import uuid

import msgspec
import pytest

from onefold import ConfigError, InputError, Resolver, Upsert, learn, load_config, measure
from onefold.clustering.config.schema import Config
from onefold.clustering.evaluation.people import people
from onefold.clustering.learning.columns import choose_fields
from onefold.clustering.learning.meanings import Column, meaning_of
from onefold.clustering.values.dates import read_date
from onefold.clustering.values.text import fold

PEOPLE = [(id, fields, entity) for id, fields, entity in people(600, seed=4)]


def field_of(name, values):
    return meaning_of(Column.of(name, {n: [value] for n, value in enumerate(values)}), len(values)).field


def chosen(rows):
    config, reasons = choose_fields(Config(), [Upsert(str(n), row) for n, row in enumerate(rows)], len(rows))
    return config.fields, reasons


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("a@x.org|b@y.org", {"kind": "email"}),
        ("a@x.org, c@x.org|b@y.org", {"kind": "email", "separator": ","}),
        ("03/04/1985|25/04/1985|01/02/1990", {"kind": "date"}),
        ("03/04/1985|04/25/1985|01/02/1990", {"kind": "date", "date_order": "mdy"}),
        ("1985-03-14|14 mar 1985|19850314", {"kind": "date"}),
        ("2021-08-09 21:21:58|2024-12-27t20:18:57z", {"kind": "date", "role": "bookkeeping"}),
        ("1987,|(1990).|2001", {"kind": "year"}),
        ("020 7946 0018|+1 (202) 555-0143", {"kind": "phone", "country": "US"}),
        ("51.50, -0.12|48.85, 2.35", {"kind": "coordinates"}),
        ("$12.50|$1,200.00|3.25", {"kind": "number", "role": "bookkeeping"}),
        ("02134|e9 5qz|ab-1234", {"kind": "code"}),
        ("e9 5qz|sw1a 1aa", {"kind": "postcode"}),
        ("978-0-306-40615-7|0-19-852663-6", {"kind": "identifier"}),
        ("10.1000/182|10.1038/nphys1170", {"kind": "identifier"}),
        ("www.reed.example|https://bolt.example/about", {"kind": "website"}),
        ("f|m|female", {"kind": "sex"}),
        ("7 mill road|12 elm st|hauptstrasse 5", {"kind": "address"}),
        ("reed ltd|acme gmbh|bolt", {"kind": "organisation"}),
        ("mary lee|tom okafor|xi li", {"kind": "person"}),
        ("mary|tom|xi", {"kind": "given-name"}),
        ("on the theory of things|a note on others", {}),
        ("浙江圣达有限公司|浙江第一医院", {"kind": "organisation"}),
    ],
)
def test_a_columns_kind_comes_from_its_values(values, expected):
    assert msgspec.to_builtins(field_of("c1", values.split("|"))) == expected


def test_counts_of_days_are_dates_where_the_name_says_so():
    assert field_of("dateOfBirth", ["5551", "-3653"]).day_zero == "unix"
    assert field_of("born", ["31120", "22000"]).day_zero == "spreadsheet"
    assert field_of("c1", ["5551", "3653"]).kind == "code"
    assert field_of("birth_order", ["1", "2"]).kind == "code"


@pytest.mark.parametrize("header", ["state", "town", "c1"])
def test_places_that_are_also_given_names_are_no_names(header):
    places = ["Victoria"] * 5 + [
        "Queensland",
        "Tasmania",
        "Florence",
        "Adelaide",
        "Hobart",
        "Darwin",
        "Perth",
    ]
    rows = [{"surname": fields["surname"], header: places[int(id) % 12]} for id, fields, _ in PEOPLE]
    assert {field.kind for field in chosen(rows)[0].values()} <= {"surname", "generation", "text", "town"}


def test_bookkeeping_is_left_out_with_its_reason():
    rng = random.Random(0)
    rows = [
        {"first": fields["given_name"], "last": fields["surname"], "copy": fields["surname"], "blank": ""}
        | {"row": f"R{n}", "key": str(uuid.UUID(int=rng.getrandbits(128))), "balance": rng.randrange(10_000)}
        | {"last_status": rng.choice(["Mark", "Grant", "Bill"]), "signup_date": f"2024-03-{1 + n % 28:02}"}
        | {"account_owner": rng.choice(["Ann Lee", "Tom Hale"]), "order_number": f"A{rng.randrange(400)}"}
        for n, (_, fields, _) in enumerate(PEOPLE)
    ]
    fields, reasons = chosen(rows)
    assert list(fields) == ["first", "last", "generation"]
    assert reasons["row"] == reasons["key"] == "it numbers the rows"
    assert reasons["copy"] == "it repeats last"
    with pytest.raises(InputError, match="no column to match on"):
        chosen([{"row": row["row"], "balance": row["balance"]} for row in rows])


def test_a_role_depends_on_what_the_table_is_about():
    firms = [{"company": f"{f['surname']} Ltd", "vat_id": f"GB{int(id) * 7919:09}"} for id, f, _ in PEOPLE]
    contacts = [
        {"contact_name": f"{f['given_name']} {f['surname']}", "email": f["email"]} for _, f, _ in PEOPLE
    ]
    staff = [
        {"first_name": f["given_name"], "email": f["email"], "parent_email": f"{id}@x.org"}
        for id, f, _ in PEOPLE
    ]

    def roles(*tables):
        rows = [{k: v for part in parts for k, v in part.items()} for parts in zip(*tables, strict=True)]
        return {name for name, field in chosen(rows)[0].items() if field.role == "individual"}

    assert roles(firms, contacts) == {"company", "vat_id"}
    assert roles(staff, [{"company": firm["company"]} for firm in firms]) == {"first_name", "email"}


def test_sources_that_cut_things_differently_meet():
    def cut(id, fields):
        born = birth_parts(fields)
        if int(id) % 3 == 0:
            line = ", ".join(fields[part] for part in ("address", "city", "postcode") if fields[part])
            return Upsert(
                id,
                {
                    "Full Name": f"{fields['given_name']} {fields['surname']}",
                    "Ship To Address": line,
                    "DOB": fields["born"],
                },
                "shop",
            )
        parts = dict(zip(("birth_year", "birth_month", "birth_day"), born, strict=True))
        return Upsert(
            id,
            {name: fields[name] for name in ("given_name", "surname", "address", "city", "postcode")} | parts,
            "crm",
        )

    def birth_parts(fields):
        day = read_date(fold(fields["born"]))
        return day[:4], day[4:6], day[6:]

    records = [cut(id, fields) for id, fields, _ in PEOPLE]
    config = learn(records).config
    assert config.fields["surname"].within == ["Full Name"]
    assert config.fields["postcode"].within == ["Ship To Address"]
    assert config.fields["birth_year"].columns == ["birth_year", "birth_month", "birth_day"]
    assert config.sources["shop"].columns == {"birth_year": ["DOB"]}
    with Resolver(config) as resolver:
        resolver.load(records)
        truth = {
            f"{record.source}:{id}": entity for record, (id, _, entity) in zip(records, PEOPLE, strict=True)
        }
        assert measure(dict(resolver.memberships()), truth).f1 > 0.95


def test_a_user_sets_a_role_or_a_kind_and_the_rest_is_learned():
    records = [Upsert(id, fields | {"status": "ab"[int(id) % 2]}) for id, fields, _ in PEOPLE]
    own = {"email": {"role": "bookkeeping"}, "status": {"role": "shared"}, "city": {"kind": "verbatim"}}
    config = learn(records, {"fields": own}).config
    assert "email" not in config.model.fields
    assert (config.model.fields["status"].role, config.fields["city"].kind) == ("shared", "verbatim")
    assert config.fields["born"].role == "individual"
    with pytest.raises(ConfigError, match=r"fields\.born\.role: .* learn that again"):
        load_config(config, ["fields.born.role=shared"])
    with pytest.raises(ConfigError, match=r"fields\.title\.role: .* learn that again"):
        load_config(config, ["fields.title.role=individual"])
    with pytest.raises(ConfigError, match="such as GB"):
        load_config(config, ["fields.phone.country=UK"])


@pytest.mark.parametrize("birthday", [False, True], ids=["has no birth date", "writes it otherwise"])
def test_the_same_people_meet_in_a_source_that(birthday):
    records = []
    for id, fields, _ in people(60, seed=1, duplicates=0):
        row, day = (
            {name: fields[name] for name in ("given_name", "surname", "address")},
            read_date(fields["born"]),
        )
        written = {"Birthday": f"{day[4:6]}/{day[6:]}/{day[:4]}"} if birthday else {}
        records += [Upsert(id, row | {"dob": day}, "a"), Upsert(id, row | written, "b")]
    learned = learn(records)
    assert "Birthday" not in learned.config.fields
    assert all(worth.disagreement < 0 for worth in learned.findings.worth.values())
    with Resolver(learned.config) as resolver:
        resolver.load(records)
        assert resolver.entity_count == pytest.approx(60, abs=2)
