"""Related is not the same. Each case is learned from, and resolved, among ordinary records of its kind.

In a case, rows with the same first cell are one entity, and rows with different ones are not.
"""

import random
from itertools import combinations, cycle, product

import pytest

from benchmarks import invented
from onefold import Resolver, Upsert, learn
from onefold.clustering.evaluation.people import people

pytestmark = pytest.mark.slow

# given_name, surname, born, sex, email, phone, address, city, postcode
PEOPLE = {
    "a couple with one email": """
        1|Alec|Thornbury||M|thornburys@example.org|01632 960118|2 Mill Race|Ely|CB7 4DD
        2|Nora|Thornbury||F|thornburys@example.org|01632 960118|2 Mill Race|Ely|CB7 4DD
        3|Paul|Iveson|1966-05-12|M|ivesons@example.net|01632 960355|8 Kiln Bank|Ely|CB7 9PL
        4|Paula|Iveson|1969-10-30|F|ivesons@example.net|01632 960355|8 Kiln Bank|Ely|CB7 9PL""",
    "father and son": """
        1|Lionel|Garrowby Sr.||M|lgarrowby@example.org|07700 900411|17 Ferry Brow|Hull|HU4 2RT
        2|Lionel|Garrowby Jr.||M||07700 900411|17 Ferry Brow|Hull|HU4 2RT
        3|Rufus|Maybrick|1944-06-18|M|||5 Tenter Lane|Hull|HU9 3WX
        4|Rufus|Maybrick Jr|1977-11-03|M|||5 Tenter Lane|Hull|HU9 3WX""",
    "a filler birth date": """
        1|James|Taylor|1900-01-01|M||07700 900620|3 Dyke End|Ely|CB6 2QQ
        2|James|Taylor|1900-01-01|M||07822 431907|77 Quay Parade|Ayr|KA8 8DF
        3|Sybil|Ormondroyd|1991-13-07|F||07700 900733|4 Weir Side|Ely|CB7 1JJ
        3|Sybil|Ormondroyd|1991-03-07|F||07700 900733||Ely|""",
    "like names with other births": """
        1|Christopher|Yelland|1987-02-09|M||07311 900244|||
        ?|Chris|Yelland||||07311 900244|||
        2|Christine|Yelland|1992-08-21|F||07311 900244|||""",
    "mailbox aliases": """
        1|Edwin|Larkhill|||edwinlarkhill@gmail.com||||
        1|E|Larkhill|||edwin.lark.hill+bills@gmail.com||||
        2|||||zx4.heron@gmail.com|||Bath|
        2|||||zx4heron+ads@gmail.com|||Bath|""",
    "namesakes": """
        1|Martin|Selwyn||M|mselwyn@example.org|07622 118405|9 Osier Bank|Ely|CB7 6HH
        2|Martin|Selwyn||M|marty61@mail.example|07955 630217|210 Crown Street|Aberdeen|AB10 1QR""",
    "placeholder names": """
        1|Jane|Doe||F|unknown|+44|unknown|Leeds|
        2|Jane|Doe||F|unknown|+44|unknown|Leeds|?
        3|No|Name||||+44|?|?|0
        4|Cecily|Brantham|1958-04-19|F|unknown|+44|?|York|0""",
    "twins": """
        1|Isla|Pendlebury|2014-09-08|F|||6 Teasel Walk|Wells|BA5 2LM
        2|Maeve|Pendlebury|2014-09-08|F|||6 Teasel Walk|Wells|BA5 2LM
        3|Otto|Crannock|2009-12-01|M|||||TR4 8NB
        4|Jasper|Crannock|2009-12-01|M|||||TR4 8NB""",
    "two scripts": """
        1|Наталья|Крылова|1979-07-17|F|||28 Lock View|Leeds|LS10 1EE
        1|Natalya|Krylova|1979-07-17|F|||28 Lock View|Leeds|LS10 1EE""",
}
COMPANIES = {
    "clipped words": """
        1|Vantora Communications Group Co., Ltd.||Leeds|
        1|VANTORA COMM GRP|||
        2|Pellic Marine Technology & Services Limited||Bath|
        2|PELLIC MARINE TECH & SVCS LTD|||""",
    "numbered names": """
        1|Ashgarth Income Fund IV LP|4 Mint Court|London|
        2|Ashgarth Income Fund V LP|4 Mint Court|London|
        3|Merlin Wind 21 Ltd|2 Dock Side|Bristol|
        4|Merlin Wind 22 Ltd|2 Dock Side|Bristol|""",
    "a near miss of an identifier": """
        1|Orlop Freight Ltd|9 Pier Head|Hull|GB123456789
        1|Orlop Freight Limited|41 Canal Road|Leeds|GB 123 4567 89
        1|ORLOP FREIGHT|||123456789
        2|Orlop Freight Holdings Ltd|9 Pier Head|Hull|GB123456780""",
}
BOOKS = {
    "editions": """
        1|Principles of tidal hydraulics, 2nd edition|Marr, K.|2003
        2|Principles of tidal hydraulics, 3rd edition|Marr, K.|2012""",
}


