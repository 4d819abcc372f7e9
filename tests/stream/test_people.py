import csv
import re
import tracemalloc
from collections import Counter, defaultdict
from itertools import islice
from statistics import mean

import pytest
import typer
from typer.testing import CliRunner

from onefold.clustering.errors import InputError
from onefold.clustering.evaluation.people import FIELDS, people
from onefold.clustering.evaluation.people.names import NICKNAMES
from onefold.clustering.evaluation.people.person import person
from onefold.stream.cli.generate import generate

COUNT = 25_000


@pytest.fixture(scope="module")
def rows():
    return list(people(COUNT, seed=1))


@pytest.fixture(scope="module")
def persons():
    return [person(1, number) for number in range(20_000)]


def run(*arguments):
    app = typer.Typer()
    app.command()(generate)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("count", "duplicates", "entities"),
    [
        (0, 0.4, 0),
        (1, 0.9, 1),
        (2, 0.5, 1),
        (64, 0, 64),
        (1000, 0.4, 600),
        (1000, 0.9, 100),
        (10_010, 0.1, 9009),
    ],
)
def test_the_numbers_of_rows_and_entities_are_exact(count, duplicates, entities):
    made = list(people(count, duplicates=duplicates))
    assert [id for id, _, _ in made] == [str(row + 1) for row in range(count)]
    assert len({entity for _, _, entity in made}) == entities
    assert all(tuple(fields) == FIELDS for _, fields, _ in made)


@pytest.mark.parametrize(("count", "duplicates"), [(-1, 0.4), (5, 1), (5, -0.1), (5, float("nan"))])
def test_impossible_requests_are_refused(count, duplicates):
    with pytest.raises(InputError):
        people(count, duplicates=duplicates)


def test_the_seed_fixes_the_rows():
    assert list(people(50, seed=3)) == list(people(50, seed=3)) != list(people(50, seed=4))


def test_entities_are_mostly_small_with_a_tail(rows):
    sizes = Counter(entity for _, _, entity in rows).values()
    assert 0.9 < mean(size <= 3 for size in sizes) < 0.96
    assert max(sizes) >= 10


def test_duplicates_lie_as_far_apart_as_random_rows(rows):
    places = defaultdict(list)
    for place, (_, _, entity) in enumerate(rows):
        places[entity].append(place / COUNT)
    gaps = [pair[1] - pair[0] for pair in places.values() if len(pair) == 2]
    assert mean(gaps) == pytest.approx(1 / 3, abs=0.02)


def test_surnames_have_a_head_and_a_long_tail(persons):
    surnames = Counter(fields["surname"] for fields in persons)
    assert "Smith" in dict(surnames.most_common(5))
    assert 0.005 < surnames["Smith"] / len(persons) < 0.02
    assert len(surnames) > 5000
    assert surnames["García"] > 20


def test_a_few_people_share_a_household(persons):
    households = defaultdict(list)
    for fields in persons:
        households[fields["surname"], fields["address"], fields["postcode"]].append(fields["phone"])
    shared = [phones for phones in households.values() if len(phones) > 1]
    assert 0.03 < sum(map(len, shared)) / len(persons) < 0.08
    assert 0.2 < mean(len(set(phones)) == 1 for phones in shared) < 0.5


def test_the_city_sets_the_postcode_and_the_area_code(persons):
    leeds = [fields for fields in persons if fields["city"] == "Leeds"]
    assert {fields["postcode"][:2] for fields in leeds} == {"LS"}
    assert {fields["phone"][:4] for fields in leeds if not fields["phone"].startswith("07")} == {"0113"}


def test_every_email_is_at_a_reserved_domain(rows):
    emails = [fields["email"] for _, fields, _ in rows if fields["email"]]
    assert all(re.fullmatch(r"[\w.]+@(example\.(com|org|net)|\w+\.example)", email) for email in emails)


@pytest.mark.parametrize(
    ("differs", "least", "most"),
    [
        pytest.param(
            lambda row, true: row["given_name"] in NICKNAMES.get(true["given_name"], ()),
            0.01,
            0.04,
            id="nickname",
        ),
        pytest.param(
            lambda row, true: row["given_name"] == true["given_name"][0] + ".", 0.005, 0.02, id="initial"
        ),
        pytest.param(lambda row, true: row["given_name"] == true["surname"], 0.005, 0.02, id="swapped"),
        pytest.param(
            lambda row, true: len(row["surname"]) == len(true["surname"]) - 1, 0.005, 0.03, id="typo"
        ),
        pytest.param(
            lambda row, true: row["postcode"][:1] not in true["postcode"][0] + "N", 0.02, 0.06, id="moved"
        ),
        pytest.param(lambda row, _: "/" in row["born"], 0.05, 0.1, id="date format"),
        pytest.param(lambda row, _: row["phone"].startswith("+44"), 0.08, 0.14, id="phone format"),
        pytest.param(lambda row, _: not row["email"], 0.16, 0.2, id="missing"),
        pytest.param(lambda row, _: row["born"] == "1900-01-01", 0.004, 0.012, id="placeholder"),
    ],
)
def test_rows_differ_from_their_person(rows, differs, least, most):
    share = mean(differs(fields, person(1, int(entity[1:]))) for _, fields, entity in rows[:5000])
    assert least < share < most


def test_a_huge_file_starts_in_little_memory_with_rows_like_a_small_one():
    tracemalloc.start()
    in_london = sum(fields["city"] == "London" for _, fields, _ in islice(people(10**9), 3000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000
    assert in_london == pytest.approx(
        sum(fields["city"] == "London" for _, fields, _ in people(3000)), rel=0.25
    )


def test_the_command_writes_the_rows_and_their_truth(tmp_path):
    out, truth = tmp_path / "people.csv", tmp_path / "truth.csv"
    run(200, "-o", out, "--truth", truth, "--seed", 5, "--duplicates", 0.2)
    made = list(people(200, 5, 0.2))
    records, entities = (list(csv.DictReader(path.read_text("utf-8").splitlines())) for path in (out, truth))
    assert records == [{"id": id, **fields} for id, fields, _ in made]
    assert entities == [{"id": id, "entity": entity} for id, _, entity in made]
    assert run(0).stdout == "id,given_name,surname,born,sex,email,phone,address,city,postcode\n"


def test_the_command_refuses_one_file_for_both(tmp_path):
    with pytest.raises(InputError, match="its own file"):
        run(5, "-o", tmp_path / "a.csv", "--truth", tmp_path / "a.csv")
