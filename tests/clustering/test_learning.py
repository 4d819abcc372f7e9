import random
import tomllib
from collections import defaultdict
from statistics import fmean

import pytest

from onefold import Delete, InputError, Resolver, Upsert, learn, load_config, measure
from onefold.clustering.config.save import config_toml, model_json
from onefold.clustering.evaluation.people import people
from onefold.clustering.learning import constants, sample
from onefold.clustering.matching.frequencies import Frequencies
from onefold.clustering.records.columns import FieldReader

pytestmark = pytest.mark.slow


def generated(count, **options):
    rows = list(people(count, seed=5, **options))
    return [Upsert(id, fields) for id, fields, _ in rows], {f"main:{id}": entity for id, _, entity in rows}


NO_DIGITS = str.maketrans("0123456789", "ghklmnprst")
RECORDS, TRUTH = generated(1_000)


def quality(records, truth, config=None):
    with Resolver(config or learn(records).config) as resolver:
        resolver.load(records)
        return measure(dict(resolver.memberships()), truth)


def test_the_sample_is_bounded_and_ignores_order_and_deleted_records(monkeypatch):
    monkeypatch.setattr(constants, "SMALLEST_SAMPLE", 100)
    monkeypatch.setattr(constants, "LARGEST_SAMPLE", 200)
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
    config = learn(RECORDS, {"fields": {"born": {"weight": 0.5}, "city": {"weight": 0}}}).config
    assert (config.fields["born"].kind, config.fields["born"].weight) == ("date", 0.5)
    assert learn(RECORDS, config).config.fields == config.fields

    def worth_of_a_birth_date(*overrides):
        with Resolver(load_config(config, overrides)) as resolver:
            parts = resolver.compare({"born": "1985-03-14"}, {"born": "1921-11-02"}).parts
            return next(part.weight for part in parts if part.field == "born")

    assert (
        0 > worth_of_a_birth_date() == pytest.approx(worth_of_a_birth_date("fields.born.weight=1") / 2, abs=1)
    )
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
    """Each firm trades under two names at its one address, which only labels can show to be one firm."""
    rng = random.Random(0)
    records = [
        Upsert(
            f"{n}{side}",
            {"company": f"{rng.randbytes(4).hex()} Ltd".translate(NO_DIGITS), "address": f"{n} Elm St"},
        )
        for n in range(120)
        for side in "ab"
    ]
    truth = {f"main:{record.id}": record.id[:-1] for record in records}
    labels = {(f"main:{n}a", f"main:{n}b"): True for n in range(80)}
    assert quality(records, truth).recall == 0
    assert quality(records, truth, learn(records, labels=labels).config).f1 > 0.95
    with pytest.raises(InputError, match="not in the input"):
        learn(records, labels={("main:0a", "main:nobody"): True})


@pytest.mark.parametrize("duplicates", [0, 0.02, 0.3, 0.9])
def test_the_share_of_duplicates_is_estimated_and_they_are_found(duplicates):
    records, truth = generated(1_500, duplicates=duplicates)
    learned = learn(records)
    assert learned.findings.duplicates == pytest.approx(duplicates, abs=0.01, rel=0.1)
    assert duplicates == 0 or quality(records, truth, learned.config).f1 > 0.93


def test_a_model_of_a_clean_list_takes_in_later_duplicates():
    assert quality(RECORDS, TRUTH, learn(generated(1_000, duplicates=0)[0]).config).f1 > 0.93


def test_no_value_can_be_read_back_from_the_model():
    """What fewer than five entities have leaves no mark: it seems present as often as what none has."""
    records, truth = generated(3_000, duplicates=0.6)
    config = learn(records).config
    assert not config.model.fields["born"].values
    read, surname = FieldReader(config), list(config.fields).index("surname")
    holders = defaultdict(set)
    for record in records:
        holders[read(record.fields)[surname]].add(truth[f"main:{record.id}"])
    seems_common = Frequencies(config.model.fields["surname"].values)

    def share(names):
        return fmean(seems_common(name) > 0 for name in names)

    assert share(name for name, entities in holders.items() if len(entities) > 8 and name) == 1
    assert share(name for name, entities in holders.items() if len(entities) < 4) < 0.1
    assert 0.04 < share(f"nobody{number}" for number in range(2_000)) < 0.1


def test_equal_identifiers_are_always_a_key_and_no_shared_field_is_in_every_key():
    rows = [Upsert(r.id, r.fields | {"passport": f"X{int(r.id) * 7919:09}"}) for r in RECORDS]
    assert ["passport"] in learn(rows).config.blocking.keys
    homes = [Upsert(r.id, {name: r.fields[name] for name in ("given_name", "address")}) for r in RECORDS]
    assert any(all("address" not in term for term in rule) for rule in learn(homes).config.blocking.keys)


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
