import pytest

from onefold import Delete, InputError, Resolver, StoreError, Upsert, load_config
from onefold.clustering.storage.store import Store
from tests.support.histories import tangle
from tests.support.oracle import partition

A, B, C, OTHER = ({"name": name} for name in ("aaaaaa", "aaaabb", "aabbbb", "cccccc"))


@pytest.fixture(params=["greedy", "center", "merge-center", "star"])
def resolver(request):
    with Resolver(tangle(f"repair.method={request.param}")) as resolver:
        yield resolver


def test_two_new_records_that_match_only_each_other(resolver):
    resolver.apply([Upsert("1", A), Upsert("2", B), Upsert("3", OTHER)])
    assert resolver.entity_of("1").members == ["main:1", "main:2"]
    assert resolver.entity_count == 2


@pytest.mark.parametrize("change", [Delete("b"), Upsert("b", OTHER)])
def test_records_part_when_their_bridge_goes_and_one_keeps_the_id(resolver, change):
    resolver.apply([Upsert("b", B), Upsert("a", A), Upsert("c", C)])
    whole = resolver.entity_of("a")
    assert whole.size == 3
    resolver.apply([change])
    ids = {resolver.entity_of(record).id for record in "ac"}
    assert len(ids) == 2
    assert whole.id in ids


def test_an_id_outlives_its_first_record_and_a_merged_id_leads_to_the_survivor(resolver):
    resolver.apply([Upsert("1", A), Upsert("2", B), Upsert("3", OTHER)])
    first, merged = resolver.entity_of("1").id, resolver.entity_of("3").id
    resolver.delete("1")
    assert resolver.entity_of("2").id == first
    assert resolver.upsert("3", B)[0].merged == [(merged, first)]
    assert resolver.entity(merged) == resolver.entity_of("2")
    assert resolver.entity("never-given") is None


def test_repeated_and_unknown_deletes_are_harmless(resolver):
    resolver.apply([Upsert("1", A), Upsert("2", B), Delete("2")])
    assert resolver.apply([Delete("2"), Delete("unknown")]) == []
    resolver.apply([Upsert("2", B), Upsert("2", B)])
    assert resolver.entity_of("2").members == ["main:1", "main:2"]
    assert (resolver.record_count, resolver.tally.ignored) == (2, 3)


def test_a_change_that_is_not_newer_is_ignored_even_after_a_delete(resolver):
    resolver.upsert("1", A, version=5)
    assert resolver.upsert("1", OTHER, version=5) == resolver.delete("1", version=4) == []
    resolver.delete("1", version=6)
    assert resolver.upsert("1", A, version=6) == []
    assert resolver.entity_of("1") is None
    assert resolver.upsert("1", A, version=7)


def test_ids_are_text_and_sources_are_apart(resolver):
    resolver.apply([Upsert("007", A), Upsert("7", OTHER), Upsert("7", OTHER, "crm"), Upsert("a:b", A, "crm")])
    assert partition(resolver.memberships()) == {
        frozenset({"main:007", "crm:a:b"}),
        frozenset({"main:7", "crm:7"}),
    }


def test_records_with_no_values_stand_alone(resolver):
    resolver.apply(
        [Upsert("1", {}), Upsert("2", {}), Upsert("3", {"name": "N/A"}), Upsert("4", {"name": "N/A"})]
    )
    assert resolver.entity_count == 4


def test_a_veto_holds_through_a_record_that_matches_both(resolver):
    resolver.apply([Upsert("x", A), Upsert("f", A | {"sex": "f"}), Upsert("m", A | {"sex": "m"})])
    assert resolver.entity_of("f").id != resolver.entity_of("m").id
    assert resolver.entity_count == 2


def test_copies_cost_no_comparisons_and_their_members_come_in_pages(resolver):
    resolver.load(Upsert(f"{number:04}", A if number else B) for number in range(2_500))
    assert resolver.tally.comparisons == 1
    resolver.apply([Delete("0001"), Delete("2000")])
    pages = [resolver.entity_of("0000")]
    while pages[-1].cursor:
        pages.append(resolver.entity(pages[0].id, pages[-1].cursor))
    assert [len(page.members) for page in pages] == [1000, 1000, 498]
    assert [record for page in pages for record in page.members] == list(dict(resolver.memberships()))


@pytest.mark.parametrize(
    "bad",
    [
        Upsert("", A),
        Upsert(7, A),
        Upsert("x" * 300, A),
        Upsert("1\n", A),
        Upsert("1", A, "a:b"),
        Upsert("1", {"name": {"first": "a"}}),
        Upsert("1", {"name": 2**70}),
        Upsert("1", {"name": "\ud800"}),
        Delete("1", version=2**70),
    ],
)
def test_a_bad_change_is_refused_with_the_rest_of_its_batch(bad):
    with Resolver(tangle()) as resolver:
        with pytest.raises(InputError):
            resolver.apply([Upsert("good", A), bad])
        assert list(resolver.memberships()) == []


def test_a_store_remembers_its_configuration_and_refuses_other_matching(tmp_path):
    with Resolver(tangle(), tmp_path) as resolver:
        resolver.upsert("1", A)
        with pytest.raises(StoreError, match="in use"):
            Resolver(tangle(), tmp_path)
    with pytest.raises(StoreError, match="other matching settings"):
        Resolver(tangle("match.threshold=0.9"), tmp_path)
    Resolver(tangle("repair.method=star"), tmp_path).close()
    with Resolver(state=tmp_path) as resolver:
        assert resolver.config.repair.method == "star"
        assert resolver.record_count == 1


def test_a_store_of_another_format_is_refused(tmp_path):
    with Store(tmp_path) as store:
        store.counts.put("format", 99)
        store.commit()
    with pytest.raises(StoreError, match="format 99"):
        Resolver(tangle(), tmp_path)


def test_a_folder_of_other_files_is_not_made_a_store(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(StoreError, match="holds other files"):
        Resolver(tangle(), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_one_shared_field_of_many_is_no_match():
    config = load_config({"fields": {name: {} for name in ("name", "street", "phone", "city")}})
    with Resolver(config) as resolver:
        resolver.apply([Upsert("1", {"name": "Ada Byrne", "city": "Cork"}), Upsert("2", {"city": "Cork"})])
        assert resolver.entity_count == 2
