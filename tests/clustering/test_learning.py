import random
import tomllib
import uuid

import msgspec
import pytest

from clustering.config.save import config_toml, model_json
from clustering.learning import sample
from clustering.learning.columns import choose_fields
from clustering.learning.kinds import infer_field
from onefold import Delete, InputError, Resolver, Upsert, learn, load_config, measure
from stream.people import people


def generated(count, **options):
    rows = list(people(count, seed=5, **options))
    return [Upsert(id, fields) for id, fields, _ in rows], {f"main:{id}": entity for id, _, entity in rows}


RECORDS, TRUTH = generated(1_000)


def quality(records, truth, config=None):
    with Resolver(config or learn(records).config) as resolver:
        resolver.load(records)
        return measure(dict(resolver.memberships()), truth)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("a@x.org|b@y.org", {"kind": "email"}),
        ("a@x.org, c@x.org|b@y.org", {"kind": "email", "separator": ","}),
        ("03/04/1985|25/04/1985|01/02/1990", {"kind": "date"}),
        ("03/04/1985|04/25/1985|01/02/1990", {"kind": "date", "date_order": "mdy"}),
        ("1985-03-14|14 mar 1985|19850314", {"kind": "date"}),
        ("1987,|(1990).|2001", {"kind": "year"}),
        ("020 7946 0018|+1 (202) 555-0143", {"kind": "phone"}),
        ("51.50, -0.12|48.85, 2.35", {"kind": "coordinates"}),
        ("$12.50|$1,200.00|3.25", {"kind": "number"}),
        ("02134|e9 5qz|ab-1234", {"kind": "code"}),
        ("7 mill road|12 elm st|hauptstrasse 5", {"kind": "address"}),
        ("reed ltd|acme inc|bolt", {"kind": "organisation"}),
        ("mary lee|tom okafor|xi li", {"kind": "person"}),
        ("on the theory of things|a note on others", {}),
        ("浙江圣达有限公司|浙江第一医院", {"kind": "organisation", "compare": "chinese"}),
    ],
)
def test_a_columns_kind_comes_from_its_values(values, expected):
    assert msgspec.to_builtins(infer_field("c1", values.split("|"))[0]) == expected


def test_counts_of_days_are_dates_where_the_name_says_so():
    assert infer_field("dateOfBirth", ["5551", "-3653"])[0].day_zero == "unix"
    assert infer_field("born", ["31120", "22000"])[0].day_zero == "spreadsheet"
    assert infer_field("c1", ["5551", "3653"])[0].kind == "code"


def test_ids_empty_columns_and_repeats_are_left_out():
    rng = random.Random(0)
    rows = [
        {
            "row": f"R{n}",
            "key": str(uuid.UUID(int=rng.getrandbits(128))),
            "blank": "",
            "first": first,
            "last": last,
        }
        | {"copy": last, "full": f"{first} {last}", "long": f"{first} {'ann ' * (n % 2)}{last}"}
        | {"lat": rng.uniform(50, 55), "lon": rng.uniform(-3, 0)}
        for n, (first, last) in enumerate(
            (r.fields["given_name"], r.fields["surname"]) for r in RECORDS[:200]
        )
    ]
    fields, reasons = choose_fields(rows, len(rows), {})
    assert list(fields) == ["first", "last", "long", "lat"]
    assert (fields["long"].without, fields["lat"].columns) == (["first", "last"], ["lat", "lon"])
    assert reasons["row"] == reasons["key"] == "left out: it numbers the rows"


def test_the_sample_is_bounded_and_ignores_order_and_deleted_records(monkeypatch):
    monkeypatch.setattr(sample, "SMALLEST", 100)
    monkeypatch.setattr(sample, "LARGEST", 200)
    changes = [Upsert(str(number), {}) for number in range(10_000)]
    taken = sample.take_sample(changes, wanted={"main:7"})
    assert taken == sample.take_sample(reversed(changes), wanted={"main:7"})
    assert len(taken.records) == 201
    assert taken.population == pytest.approx(10_000, rel=0.2)
    assert "main:7" not in sample.take_sample([*changes[:50], Delete("7")]).records


def test_people_are_resolved_with_no_configuration_and_meaningless_column_names():
    renamed = [Upsert(r.id, {f"c{n}": value for n, value in enumerate(r.fields.values())}) for r in RECORDS]
    assert quality(renamed, TRUTH).f1 > 0.97


def test_columns_of_noise_do_not_mislead():
    rng = random.Random(0)
    noisy = [
        Upsert(
            r.id,
            r.fields
            | {
                "created": f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T10:00",
                "token": rng.randbytes(8).hex(),
                "country": "UK",
            },
        )
        for r in RECORDS
    ]
    assert quality(noisy, TRUTH).f1 > 0.96