TRADES = ["Textiles", "Roofing", "Marine", "Optics", "Brewing"]
ENDINGS = ["", "ex", "ia", "line", "tec", "ford", "co", "works", "ware", "gate"]


def ordinary_people():
    return [fields for _, fields, _ in people(2_000, seed=6)]


def ordinary_companies():
    rng, rows = random.Random(0), []
    for _, person, _ in people(500, seed=6, duplicates=0):
        name = f"{person['surname']}{rng.choice(ENDINGS)} {rng.choice(TRADES)}"
        row = {"name": f"{name} Ltd", "address": person["address"], "city": person["city"]}
        rows.append(row | {"vat": f"GB{rng.randrange(10**8, 10**9)}"})
        if rng.random() < 0.2:
            rows.append(rows[-1] | rng.choice([{"name": name.upper()}, {"vat": ""}, {"address": ""}]))
    return rows


def ordinary_books():
    return [
        {name: row[name] for name in ("Title", "Author", "Pub Year")}
        for row in invented.table("books")[0][:900]
    ]


KINDS = {ordinary_people: PEOPLE, ordinary_companies: COMPANIES, ordinary_books: BOOKS}


def resolved(rows):
    """Each row's entity."""
    upserts = [Upsert(str(number), row) for number, row in enumerate(rows)]
    with Resolver(learn(upserts).config) as resolver:
        resolver.load(upserts)
        return [resolver.entity_of(upsert.id).id for upsert in upserts]


@pytest.mark.parametrize(("kind", "case"), [(kind, case) for kind, cases in KINDS.items() for case in cases])
def test_a_case(kind, case):
    rows = kind()
    lines = [line.strip().split("|") for line in KINDS[kind][case].strip().splitlines()]
    found = resolved([*rows, *(dict(zip(rows[0], cells, strict=True)) for _, *cells in lines)])[len(rows) :]
    judged = [(line[0], entity) for line, entity in zip(lines, found, strict=True) if line[0] != "?"]
    for (a, one), (b, other) in combinations(judged, 2):
        assert (a == b) == (one == other), (a, b)


def is_whole(fields):
    return not {"", "none@example.com", "00000000000", "1900-01-01", "N/A", "Unknown"} & set(fields.values())


def distinct_people(count):
    homes = {fields["address"]: fields for _, fields, _ in people(3 * count, seed=2, duplicates=0)}
    return [fields for fields in homes.values() if is_whole(fields)][:count]


@pytest.mark.parametrize(
    ("count", "common"),
    [
        (500, {"address": "1 Cedar Lodge", "city": "Ely", "postcode": "CB7 4AA", "phone": "01632 960000"}),
        (600, {"given_name": "David", "surname": "Smith", "sex": "M", "city": "London"}),
    ],
    ids=["a care home", "one common name in one city"],
)
def test_a_crowd_with_much_in_common_stays_apart(count, common):
    crowd = [person | common for person in distinct_people(count)]
    assert len(set(resolved([*crowd, *ordinary_people()])[:count])) == count