def test_a_file_with_no_duplicates_yields_next_to_no_merges():
    records, _ = generated(2_000, duplicates=0)
    with Resolver(learn(records).config) as resolver:
        resolver.load(records)
        assert resolver.entity_count >= 1_994


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_the_smallest_inputs(rows):
    records = [Upsert(str(n), {"name": "Philippa Quarrington", "town": "Ely"}) for n in range(rows)]
    assert quality(records, dict.fromkeys((f"main:{n}" for n in range(rows)), "one")).f1 == 1


def test_learning_repeats_and_survives_its_files(tmp_path):
    hostile = [
        Upsert(r.id, {f'{name} "\n#é' if name == "city" else name: v for name, v in r.fields.items()})
        for r in RECORDS
    ]
    learned = learn(hostile, {"repair": {"method": "star"}, "sources": {"crm": {"clean": True}}})
    assert (
        learned.config
        == learn(
            reversed(hostile), {"repair": {"method": "star"}, "sources": {"crm": {"clean": True}}}
        ).config
    )
    (tmp_path / "m.json").write_text(model_json(learned.config))
    (tmp_path / "c.toml").write_text(text := config_toml(learned.config, "m.json", learned.columns))
    assert tomllib.loads(text)["model"] == "m.json"
    assert load_config(tmp_path / "c.toml").fingerprint() == learned.config.fingerprint()
    assert load_config(tmp_path / "c.toml").repair.method == "star"


def test_pinned_weights_stay_pinned():
    config = learn(RECORDS, {"fields": {"born": {"weight": 0.9}, "city": {"weight": 0}}}).config
    assert (config.fields["born"].kind, config.model.fields["born"].weight) == ("date", 0.9)
    assert learn(RECORDS, config).config.model.fields["born"].weight == 0.9
    with Resolver(config) as resolver:
        fields = RECORDS[0].fields
        assert resolver.compare(fields, fields) == resolver.compare(fields, fields | {"city": "Elsewhere"})


def test_sources_with_their_own_column_names_are_mapped():
    names = {"given_name": "First", "surname": "Last", "born": "DOB", "phone": "Tel", "address": "Street"}
    records = [
        Upsert(r.id, {names.get(name, name): value for name, value in r.fields.items()}, "shop")
        if n % 2
        else r
        for n, r in enumerate(RECORDS)
    ]
    config = learn(records).config
    assert config.sources["shop"].columns == {field: [column] for field, column in names.items()}
    assert quality(records, {f"{r.source}:{r.id}": TRUTH[f"main:{r.id}"] for r in records}, config).f1 > 0.97


def test_labels_teach_what_the_data_cannot():
    """Each product comes in two sizes, which only labels can show to be two things."""
    rng = random.Random(0)
    products = [" ".join(rng.randbytes(3).hex() for _ in range(5)) for _ in range(150)]
    records = [
        Upsert(f"{n}{size}{copy}", {"name": name[copy:], "size": size})
        for n, name in enumerate(products)
        for size in "SL"
        for copy in range(2)
    ]
    truth = {f"main:{record.id}": record.id[:-1] for record in records}
    labels = {(f"main:{n}S0", f"main:{n}{other}"): other == "S1" for n in range(20) for other in ("S1", "L1")}
    assert quality(records, truth).f1 < 0.6
    assert quality(records, truth, learn(records, labels=labels).config).f1 > 0.95
    with pytest.raises(InputError, match="not in the input"):
        learn(records, labels={("main:0S0", "main:nobody"): True})


@pytest.mark.parametrize("shrink", ["none", "lecp", "lbcp", "lbsp"])
def test_a_bulk_load_through_mkpcbs_compares_less_and_the_stream_goes_on(shrink):
    config = load_config(
        learn(RECORDS).config, ["blocking.keys=[['city'], ['surname'], ['year(born)'], ['phone']]"]
    )
    bulk = load_config(config, [f"blocking.bulk.shrink={shrink}", "blocking.bulk.exclude=true"])
    with Resolver(config) as plain, Resolver(bulk) as pruned:
        plain.load(RECORDS)
        pruned.load(RECORDS)
        assert pruned.tally.comparisons < plain.tally.comparisons
        assert measure(dict(pruned.memberships()), TRUTH).f1 > 0.9
        pruned.upsert("later", RECORDS[0].fields | {"sex": ""})
        assert pruned.entity_of("later").id == pruned.entity_of(RECORDS[0].id).id