def namesakes(count):
    """Twelve names, with emails that are made from them."""
    names = product(("Anna", "Mary", "Ruth"), ("Smith", "Jones", "Patel", "Khan"))
    return [
        person
        | {"given_name": given, "surname": surname, "sex": "F", "email": f"{given}.{surname}{n}@example.com"}
        for n, (person, (given, surname)) in enumerate(zip(distinct_people(count), cycle(names)))
    ]


def test_namesakes_stay_apart_though_their_emails_are_alike_or_guessed():
    crowd = namesakes(600)
    for person in crowd[::13]:
        person["email"] = "{given_name}.{surname}@example.com".format(**person)
    assert len(set(resolved([*crowd, *ordinary_people()])[:600])) == 600


def test_among_namesakes_one_who_has_moved_is_still_known_by_her_email():
    crowd, (*_, home) = namesakes(600), distinct_people(601)
    moved = crowd[0] | {name: home[name] for name in ("address", "city", "postcode", "phone")} | {"born": ""}
    found = resolved([moved, *crowd, *ordinary_people()])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "rows",
    [
        [
            {"building": building, "room": str(room), "description": f"Meeting room {room}"}
            for building in ("North Tower", "South Tower")
            for room in range(101, 141)
        ],
        [
            {"employee": name, "date": f"2025-03-{day:02}"}
            for name in ("Ida Brook", "Omar Said", "Wen Liu", "Tom Ash", "Eva Roth")
            for day in range(1, 29)
        ],
    ],
    ids=["rooms", "shifts"],
)
def test_rows_that_differ_only_in_a_class_stay_apart(rows):
    assert len(set(resolved(rows))) == len(rows)


def test_in_a_short_list_of_names_only_the_equal_ones_meet():
    names = ["Acme Ltd", "ACME Limited", "Globex Inc", "Globex, Inc.", "Flowers Inc", "Powers PLC", "Initech"]
    found = resolved([{"company": name} for name in names])
    assert [found.index(entity) for entity in found] == [0, 0, 2, 2, 4, 5, 6]


TINY = """
    1|Ines Duarte|1980-03-04|ines.duarte@example.org|020 7946 0111|12 Mill Road
    1|Ines Duarte|04/03/1980|INES.DUARTE@example.org|020 7946 0111|12 Mill Rd
    1|Duarte Ines|4 Mar 1980||02079460111|12 Mill Rd.
    2|Paulo Duarte|1982-07-19|p.duarte@example.org|020 7946 0111|12 Mill Road
    3|Ian Lowe|1975-12-01|ilowe@example.com|0161 496 0222|8 Quay Street
    3|Ian Lowe|1975-12-01|ilowe@example.com|0161 496 0222|8 Quay St
    4|Hana Sato|1990-05-05|hana@example.net|0117 496 0333|3 Harbour Way
    4|Hanna Sato|1990-05-05|hana@example.net|0117 496 0333|3 Harbour Way
    5|Omar Aziz|1973-07-21|oa@example.net|0131 496 0444|42 Station Road
    6|Greta Holm|1966-02-11|gholm@example.com|0121 496 0555|1 High Street"""


@pytest.fixture(scope="module")
def tiny():
    header = ("name", "born", "email", "phone", "address")
    rows = [dict(zip(header, line.split("|")[1:], strict=True)) for line in TINY.strip().splitlines()]
    upserts = [Upsert(str(n), row) for n, row in enumerate(rows)]
    with Resolver(learn(upserts).config) as resolver:
        resolver.load(upserts)
        yield resolver


def test_a_tiny_table_knows_households_however_many_duplicates_it_has(tiny):
    account = tiny.explain("0", "3")
    assert (account.relation, tiny.entity_count) == ("same household", 6)
    assert "given_name" in account.deciding


def test_short_names_that_are_a_letter_apart_may_be_those_of_namesakes_too(tiny):
    equal, near = (tiny.compare({"name": "Tom Lowe"}, {"name": name}) for name in ("Tom Lowe", "Tim Lowe"))
    assert near.score < equal.score + 100  # one bit
